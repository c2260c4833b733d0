"""Other solvers for the gauges beyond ℓ1. Each takes a `Problem` of test_gauges.py, and gives a row of x for each λ."""

import contextlib
import time

import numpy as np

from numerics.engines.proximal import ACCURACY

PATIENCE = 8  # seconds, after which a peer is stopped, and marked as short of the accuracy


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
        p.columns, ad.glm.gaussian(p.y), groups=np.arange(0, p.N, p.gauge.size), penalty=np.ones(p.N // p.gauge.size),
        lmda_path=p.path(lead_in) / p.m, tol=tolerance * 1e-8, intercept=False, early_exit=False,
        adev_tol=1.0, ddev_tol=0.0, max_iters=10**9, n_threads=1, progress_bar=False,
    )  # fmt: skip
    return state.betas.toarray()[-len(p.lambdas) :]


def skglm(p, tolerance, lead_in):
    from skglm import GroupLasso

    model, curve = GroupLasso(p.gauge.size, fit_intercept=False, warm_start=True), []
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
    x = p.x0 / p.eta + h
    f = {
        "group": lambda: cp.sum(cp.norm(cp.reshape(x, (-1, p.gauge.size), order="C"), axis=1)),
        "nuclear": lambda: cp.normNuc(cp.reshape(x, (p.gauge.rows, -1), order="C")),
        "slope": lambda: cp.dotsort(cp.abs(x), p.gauge.weights),
        "tv": lambda: cp.tv(x),
        "own": lambda: cp.norm1(x) + cp.norm(x),
    }[p.name]()
    program, curve = cp.Problem(cp.Minimize(cp.sum_squares(p.noise[0] - p.A @ h) / 2 + lam * f)), []
    deadline = time.process_time() + PATIENCE
    for lam.value in p.lambdas / p.eta:
        if time.process_time() < deadline:
            program.solve(solver="CLARABEL", tol_gap_abs=tolerance, tol_gap_rel=tolerance)
        curve.append(p.eta * x.value)
    return np.array(curve)
