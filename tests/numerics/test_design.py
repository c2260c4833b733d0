"""A matrix is checked, and stays an array, a sparse matrix or an operator."""

import pickle

import numpy as np
import pytest
from scipy import fft, sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from gaugecheck.errors import InputError
from numerics.design import Design

A = np.array([[3, 0, 0, 1], [4, 0, 2, 0], [0, 0, 0, 0]])


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_every_sparse_format_stays_sparse(layout, kind):
    design = Design(getattr(sparse, f"{layout}_{kind}")(A))
    assert design.form == "sparse" and sparse.issparse(design.A)
    assert design.lengths.tolist() == [5, 5, 2, 1] and design.visible.tolist() == [1, 0, 1, 1]
    assert np.array_equal(design.dense.A, A)


def test_duplicate_entries_are_summed_without_overflow_or_change_to_the_input():
    given = sparse.coo_array((np.array([100, 100], np.int8), ([0, 0], [0, 0])), (1, 1))
    assert Design(given).lengths.tolist() == [200] and given.nnz == 2


def test_an_operator_stays_one_and_can_go_to_a_worker():
    design = pickle.loads(pickle.dumps(Design(aslinearoperator(A))))
    assert design.form == "operator" and design.lengths.tolist() == [5, 5, 2, 1]
    assert np.array_equal(design.dense.A, A) and np.array_equal(np.eye(3) @ design.A, A)


def test_an_operator_written_for_flat_vectors_multiplies_matrices_and_has_its_lengths_estimated():
    scales = np.geomspace(1e-3, 1e3, 300)
    given = LinearOperator(
        (300, 300), lambda x: fft.dct(scales * x, norm="ortho"), lambda r: scales * fft.idct(r, norm="ortho")
    )
    design = Design(given)
    assert np.allclose(design.A @ np.eye(300), fft.dct(np.diag(scales), axis=0, norm="ortho"))
    assert np.allclose(design.lengths, scales, rtol=0.3, atol=0)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (sparse.csr_array([[np.nan, 1]]), "NaN"),
        (sparse.csr_array([[np.inf, 1]]), "infinity"),
        (sparse.csr_array([[1j, 1]]), "complex"),
        (sparse.csr_array([[1e-200, 1]]), "rescale"),
        (sparse.csr_array((0, 3)), "at least one row"),
        (aslinearoperator(A * np.nan), "NaN"),
        (aslinearoperator(A * 1j), "complex"),
        (aslinearoperator(A * 1e200), "rescale"),
        (LinearOperator((3, 4), lambda x: A @ x), "no adjoint"),
        (LinearOperator((3, 4), lambda x: A @ x, lambda r: 1.000001 * r @ A), "not the adjoint"),
        (LinearOperator((3, 4), lambda x: A @ x, lambda r: r), "failed on a vector"),
    ],
)
def test_bad_matrices_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        Design(given)
