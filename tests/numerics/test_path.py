"""The exact path against optimality conditions written here afresh, other solvers, and closed forms."""

import os
import subprocess
import sys

import mpmath
import numpy as np
import pytest
from scipy.linalg import hadamard
from scipy.optimize import linprog, nnls
from sklearn.linear_model import lars_path

import numerics
from numerics.engines import path
from numerics.engines.path import refinement, working_set
from numerics.formulations import QP
from numerics.gauges import L1Family
from numerics.programs import Design, fit

MATRICES = {
    "gaussian": lambda rng, m, N: rng.normal(size=(m, N)),
    "integer": lambda rng, m, N: rng.integers(-2, 3, (m, N)),
    "signs": lambda rng, m, N: rng.choice([-1, 1], (m, N)),
    "binary": lambda rng, m, N: rng.random((m, N)) < 0.3,
    "low rank": lambda rng, m, N: rng.integers(-2, 3, (m, m // 2 + 1)) @ rng.integers(-2, 3, (m // 2 + 1, N)),
    "repeated": lambda rng, m, N: rng.normal(size=(m, N))[:, rng.integers(0, N, N)] * rng.integers(-1, 3, N),
    "rescaled": lambda rng, m, N: rng.normal(size=(m, N)) * 10 ** rng.uniform(-3, 3, N),
    "correlated": lambda rng, m, N: rng.normal(size=(m, 1)) + 0.01 * rng.normal(size=(m, N)),
    "two bases": lambda rng, m, N: np.hstack([4 * np.eye(16), hadamard(16)]),
    "steps": lambda rng, m, N: np.triu(np.ones((m, m))),
}


def random_problem(kind, seed):
    """Integer signals and responses make ties."""
    rng = np.random.default_rng(seed)
    A = np.array(MATRICES[kind](rng, rng.integers(1, 50), rng.integers(1, 120)), dtype=float)
    m, N = A.shape
    gauge = L1Family(rng.choice([0.5, 1, 2], N) if seed % 3 == 0 else None, nonnegative=seed % 4 == 0)
    x0 = rng.integers(0 if gauge.nonnegative else -2, 3, N) * (rng.random(N) < 0.2) * 1.0
    z = [rng.normal(size=m), rng.integers(-2, 3, m) * 1.0, np.zeros(m)][rng.integers(3)]
    return A, x0, z, gauge


def sparse_problem(m, N, s, seed=0):
    rng = np.random.default_rng(seed)
    x0 = np.zeros(N)
    x0[:s] = rng.choice([-1, 1], s) * 10 ** rng.uniform(-2, 2, s)
    return rng.normal(size=(m, N)) / np.sqrt(m), x0, rng.normal(size=m)


@pytest.mark.parametrize("kind", MATRICES)
def test_every_program_meets_the_optimality_conditions(kind):
    for seed in range(40):
        A, x0, z, gauge = random_problem(kind, seed)
        y, lengths = A @ x0 + z, np.linalg.norm(A, axis=0)
        w = np.ones(len(x0)) if gauge.weights is None else gauge.weights
        lambdas = (np.abs(y @ A).max() or 1) * np.array([2, 1, 0.5, 0.1, 1e-2, 1e-4])
        draws = np.array([z] * (1 + seed % 2 * 5))  # many draws go through the Gram matrix
        qp = fit(Design(A), x0, 1.0, draws, {"qp": lambdas}, gauge, keep_x=True)[-1]["qp"]
        for i, (lam, x) in enumerate(zip(lambdas, qp.x, strict=True)):
            c = (y - A @ x) @ A
            excess = np.where(x != 0, abs(c - lam * w * np.sign(x)), (c if gauge.nonnegative else abs(c)) - lam * w)
            blur = 1e-12 * (np.linalg.norm(y) + lengths @ (abs(x) + abs(x0)))
            assert (excess <= 1e-8 * lam * w + blur * lengths).all(), (seed, lam)
            reported = [qp.error[i], qp.residual[i], qp.gauge[i], qp.support[i], qp.prediction[i]]
            norms = [np.linalg.norm(x - x0), np.linalg.norm(y - A @ x), gauge.value(x), np.count_nonzero(x)]
            np.testing.assert_allclose(reported[:4], norms, rtol=1e-8, atol=blur, err_msg=str(seed))
            assert reported[4] == pytest.approx(np.sum((A @ (x - x0)) ** 2), rel=1e-8, abs=blur * np.linalg.norm(y))

        # The other programs share QP's fit at the parameters that QP's solution gives them.
        moved = (qp.gauge > 0) & (qp.residual > 0)
        same = {"ls": qp.gauge[moved], "bp": qp.residual[moved]}
        for name, fits in fit(Design(A), 0 * x0, 1.0, y[None], same, gauge, keep_x=True)[0].items():
            assert (np.linalg.norm((fits.x - qp.x[moved]) @ A.T, axis=1) <= 1e-7 * np.linalg.norm(y)).all(), (
                seed,
                name,
            )


@pytest.mark.parametrize("kind", [kind for kind in MATRICES if kind != "rescaled"])
def test_the_end_of_the_path_is_the_linear_programs_optimum(kind):
    for seed in range(12):
        A, x0, _, gauge = random_problem(kind, seed)
        w, y = np.ones(len(x0)) if gauge.weights is None else gauge.weights, A @ (x0 + (seed % 2))
        cost, constraints = (w, A) if gauge.nonnegative else (np.tile(w, 2), np.hstack([A, -A]))
        expected = linprog(cost, A_eq=constraints, b_eq=y).fun
        assert numerics.solve(A, y, "bp", 0, gauge).objective == pytest.approx(expected, rel=1e-6), seed


@pytest.mark.parametrize("draws", [1, 12])
def test_many_windows_agree_with_lars(draws):
    A, x0, z = sparse_problem(300, 900, 10)
    knots, _, expected = lars_path(A, A @ x0 + z, method="lasso", alpha_min=0.02 / 300, max_iter=2000)
    losses = numerics.loss_curves(A, x0, 1, [z] * draws, {"qp": 300 * knots})["qp"]
    assert len(knots) > 300
    np.testing.assert_allclose(losses[-1], np.sum((expected.T - x0) ** 2, axis=1), rtol=1e-8)


def test_the_square_root_lasso_is_qp_at_nu_times_the_residual():
    A, x0, z = sparse_problem(30, 80, 3)
    for nu in (0.3, 0.5, 5):
        solution = numerics.solve(A, A @ x0 + z, "sqrt", nu)
        np.testing.assert_allclose(solution.x, numerics.solve(A, A @ x0 + z, "qp", nu * solution.residual).x, rtol=1e-8)
    interpolant = numerics.solve(A, z, "sqrt", 0.01)
    assert (interpolant.residual, interpolant.gauge) == (0, pytest.approx(numerics.solve(A, z, "bp", 0).gauge))


def test_hundreds_of_ties_give_soft_thresholding():
    y = np.repeat([3.0, -3.0, 1.0], 150)
    np.testing.assert_allclose(numerics.solve(np.eye(450), y, "qp", 0.5).x, y - 0.5 * np.sign(y), rtol=1e-12)


@pytest.mark.parametrize("draws", [1, 5])
def test_tuned_losses_do_not_depend_on_tiny_noise(draws):
    A, x0, z = sparse_problem(200, 500, 20)

    def losses(eta):
        tuned = {"ls_offset": [0], "qp": [eta], "bp": [10 * eta], "sqrt": [0.1]}
        return [curve[-1, 0] for curve in numerics.loss_curves(A, x0, eta, [z] * draws, tuned).values()]

    for eta in [*10.0 ** -np.arange(12, 101, 8), 1e-250]:
        np.testing.assert_allclose(losses(eta), losses(1e-8), rtol=1e-9)


def test_tiny_noise_against_high_precision():
    """Solve the optimality equations on the returned signs in 150 digits, and check the inequalities there."""
    A, x0, z = sparse_problem(25, 40, 3)
    x0[:3], eta = [1e20, -1e8, 1], 1e-100
    fits = fit(Design(A), x0, eta, z[None], {"qp": np.array([eta])}, L1Family(), keep_x=True)[0]["qp"]
    active = np.flatnonzero(fits.x[0])
    with mpmath.workdps(150):
        M, B = mpmath.matrix(A.tolist()), mpmath.matrix(A[:, active].tolist())
        signs, y = mpmath.matrix(np.sign(fits.x[0, active])), M * mpmath.matrix(x0) + mpmath.matrix(z) * eta
        x = mpmath.lu_solve(B.T * B, B.T * y - signs * eta)
        assert all(value * sign > 0 for value, sign in zip(x, signs, strict=True))
        assert mpmath.norm(M.T * (y - B * x), "inf") / eta - 1 < 1e-20
        expected = (mpmath.norm(x - mpmath.matrix(x0[active])) / eta) ** 2
    assert fits.loss[0] == pytest.approx(float(expected), rel=1e-11)


@pytest.mark.parametrize(("a", "b"), [(1e-100, 1), (1e100, 1e100), (1, 1e-200), (1, 1e200), (1e-60, 1e60)])
def test_scaling_the_data_scales_the_solution(a, b):
    A, _, y = sparse_problem(20, 50, 0)
    np.testing.assert_allclose(
        numerics.solve(a * A, b * y, "bp", b).x * a / b, numerics.solve(A, y, "bp", 1).x, rtol=1e-10
    )


def test_without_noise_recovery_is_exact_and_the_loss_undefined():
    A, x0, z = sparse_problem(60, 120, 4)
    for fits in fit(Design(A), x0, 0.0, z[None], {"bp": np.zeros(1), "ls_offset": np.zeros(1)}, L1Family())[0].values():
        assert (fits.certified[0], fits.error[0], fits.support[0], np.isnan(fits.loss[0])) == (True, 0, 4, True)


def test_without_recovery_the_loss_grows_and_the_fit_stays_exact():
    A, x0, z = sparse_problem(10, 40, 30)
    first, second = (
        fit(Design(A), x0, eta, z[None], {"ls_offset": np.zeros(1)}, L1Family())[0]["ls_offset"]
        for eta in (1e-20, 1e-50)
    )
    assert second.loss == pytest.approx(first.loss * 1e60)
    assert second.prediction == pytest.approx(z @ z)
    assert second.slack == pytest.approx(np.abs(x0).sum() - numerics.solve(A, A @ x0, "bp", 0).gauge)


def test_noise_that_rounding_hides_is_not_certified():
    A, x0, z = sparse_problem(10, 40, 30)
    A[-1] = 0  # so the least residual is η·|z[-1]|
    plain, hidden = (
        fit(Design(A), x0, eta, z[None], {"qp": np.zeros(1)}, L1Family())[0]["qp"] for eta in (1e-3, 1e-30)
    )
    assert plain.residual == pytest.approx(1e-3 * abs(z[-1]))
    assert not hidden.certified.any()


def test_nearly_repeated_columns_are_solved_or_flagged():
    certified = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        A = np.tile(rng.normal(size=(12, 4)), 2) + 10 ** rng.uniform(-9, -3) * rng.normal(size=(12, 8))
        y, taus = rng.normal(size=12), np.array([0.1, 3, 100])
        fits = fit(Design(A), np.zeros(8), 1.0, y[None], {"ls": taus}, L1Family(), keep_x=True)[0]["ls"]
        certified.append(fits.certified)
        for x in fits.x[fits.certified]:
            c = (y - A @ x) @ A
            assert np.abs(c * np.sign(x) - np.abs(c).max())[x != 0].max() < 1e-8 * np.linalg.norm(y), seed
    assert np.array(certified)[:, 0].all()


def test_tied_spikes_in_tiny_noise_give_soft_thresholding():
    A, z = hadamard(64) / 8, np.random.default_rng(0).normal(size=64)
    x0, b = np.repeat([1.0, -1, 0, 0], 16), z @ A
    h = np.where(x0 != 0, b - x0, b - b.clip(-1, 1))
    assert numerics.loss_curves(A, x0, 1e-100, z, {"qp": [1e-100]})["qp"][0, 0] == pytest.approx(h @ h, rel=1e-12)


def test_what_has_no_answer_is_flagged():
    A, x0, z = sparse_problem(20, 5, 2)
    least = np.sqrt(np.linalg.lstsq(A, z, rcond=None)[1][0])
    requests = {"bp": np.array([0.99, 1, 1.01]) * least, "ls": np.array([-1.0, 0.0])}
    fits = fit(Design(A), x0, 1.0, z[None], requests, L1Family(), keep_x=True)[0]
    assert fits["bp"].infeasible.tolist() == [True, False, False]
    assert fits["bp"].certified.tolist() == [False, True, True]
    assert np.isnan([fits["bp"].loss[0], fits["bp"].gauge[0], *fits["bp"].x[0], fits["ls"].loss[0]]).all()
    assert not fits["ls"].x[1].any()


@pytest.mark.parametrize("nonnegative", [False, True])
@pytest.mark.parametrize("distance", [1e-7, 1e-8, 1e-9, 1e-11])
def test_nearly_dependent_columns_do_not_make_bp_infeasible(distance, nonnegative):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        A = np.tile(rng.normal(size=(12, 4)), 2) + distance * rng.normal(size=(12, 8))
        y, sigma = A @ rng.random(8), np.array([1e-2 * distance])
        fits = fit(Design(A), np.zeros(8), 1.0, y[None], {"bp": sigma}, L1Family(nonnegative=nonnegative))[0]["bp"]
        assert not fits.infeasible.any(), seed


@pytest.mark.parametrize("kind", ["gaussian", "low rank", "repeated", "binary"])
def test_bp_below_the_least_residual_is_infeasible(kind):
    for seed in range(20):
        A, _, _, gauge = random_problem(kind, seed)
        y = np.random.default_rng(seed).normal(size=len(A))
        x = nnls(A, y)[0] if gauge.nonnegative else np.linalg.lstsq(A, y, rcond=1e-12)[0]
        if (least := np.linalg.norm(y - A @ x)) > 1e-6 and np.abs(x).max() < 1e6:
            fits = fit(Design(A), 0 * x, 1.0, y[None], {"bp": least * np.array([0.999, 1.001])}, gauge)[0]["bp"]
            assert (fits.infeasible.tolist(), fits.certified.tolist()) == ([True, False], [False, True]), seed


def test_wrong_proposals_are_never_returned(monkeypatch):
    """Hide from the pivots a column that the solution needs."""
    A, x0, z = sparse_problem(30, 200, 3)
    right = numerics.solve(A, A @ x0 + z, "bp", 2).x
    needed = np.flatnonzero(right)[-1]
    smallest = working_set._smallest
    monkeypatch.setattr(working_set, "_smallest", lambda *given: np.setdiff1d(smallest(*given), [needed]))
    np.testing.assert_allclose(numerics.solve(A, A @ x0 + z, "bp", 2).x, right, rtol=1e-9)
    monkeypatch.setattr(refinement, "WORK", 0)
    with pytest.raises(numerics.Uncertified, match="optimality test"):
        numerics.solve(A, A @ x0 + z, "bp", 2)


@pytest.mark.parametrize("kind", MATRICES)
def test_descent_gives_the_paths_minimiser_or_nothing(kind):
    answered = 0
    for seed in range(60):
        A, x0, z, gauge = random_problem(kind, seed)
        y, design = A @ x0 + z, Design(np.asarray(A, order="CF"[seed % 2]))
        lambdas = (np.abs(y @ A).max() or 1) * np.array([3, 1, 0.9, 0.5, 0.1, 1e-2, 1e-4, 0])
        exact = fit(design, 0 * x0, 1.0, y[None], {"qp": lambdas}, gauge, keep_x=True)[0]["qp"]
        for lam, x, residual in zip(lambdas, exact.x, exact.residual, strict=True):
            if found := path.descend(design, y, QP, lam, gauge):
                answered += x.any()
                np.testing.assert_array_equal(np.sign(found[0]), np.sign(x), err_msg=str(seed))
                assert np.linalg.norm((found[0] - x) * design.lengths) <= 1e-8 * residual, seed
                assert found[1] == pytest.approx(residual, rel=1e-9)
    assert answered >= 5


@pytest.mark.parametrize("distance", [0, 1e-13])
def test_descent_leaves_twin_columns_to_the_path(distance):
    A, _, z = sparse_problem(200, 20, 1)
    y = 50 * A[:, 0] + z
    assert path.descend(Design(A), y, QP, 2.0, L1Family())
    A[:, 1] = A[:, 0] + distance * A[:, 1]
    assert path.descend(Design(A), y, QP, 2.0, L1Family()) is None
    assert np.count_nonzero(numerics.solve(A, y, "qp", 2.0).x[:2]) == 1


def test_results_do_not_depend_on_what_the_design_has_cached():
    A, x0, z = sparse_problem(100, 300, 5)
    design, requests = Design(A), {"qp": np.geomspace(3, 0.1, 9)}
    before = fit(design, x0, 1.0, z[None], requests, L1Family())[0]["qp"].loss
    fit(design, x0, 1.0, np.array([z] * 20), requests, L1Family())
    np.testing.assert_array_equal(fit(design, x0, 1.0, z[None], requests, L1Family())[0]["qp"].loss, before)


def test_the_first_solve_says_that_it_is_compiling(tmp_path):
    script = """
import sys, numerics
assert not {"numba", "scipy.linalg", "scipy.optimize", "scipy.spatial", "scipy.special"} & set(sys.modules)
assert abs(numerics.solve([[2]], [6], "qp", 4).x[0] - 2) < 1e-14
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for notices in (1, 0):
        run = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
        )
        assert (run.stdout, run.stderr.count("compiling")) == ("", notices)


def test_the_process_that_compiles_rounds_as_later_ones_do(tmp_path):
    code = """
import numpy as np, numerics
rng = np.random.default_rng(0)
A, x0, noise = rng.standard_normal((100, 300)) / 10, np.eye(300)[0], rng.standard_normal((4, 100))
print(numerics.loss_curves(A, x0, 0.01, noise, {"qp": np.geomspace(1e-3, 0.1, 20)})["qp"].tolist())
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
        for _ in range(2)
    )
    assert ("compiling" in first.stderr, "compiling" in second.stderr) == (True, False)
    assert first.stdout == second.stdout


@pytest.mark.parametrize("draws", [1, 2])
def test_the_order_of_memory_does_not_matter(draws):
    A, x0, z = sparse_problem(131, 901, 4)
    noise, requests = np.array([z, -z][:draws]), {"qp": [3, 1]}
    by_row, by_column = (numerics.loss_curves(np.array(A, order=o), x0, 0.1, noise, requests)["qp"] for o in "CF")
    np.testing.assert_allclose(by_column, by_row, rtol=1e-10)


def test_a_sigma_that_is_the_length_of_the_data_but_for_rounding_gives_zero():
    """Here ‖y‖ exceeds σ = 1 by 5e-23, which even 32 digits cannot turn into a relative accuracy."""
    assert numerics.solve(np.array([[1.0, 0.3], [0.2, 1.0]]), [1.0, 1e-11], "bp", 1.0).gauge < 1e-20
