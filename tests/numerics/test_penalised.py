"""The compiled loops for the group norm and SLOPE, against Newton's method, which shares nothing with them."""

from itertools import islice

import numpy as np
import pytest

from numerics.engines.proximal import ACCURACY, DenseSystem, fit, penalised
from numerics.engines.proximal.newton import Lagrangian
from numerics.formulations import BP, LS, QP
from numerics.gauges import make_gauge
from numerics.programs import solve
from numerics.requests import ScaledProgram

MATRICES = {
    "gaussian": lambda rng, A: A,
    "correlated": lambda rng, A: A + 3 * A[:, :1],
    "rescaled": lambda rng, A: A * 10 ** rng.uniform(-1.5, 1.5, A.shape[1]),
    "twins": lambda rng, A: np.tile(A[:, : A.shape[1] // 2], 2) + 10 ** rng.uniform(-5, -2) * A[::-1],
    "triples": lambda rng, A: np.c_[A[:, :2], A[:, :2].mean(axis=1) + 10 ** rng.uniform(-4, -2) * A[:, 2], A[:, 3:]],
    "zero columns": lambda rng, A: A * (rng.random(A.shape[1]) < 0.7),
}
GAUGES = ["group(size=1)", "group(size=3)", "slope", "slope(weights=1)"]


def cases(spec, kind, seeds):
    """For each point that the loops return, by any program: its loss, and that of Newton's method."""
    for seed in seeds:
        rng = np.random.default_rng(seed)
        m, N = rng.integers(8, 40), 6 * rng.integers(2, 10)
        A = np.asarray(MATRICES[kind](rng, rng.normal(size=(m, N))), order="CF"[seed % 2])
        gauge, z = make_gauge(spec, N), rng.normal(size=m)
        u = gauge.signal(rng, N, 3 if N > 12 else 2) * 10 ** rng.uniform(-1, 4)
        lambdas = gauge.polar(z @ A) * np.array([3, 1.1, 0.7, 0.6, 0.5, 0.1])
        system, origin = DenseSystem(A, z), gauge.origin(u)
        newton = Lagrangian(gauge, origin, system, z)
        solvers = {program: penalised.solver(system, z, origin, gauge) for program in (QP, LS, BP)}
        for lam in lambdas:
            if (exact := newton.solve(ScaledProgram(QP, lam))) and exact.x.any():
                same = {QP: lam, LS: exact.gauge - origin.value, BP: exact.residual}
                for program, solver in solvers.items():
                    if point := solver(ScaledProgram(program, same[program])):
                        yield point.h @ point.h, exact.h @ exact.h


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize("spec", GAUGES)
def test_losses_agree_with_newtons_method(spec, kind):
    ours, exact = np.array(list(islice(cases(spec, kind, range(30)), 20))).T
    assert len(ours) == 20 or kind == "twins"  # the loops decline most of those
    np.testing.assert_allclose(ours, exact, rtol=ACCURACY)


@pytest.mark.parametrize("spec", GAUGES)
def test_the_general_solver_takes_the_points_that_they_leave(spec):
    rng = np.random.default_rng(0)
    A, z, gauge = rng.normal(size=(20, 30)), rng.normal(size=20), make_gauge(spec, 30)
    x0, lambdas = gauge.signal(rng, 30, 1), np.array([1e-9, 5, 0, 2])
    assert penalised.solver(DenseSystem(A, z), z, gauge.origin(x0), gauge)(ScaledProgram(QP, 1e-9)) is None
    fits = fit(DenseSystem(A, z), x0, 1.0, {"qp": lambdas}, gauge)[0]["qp"]
    assert fits.certified.all()
    assert fits.residual.argsort().tolist() == [2, 0, 3, 1]


L1_IN_DISGUISE = ["group(size=1)", "slope(weights=1)"]


@pytest.mark.parametrize("shortfall", [1e-4, 1e-5, 1e-6])
@pytest.mark.parametrize("program", ["qp", "ls", "bp"])
@pytest.mark.parametrize("spec", L1_IN_DISGUISE)
def test_a_short_minimiser_just_below_the_largest_lambda(spec, program, shortfall):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        A, y = rng.normal(size=(12, 20)), rng.normal(size=12)
        lam = np.abs(y @ A).max() * (1 - shortfall)
        exact = solve(A, y, "qp", lam)
        parameter = {"qp": lam, "ls": exact.gauge, "bp": exact.residual}[program]
        np.testing.assert_allclose(solve(A, y, program, parameter, spec).x, exact.x, rtol=ACCURACY)


@pytest.mark.parametrize("spec", L1_IN_DISGUISE)
def test_a_column_just_over_its_bound_is_not_left_out(spec):
    A, z, gauge = np.diag([1, 1e-4]), np.array([2, 1e4 * (1 + 5e-8)]), make_gauge(spec, 2)
    solver = penalised.solver(DenseSystem(A, z), z, gauge.origin(np.zeros(2)), gauge)
    solver(ScaledProgram(QP, 1 + 6e-8))  # where the second column is still inactive
    point = solver(ScaledProgram(QP, 1.0))
    assert point is None or point.x == pytest.approx([1, 5], rel=ACCURACY)


@pytest.mark.parametrize("spec", GAUGES)
def test_the_prediction_error_of_a_signal_far_below_the_noise(spec):
    rng = np.random.default_rng(0)
    A, z, x0 = rng.normal(size=(8, 12)), rng.normal(size=8), 1e-15 * rng.normal(size=12)
    fits = fit(DenseSystem(A, z), x0, 1.0, {"qp": np.array([100.0])}, make_gauge(spec, 12))[0]["qp"]
    np.testing.assert_allclose(fits.prediction, np.sum((A @ x0) ** 2))


@pytest.mark.parametrize("spec", GAUGES)
def test_a_signal_in_single_precision(spec):
    x0, gauge = np.arange(6, dtype=np.float32), make_gauge(spec, 6)
    fits = fit(DenseSystem(np.eye(6), np.ones(6)), x0, 1.0, {"qp": np.ones(1)}, gauge, keep_x=True)[0]["qp"]
    np.testing.assert_allclose(fits.x[0], gauge.prox(np.arange(1.0, 7), 1.0), atol=1e-6)
