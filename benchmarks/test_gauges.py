"""The group, nuclear, SLOPE and TV gauges and a user's, beside other solvers. See docs/benchmarks.md.

We solve all the draws, and must certify every point. A peer solves the first draw, warm-started along λ, and is told
when to stop: at the loosest tolerance, or the first iteration, at which its loss is accurate.
"""

import contextlib
import time
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from numerics import solve
from numerics.cones import descent_cone
from numerics.engines.proximal import ACCURACY, DenseSystem, fit
from numerics.gauges import make_gauge
from numerics.prediction import tuned

DRAWS, ETA, GROUP = 20, 0.01, 4
CURVE = tuple(np.geomspace(8, 0.25, 50))
PATIENCE = 8  # seconds, after which a peer is stopped, and marked as short of the accuracy
SPECS = {"group": f"group(size={GROUP})", "nuclear": "nuclear", "slope": "slope", "tv": "tv"}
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


class Stop(Exception):
    pass


def follow(p, iterate):
    """Run `iterate(i, x, watch)` at each λ, until `watch` has seen two accurate points running."""
    curve, x, deadline = np.zeros((len(p.lambdas), p.N)), np.zeros(p.N), time.process_time() + PATIENCE
    for i in range(len(curve)):
        streak = 0

        def watch(point, i=i):
            nonlocal streak
            curve[i], streak = point, streak + 1 if p.error(point, i) <= ACCURACY else 0
            if streak == 2 or time.process_time() > deadline:
                raise Stop

        with contextlib.suppress(Stop):
            iterate(i, x, watch)
        x = curve[i].copy()
    return curve


def adelie(p, tolerance, lead_in):
    import adelie as ad

    state = ad.grpnet(
        p.columns, ad.glm.gaussian(p.y), groups=np.arange(0, p.N, GROUP), penalty=np.ones(p.N // GROUP),
        lmda_path=p.path(lead_in) / p.m, tol=tolerance * 1e-8, intercept=False, early_exit=False,
        adev_tol=1.0, ddev_tol=0.0, max_iters=10**9, n_threads=1, progress_bar=False,
    )  # fmt: skip
    return state.betas.toarray()[-len(p.lambdas) :]


def skglm(p, tolerance, lead_in):
    from skglm import GroupLasso

    model, curve = GroupLasso(GROUP, fit_intercept=False, warm_start=True), []
    for lam in p.path(lead_in):
        model.set_params(alpha=lam / p.m, tol=tolerance * lam / p.m)
        curve.append(model.fit(p.columns, p.y).coef_.copy())
    return np.array(curve)[-len(p.lambdas) :]


def sortedl1(p, tolerance, lead_in):
    from sortedl1 import Slope

    model = Slope(lam=p.gauge.weights, fit_intercept=False, tol=tolerance)
    path = model.path(p.columns, p.y, p.path(lead_in) / p.m, tol_dev_change=0, tol_dev_ratio=1, max_clusters=p.N + 1)
    return np.reshape(path.coefs, (p.N, -1)).T[-len(p.lambdas) :]


def skglm_fista(p):
    from skglm.datafits import Quadratic
    from skglm.penalties import SLOPE
    from skglm.solvers import FISTA
    from skglm.utils.jit_compilation import compiled_clone

    def iterate(i, x, watch):
        class Watched(Quadratic):
            def get_global_lipschitz(self, A, y):
                return 1 / (p.step * p.m)

            def gradient(self, A, y, Ax):
                return (Ax - y) @ A / p.m

            def value(self, y, x, Ax):
                watch(x)
                return 0.0

        penalty = compiled_clone(SLOPE(p.lambdas[i] / p.m * p.gauge.weights))
        FISTA(max_iter=10**6, tol=0, opt_strategy="fixpoint")._solve(p.A, p.y, Watched(), penalty, x, p.A @ x)

    return follow(p, iterate)


def spgl1(p):
    """LS at the τ that matches each λ. It has no projection but ℓ1's and the groups', so it is lent ours."""
    from spgl1 import spgl1

    def iterate(i, x, watch):
        def value(x, weights):  # called once an iteration
            watch(x)
            return p.first.gauge[i]

        # The dual norm serves only its own stopping test.
        spgl1(
            p.A, p.y, tau=p.first.gauge[i], x0=x, opt_tol=0, bp_tol=0, ls_tol=0, iter_lim=10**4, primal_norm=value,
            project=lambda x, weights, tau: p.gauge.project(x, tau), dual_norm=lambda x, weights: 1e9,
        )  # fmt: skip

    return follow(p, iterate)


def pyproximal(p):
    """Its FISTA. It has no SLOPE and only an inexact TV, so it is lent our exact prox."""
    import pyproximal as pp

    class Misfit(pp.ProxOperator):
        def __call__(self, x):
            return 0.0

        def grad(self, x):
            return (p.A @ x - p.y) @ p.A

    class Penalty(Misfit):
        def prox(self, x, tau):
            return p.gauge.prox(x, float(np.ravel(tau)[0]))

    def iterate(i, x, watch):
        pp.optimization.primal.ProximalGradient(
            Misfit(None, True), Penalty(), x, epsg=p.lambdas[i], tau=p.step, niter=10**5, acceleration="fista",
            callback=watch,
        )  # fmt: skip

    return follow(p, iterate)


def cvxpy(p, tolerance):
    """Clarabel, on a problem that is compiled once for all λ, in units of η."""
    import cvxpy as cp

    h, lam = cp.Variable(p.N), cp.Parameter(nonneg=True)
    x = p.x0 / ETA + h
    f = {
        "group": lambda: cp.sum(cp.norm(cp.reshape(x, (-1, GROUP), order="C"), axis=1)),
        "nuclear": lambda: cp.normNuc(cp.reshape(x, (p.gauge.rows, -1), order="C")),
        "slope": lambda: cp.dotsort(cp.abs(x), p.gauge.weights),
        "tv": lambda: cp.tv(x),
        "own": lambda: cp.norm1(x) + cp.norm(x),
    }[p.name]()
    program, curve = cp.Problem(cp.Minimize(cp.sum_squares(p.noise[0] - p.A @ h) / 2 + lam * f)), []
    deadline = time.process_time() + PATIENCE
    for lam.value in p.lambdas / ETA:
        if time.process_time() < deadline:
            program.solve(solver="CLARABEL", tol_gap_abs=tolerance, tol_gap_rel=tolerance)
        curve.append(ETA * x.value)
    return np.array(curve)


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
