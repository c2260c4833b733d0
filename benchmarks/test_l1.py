"""The exact path beside other Lasso solvers. The method is in docs/benchmarks.md."""

import subprocess
import sys
import time
from collections import defaultdict
from functools import lru_cache
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import peers
import pytest
from workloads import DRAWS, FIGURES, RANDOM, SHAPES, SINGLE

import numerics

ACCURACY = 1e-3  # asked of a peer's loss, at every λ of a curve
FULL_ACCURACY = 1e-9  # about that of the exact path
_fastest = defaultdict(lambda: 30.0)  # seconds; a peer that is already slower than another is tightened no further

# To keep the run short, peers that are far behind on a large workload run only with --all-peers.
CONTENDERS = {
    "figure-1": ["adelie"],
    "figure-9": ["adelie"],
    "figure-8": ["adelie"],
    "tall": ["adelie", "glmnet", "sklearn-lars", "sklearn-cd"],
    "wide": ["adelie", "glmnet", "celer", "sklearn-lars"],
    "correlated": ["adelie", "glmnet", "sklearn-lars"],
    "rademacher": ["adelie", "glmnet", "sklearn-lars"],
    "500x2000-small-lambda": ["adelie", "glmnet", "celer", "sklearn-lars"],
    "2500x10000": ["celer", "skglm"],
    "4000x500": ["adelie", "celer", "skglm", "sklearn-cd"],
    **{name: ["celer", "sklearn-lars"] for name, shape in RANDOM.items() if shape.N > max(3 * shape.m, 1000)},
}

# Where one run takes many seconds, the tolerance is fixed near the loosest that is accurate, or looser.
ADELIE = {"figure-1": 1e-18, "figure-9": 5e-13, "figure-8": 1e-18}


@lru_cache(maxsize=1)
def problem(workload):
    A, x0, noise = workload.draw()
    exact = numerics.loss_curves(A, x0, workload.eta, noise[0], {"qp": workload.lambdas})["qp"][0]
    return A, x0, noise, exact


def timed(run):
    start = time.process_time()
    return run(), time.process_time() - start


def measure(benchmark, run, seconds):
    """Time as many rounds as fit in a fifth of a second, and at least one."""
    return benchmark.pedantic(run, rounds=int(np.clip(0.2 / max(seconds, 1e-6), 1, 200)))


def time_peer(benchmark, name, workload, accuracy, tolerance=None, lead_ins=(True,)):
    """Time a peer on the first draw, by default at the loosest power of ten that is accurate. Return its error."""
    peer = peers.PEERS[name]
    if not find_spec(peer.module):
        pytest.skip(f"{peer.module} is not installed; see benchmarks/requirements.txt")
    peer.warm_up()
    A, x0, noise, exact = problem(workload)
    A, y = np.asfortranarray(A), A @ x0 + workload.eta * noise[0]

    def error(x):
        return float(np.abs(((x - x0) ** 2).sum(axis=1) / workload.eta**2 / exact - 1).max())

    def runner(tolerance, lead_in):
        return lambda: peer.solve(A, y, workload.lambdas, tolerance, lead_in)

    def tighten(lead_in):
        for tolerance in peer.tolerances(workload.eta**2 * workload.m / (y @ y) * accuracy / ACCURACY):
            x, seconds = timed(runner(tolerance, lead_in))
            if error(x) <= accuracy:
                _fastest[workload, accuracy] = min(_fastest[workload, accuracy], seconds)
            if error(x) <= accuracy or seconds > 1.2 * _fastest[workload, accuracy] + 0.01:
                break
        return error(x) > accuracy, seconds, tolerance, lead_in

    _, seconds, tolerance, lead_in = (False, 1.0, tolerance, True) if tolerance else min(map(tighten, lead_ins))
    benchmark.extra_info["tolerance"] = tolerance
    return error(measure(benchmark, runner(tolerance, lead_in), seconds))


def skip_if_slow(request, name, solver):
    if solver not in CONTENDERS.get(name, peers.PEERS) and not request.config.getoption("--all-peers"):
        pytest.skip("slow here; runs with --all-peers")


@pytest.mark.parametrize("solver", ["gaugecheck", *peers.PEERS])
@pytest.mark.parametrize("name", FIGURES | SHAPES)
def test_curves(benchmark, record, request, name, solver):
    workload, benchmark.group = (FIGURES | SHAPES)[name], name
    table = "Risk curves, for each draw" if name in FIGURES else "Risk curves on other shapes, for each draw"
    if solver == "gaugecheck":
        A, x0, noise, exact = problem(workload)

        def run():
            return numerics.loss_curves(A, x0, workload.eta, noise, {"qp": workload.lambdas})["qp"]

        losses = benchmark.pedantic(run, rounds=1 if A.size > 10**7 else 2)
        np.testing.assert_allclose(losses[0], exact, rtol=1e-8)
        record(table, name, solver, draws=DRAWS)
        return
    skip_if_slow(request, name, solver)
    error = time_peer(benchmark, solver, workload, ACCURACY, ADELIE.get(name) if solver == "adelie" else None)
    record(table, name, solver, error=error, accurate=error <= ACCURACY)


@pytest.mark.parametrize("solver", ["gaugecheck", "gaugecheck, row-major", *peers.PEERS])
@pytest.mark.parametrize(
    ("name", "accuracy"), [*product(SINGLE, [FULL_ACCURACY, ACCURACY]), *product(RANDOM, [FULL_ACCURACY])]
)
def test_single_solve(benchmark, record, request, name, accuracy, solver):
    workload, benchmark.group = (SINGLE | RANDOM)[name], f"{name}, {accuracy:g}"
    table = f"One solve{' of a random shape' if name in RANDOM else ''}, peers to {accuracy:g}"
    if solver.startswith("gaugecheck"):
        A, x0, noise, exact = problem(workload)
        A, y = np.asarray(A, order="C" if "row" in solver else "F"), A @ x0 + workload.eta * noise[0]

        def run():
            return numerics.solve(A, y, "qp", workload.lambdas[0]).x

        run()  # compiles
        x = measure(benchmark, run, timed(run)[1])
        np.testing.assert_allclose(((x - x0) ** 2).sum() / workload.eta**2, exact[0], rtol=FULL_ACCURACY)
        record(table, name, solver)
    else:
        skip_if_slow(request, name, solver)
        hopeless = workload.N > 5 * workload.m and workload.low < 2  # a cold start would take minutes
        error = time_peer(benchmark, solver, workload, accuracy, lead_ins=(True,) if hopeless else (True, False))
        record(table, name, solver, error=error, accurate=error <= accuracy)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_peak_memory(capsys):
    script = """
import numerics, workloads
workload = workloads.FIGURES["figure-8"]
A, x0, noise = workload.draw()
numerics.loss_curves(A, x0, workload.eta, noise[:3], {"qp": workload.lambdas})
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    gigabytes = int(subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent)) * 1024 / 1e9
    with capsys.disabled():
        print(f"\npeak memory on figure-8: {gigabytes:.2f} GB")
    assert gigabytes < 3
