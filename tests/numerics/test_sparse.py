"""Sparse matrices and operators are solved without an array, and agree with the same matrix as an array."""

import tracemalloc

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from gaugecheck.errors import InputError
from numerics import design as designs
from numerics.design import Design
from numerics.engines import sparse as solvers
from numerics.gauges import make_gauge
from numerics.programs import fit, loss_curves, solve
from numerics.witness import farthest

FORMS = {"sparse": sparse.csr_array, "operator": aslinearoperator}
L1_FAMILY = ["l1", "nonnegative", "weighted(weights=1+j/N)"]
OTHERS = ["group(size=4)", "nuclear", "l2", "linf", "slope", "tv", "ksupport(k=5)"]


@pytest.fixture
def no_arrays(monkeypatch):
    """Small matrices are treated as if they were too large to store."""
    monkeypatch.setattr(solvers, "LARGEST_ARRAY", 0)
    monkeypatch.setattr(Design, "dense", None)


def matrix(m, N, per_column=10, seed=0):
    rng = np.random.default_rng(seed)
    places = rng.integers(m, size=N * per_column), np.arange(N).repeat(per_column)
    return sparse.csc_array((rng.normal(size=N * per_column) / per_column**0.5, places), (m, N))


def compare(A, form, spec, eta, requests, s=2):
    """Every point is settled as on an array."""
    rng, (m, N) = np.random.default_rng(1), A.shape
    f = make_gauge(spec, N)
    problem = f.signal(rng, N, s), eta, rng.normal(size=(1, m)), requests, f
    (found,), (expected,) = (fit(Design(each), *problem, keep_x=True) for each in (FORMS[form](A), A.toarray()))
    tolerance = 1e-9 if f.entrywise else 1e-4
    for key, fits in found.items():
        assert (fits.certified | fits.infeasible).all(), key
        for name, least in {
            "error": (1e-14 if f.entrywise else 1e-9) * (not eta),
            "residual": eta + (not eta),
            "slack": eta + (not eta),
        }.items():
            value, right = getattr(fits, name), getattr(expected[key], name)
            np.testing.assert_allclose(
                value, right, rtol=tolerance, atol=least if name == "error" else tolerance * least
            )


def ordinary(m, eta):
    return {"qp": [eta, 2 * eta], "ls_offset": [0, -eta], "bp": [0.9 * eta * m**0.5], "sqrt": [2 / m**0.5]}


@pytest.mark.parametrize("spec", L1_FAMILY + OTHERS)
@pytest.mark.parametrize(("form", "eta"), [("sparse", 1e-2), ("operator", 1e-7)])
def test_every_gauge_and_program(no_arrays, spec, form, eta):
    m = 200 if spec in ("l2", "linf", "ksupport(k=5)") else 80
    compare(matrix(m, 100), form, spec, eta, ordinary(m, eta))


@pytest.mark.parametrize("spec", L1_FAMILY)
@pytest.mark.parametrize("eta", [1e-2, 1e-100])
def test_the_gradient_method_is_as_accurate_as_the_path(no_arrays, monkeypatch, spec, eta):
    monkeypatch.setattr(solvers, "_MOST_ACTIVE", 0)
    compare(matrix(200, 300), "sparse", spec, eta, ordinary(200, eta))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("spec", "spread"), [("l1", 1e4), ("nonnegative", 1e4), ("group(size=4)", 10), ("slope", 10)])
def test_unequal_zero_and_duplicate_columns(no_arrays, form, spec, spread):
    A = matrix(80, 100).toarray() * spread ** np.random.default_rng(2).uniform(-0.5, 0.5, 100)
    A[:, 50], A[:, 60:64] = 0, A[:, 72:76]
    A, f, y = sparse.csc_array(A), make_gauge(spec, 100), A[:, [0, 60]].sum(axis=1) + 0.01 * np.cos(np.arange(80))
    for program, parameter in {"qp": 0.02, "ls": 1.5, "bp": 0.1, "sqrt": 0.2}.items():
        found, expected = (solve(each, y, program, parameter, f) for each in (Design(FORMS[form](A)), A.toarray()))
        assert found.objective == pytest.approx(expected.objective, rel=1e-9 if f.entrywise else 1e-5)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("eta", [0, 1e-3])
@pytest.mark.parametrize(
    ("spec", "m"), [("l1", 60), ("l1", 300), ("nonnegative", 300), ("tv", 300), ("group(size=4)", 300)]
)
def test_no_noise_slack_and_infeasible_constraints(no_arrays, form, eta, spec, m):
    compare(matrix(m, 100), form, spec, eta, {"qp": [0, 0.01], "ls_offset": [-0.1, 0, 10], "bp": [0, 0.1]})


def test_a_signal_that_fits_without_noise_need_not_be_the_minimiser(no_arrays, monkeypatch):
    monkeypatch.setattr(solvers, "_KINKS", 0)
    compare(matrix(40, 100), "sparse", "l1", 0, {"bp": [0], "ls_offset": [0]}, s=35)


def test_a_square_system_is_feasible_and_a_tall_one_is_not(no_arrays):
    A, y = sparse.eye_array(50) + matrix(50, 50) / 4, np.cos(np.arange(50))
    assert solve(Design(A), y, "bp", 0, "tv").x == pytest.approx(np.linalg.solve(A.toarray(), y), abs=1e-5)
    with pytest.raises(InputError, match="infeasible"):
        solve(Design(sparse.vstack([A, A])), np.append(y, -y), "bp", 1, "tv")


@pytest.mark.parametrize(("spec", "f"), [("l1", cp.norm1), ("tv", cp.tv)])
def test_against_cvxpy(no_arrays, spec, f):
    A, y, x = matrix(60, 100), np.cos(np.arange(60)), cp.Variable(100)
    best = cp.Problem(cp.Minimize(f(x)), [cp.norm2(y - A @ x) <= 3]).solve(solver="CLARABEL")
    assert solve(Design(A), y, "bp", 3, spec).objective == pytest.approx(best, rel=1e-5)


def test_newtons_method_takes_what_products_cannot_settle(monkeypatch):
    monkeypatch.setattr(solvers, "_quicker_as_array", lambda design: False)
    compare(matrix(60, 100), "sparse", "tv", 1e-2, {"bp": [0, 0.07], "ls_offset": [10]})


@pytest.mark.parametrize("form", FORMS)
def test_null_vectors_by_products(monkeypatch, form):
    monkeypatch.setattr(designs, "LARGEST_ARRAY", 0)
    tall = matrix(300, 100)
    assert Design(FORMS[form](tall)).null_vector is None
    twinned = Design(FORMS[form](sparse.hstack([tall, 2 * tall[:, :1]])))
    assert np.abs(twinned.null_vector) == pytest.approx(np.r_[2, np.zeros(99), 1] / 5**0.5)
    x = np.eye(101)[0]
    assert farthest(twinned, x, 1.0, x, 4.0, make_gauge("l1", 101))[[0, -1]] == pytest.approx([-7 / 3, 5 / 3])


def test_a_large_matrix_is_never_made_an_array():
    A, rng, x0 = matrix(20_000, 20_000), np.random.default_rng(1), 1.0 * (np.arange(20_000) < 50)
    z = rng.normal(size=20_000)
    tracemalloc.start()
    x = solve(A, A @ x0 + 0.01 * z, "qp", 0.03).x
    loss = loss_curves(A, x0, 0.01, z, {"qp": [0.03]})["qp"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    correlations = (A @ (x0 - x) + 0.01 * z) @ A / 0.03
    assert (
        correlations[x != 0] == pytest.approx(np.sign(x[x != 0]), rel=1e-7) and np.abs(correlations[x == 0]).max() < 1
    )
    assert loss == pytest.approx(np.sum((x - x0) ** 2) / 1e-4, rel=1e-7) and peak < 10**8
