"""The group, nuclear, SLOPE and TV gauges and a user's, beside other solvers. See docs/benchmarks.md.

We solve all the draws, and must certify every point. A peer solves the first draw, warm-started along λ, and is told
when to stop: at the loosest tolerance, or the first iteration, at which its loss is accurate.
"""

import time
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from gauge_peers import PATIENCE, adelie, cvxpy, pyproximal, skglm, skglm_fista, sortedl1, spgl1

from numerics import solve
from numerics.cones import descent_cone
from numerics.engines.proximal import ACCURACY, DenseSystem, fit
from numerics.gauges import make_gauge
from numerics.prediction import tuned

DRAWS, ETA = 20, 0.01
CURVE = tuple(np.geomspace(8, 0.25, 50))
SPECS = {"group": "group(size=4)", "nuclear": "nuclear", "slope": "slope", "tv": "tv"}
SPECS["own"] = f"{Path(__file__).parents[1]}/examples/elastic.py:Elastic"
LARGE = {"group": (4096, 1024, 20), "nuclear": (4096, 2048, 2), "slope": (4096, 1024, 30), "tv": (4096, 1024, 20)}
LARGE["own"] = (4096, 1024, 30)
SMALL = {"group": (400, 100, 2), "nuclear": (144, 72, 1), "slope": (80, 40, 2), "tv": (400, 100, 2)}
SMALL["own"] = (400, 100, 2)
SHAPES = [(64, 40, 1), (784, 200, 1), (2916, 700, 2), (324, 1500, 2), (6400, 120, 1)]  # N, m, s
JOBS = {"a curve, per draw": CURVE, "one solve at the tuned λ": (1,), "one solve at a quarter of it": (0.25,)}


@dataclass
class Problem:
    name: str
    N: int
    m: int
    s: int
    factors: tuple = CURVE  # of the tuned λ
    eta: float = ETA

    def __post_init__(self):
        rng = np.random.default_rng(0)
        self.gauge = make_gauge(SPECS[self.name], self.N)
        self.A = rng.standard_normal((self.m, self.N)) / np.sqrt(self.m)
        self.x0, self.noise = self.gauge.signal(rng, self.N, self.s), rng.standard_normal((DRAWS, self.m))
        self.lambdas = tuned("qp", descent_cone(self.gauge, self.N, self.s), self.m, ETA) * np.array(self.factors)
        self.y = self.A @ self.x0 + ETA * self.noise[0]
        self.columns = np.asfortranarray(self.A)
        self.first = self.solve(draws=1)[0]["qp"]
        self.top = self.gauge.polar(self.y @ self.A)
        self.step = 1 / (1 + np.sqrt(self.N / self.m)) ** 2  # 1/‖A‖², given to the peers for free

    def solve(self, draws=DRAWS):
        return fit(DenseSystem(self.A, self.noise[:draws]), self.x0, ETA, {"qp": self.lambdas}, self.gauge)

    def path(self, lead_in):
        """The λ, after a lead-in from the largest useful one if that is asked for."""
        steps = int(np.log(self.lambdas[0] / self.top) / np.log(0.6)) if lead_in else 0
        return np.r_[self.lambdas[0] / 0.6 ** np.arange(steps, 0, -1), self.lambdas]

    def error(self, x, i=slice(None)):
        return float(np.abs(((x - self.x0) ** 2).sum(axis=-1) / ETA**2 / self.first.loss[i] - 1).max())


@cache
def problem(name, size, factors=CURVE):
    return Problem(name, *size, factors)


def once(benchmark, run, rounds=1):
    with warnings.catch_warnings(action="ignore"):
        return benchmark.pedantic(run, rounds=rounds)


TABLES = {"N = 4096": LARGE, "small": SMALL}


def enter(record, size, name, solver, **details):
    record(f"Gauges, {size}, per draw", name, solver, **details)


@pytest.mark.parametrize("size", TABLES)
@pytest.mark.parametrize("name", SPECS)
def test_ours(benchmark, record, name, size):
    fits = once(benchmark, problem(name, TABLES[size][name]).solve, rounds=2)
    assert all(each["qp"].certified.all() for each in fits)
    enter(record, size, name, "gaugecheck", draws=DRAWS)


def time_compiled_peer(benchmark, p, peer):
    """At its loosest accurate tolerance, led in or not, whichever is faster. Returns its error."""
    pytest.importorskip(peer.__name__)

    def tighten(lead_in):
        for tolerance in 10.0 ** -np.arange(1, 10):
            start = time.process_time()
            accurate, seconds = p.error(peer(p, tolerance, lead_in)) <= ACCURACY, time.process_time() - start
            if accurate or seconds > PATIENCE / 3:
                break
        return not accurate, seconds, tolerance, lead_in

    with warnings.catch_warnings(action="ignore"):
        peer(problem(p.name, SMALL[p.name], (1,)), 0.1, lead_in=True)  # compiles
        _, seconds, *settings = min(map(tighten, (True, False) if len(p.lambdas) == 1 else (True,)))
    return p.error(once(benchmark, lambda: peer(p, *settings), rounds=int(np.clip(0.2 / seconds, 2, 100))))


@pytest.mark.parametrize(("name", "peer"), [("group", adelie), ("group", skglm), ("slope", sortedl1)])
def test_compiled_peers(benchmark, record, name, peer):
    error = time_compiled_peer(benchmark, problem(name, LARGE[name]), peer)
    enter(record, "N = 4096", name, peer.__name__, error=error, accurate=error <= ACCURACY)


@pytest.mark.parametrize(
    ("name", "solver"),
    [
        *((name, "gaugecheck") for name in SPECS),
        *[("group", adelie), ("slope", sortedl1)],
        *((name, peer) for name in ("nuclear", "tv", "own") for peer in (spgl1, pyproximal)),
    ],
)
@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("size", SHAPES, ids=str)
def test_other_shapes(benchmark, record, name, solver, size, job):
    if name == "nuclear" and size[0] > 10 * size[1]:
        pytest.skip("too few rows to recover a matrix")
    p, table, workload = problem(name, size, JOBS[job]), f"{name}, {job}", f"{size[1]}x{size[0]}"
    if solver in (adelie, sortedl1):
        error = time_compiled_peer(benchmark, p, solver)
    elif solver != "gaugecheck":
        pytest.importorskip(solver.__name__)
        solver(problem(name, SMALL[name], (1,)))  # imports
        error = p.error(once(benchmark, lambda: solver(p)))
    elif len(p.lambdas) > 1:
        once(benchmark, p.solve)
        record(table, workload, solver, draws=DRAWS)
        return
    else:
        error = p.error(once(benchmark, lambda: solve(p.columns, p.y, "qp", p.lambdas[0], p.gauge).x, rounds=5))
    record(table, workload, getattr(solver, "__name__", solver), error=error, accurate=error <= ACCURACY)


@pytest.mark.parametrize(
    ("name", "peer"), [*((name, peer) for name in SPECS for peer in (spgl1, pyproximal)), ("slope", skglm_fista)]
)
def test_first_order(benchmark, record, name, peer):
    module = pytest.importorskip(peer.__name__.partition("_")[0]).__name__
    peer(problem(name, SMALL[name]))  # compiles
    p = problem(name, LARGE[name])
    error = p.error(once(benchmark, lambda: peer(p)))
    enter(record, "N = 4096", name, module, error=error, accurate=error <= ACCURACY)


@pytest.mark.parametrize("name", SPECS)
def test_cvxpy(benchmark, record, name):
    pytest.importorskip("cvxpy")
    p = problem(name, SMALL[name])
    error = p.error(once(benchmark, lambda: cvxpy(p, 1e-10)))
    enter(record, "small", name, "cvxpy", error=error, accurate=error <= ACCURACY)
