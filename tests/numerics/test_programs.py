"""What `solve` and `loss_curves` accept, and how they refuse the rest."""

import numpy as np
import pytest
from scipy import sparse

import numerics
from gaugecheck.errors import InputError
from numerics.programs import fit

A = np.array([[20, 1, 0], [3, 30, 7]])
Y = np.array([40, 200])
X0 = np.array([1.0, 0, 0])


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        lambda a: a.astype(np.uint8),
        lambda a: a.astype(np.float32),
        lambda a: a.astype(">f8"),
        lambda a: np.asfortranarray(a, dtype=float),
        lambda a: np.repeat(a * 1.0, 2, axis=-1)[..., ::2],
        lambda a: np.broadcast_to(a * 1.0, a.shape),
        lambda a: a.reshape(2, -1),
        lambda a: sparse.csr_matrix(a.reshape(2, -1)),
    ],
    ids=["list", "bytes", "single", "big-endian", "fortran", "strided", "read-only", "column", "sparse"],
)
def test_any_real_array_gives_the_same_answer(convert):
    gram = np.array([[409, 110], [110, 901]])
    expected = [*np.linalg.solve(gram, Y @ A[:, :2] - 50), 0]
    np.testing.assert_allclose(numerics.solve(convert(A), convert(Y), "qp", 50).x, expected, rtol=1e-12)


def test_booleans_are_zeros_and_ones():
    assert numerics.solve(np.ones((4, 1), dtype=bool), [True] * 4, "qp", 1).x == pytest.approx([0.75])


@pytest.mark.parametrize(
    ("program", "parameter", "objective"),
    [("qp", 1, 6), ("ls", 5, np.sqrt(2)), ("bp", np.sqrt(2), 5), ("sqrt", 0.5, 3.5)],
)
def test_objectives_on_the_identity(program, parameter, objective):
    assert numerics.solve(np.eye(2), [4, -3], program, parameter).objective == pytest.approx(objective)


def test_other_gauges_go_to_the_proximal_solver():
    assert numerics.solve(np.eye(2), [3, 4], "qp", 1, gauge="l2").x == pytest.approx([2.4, 3.2], rel=1e-5)


def test_loss_curves_keep_the_order_of_draws_and_parameters():
    noise, lambdas = np.array([[1.0, -2], [0.5, 3]]), [3, 700, 0.5, 3]
    losses = numerics.loss_curves(A, X0, 0.5, noise, {"qp": lambdas, "ls": [1.25], "ls_offset": [0.25], "bp": []})
    expected = [
        [np.sum((numerics.solve(A, A @ X0 + z / 2, "qp", lam).x - X0) ** 2) * 4 for lam in lambdas] for z in noise
    ]
    np.testing.assert_allclose(losses["qp"], expected, rtol=1e-9)
    np.testing.assert_array_equal(losses["ls"], losses["ls_offset"])
    assert losses["bp"].shape == (2, 0)
    np.testing.assert_allclose(numerics.loss_curves(A, X0, 0.5, noise[0], {"qp": lambdas})["qp"], expected[:1])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"A": A * [1, np.nan, 1]}, "A contains NaN"),
        ({"A": A + np.array([np.inf, 0, 0])}, "A contains infinity"),
        ({"A": A * 1j}, "complex"),
        ({"A": A * 1e-200}, "rescale"),
        ({"A": A[0]}, "A must be a matrix"),
        ({"A": [[1, 2], [3]]}, "rectangular"),
        ({"y": [1, np.nan]}, "y contains NaN"),
        ({"y": ["1", "2"]}, "y must be real"),
        ({"y": np.ma.masked_equal([1, 2], 2)}, "masked"),
        ({"y": [1, 2, 3]}, "y has 3 entries, but A has 2 rows"),
        ({"y": np.eye(2)}, "y must be a vector"),
        ({"parameter": -1}, "λ of qp must not be negative"),
        ({"parameter": np.inf}, "infinity"),
        ({"parameter": [1, 2]}, "one value"),
        ({"program": "qpp"}, "unknown program 'qpp'; did you mean 'qp'"),
        ({"A": [[1], [0]], "program": "bp"}, "BP is infeasible"),
    ],
)
def test_solve_names_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        numerics.solve(**{"A": A, "y": Y, "program": "qp", "parameter": 1} | change)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"x0": [1, 2]}, "x0 has 2 entries, but A has 3 columns"),
        ({"eta": 0}, "eta must be one positive number"),
        ({"eta": np.nan}, "eta contains NaN"),
        ({"noise": np.ones((2, 3))}, r"noise must be \(draws, 2\)"),
        ({"noise": [[1, np.inf]]}, "noise contains infinity"),
        ({"parameters": [1, 2]}, "by program"),
        ({"parameters": {"ls_offset": [-2]}}, "τ negative"),
        ({"x0": -X0, "gauge": "nonnegative"}, "non-negative signal"),
    ],
)
def test_loss_curves_names_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        numerics.loss_curves(**{"A": A, "x0": X0, "eta": 1, "noise": [Y], "parameters": {"qp": [1]}} | change)


@pytest.mark.parametrize("gauge", ["l1", "l2"])
@pytest.mark.parametrize("program", ["QP", "lad"])
def test_every_solver_refuses_an_unknown_program(program, gauge):
    with pytest.raises(InputError, match=f"unknown program '{program}'"):
        fit(numerics.Design(A), X0, 1.0, Y[None] * 1.0, {program: np.ones(1)}, numerics.make_gauge(gauge, 3))
