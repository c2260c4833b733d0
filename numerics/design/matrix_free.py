"""A matrix that is known only by its products."""

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from gaugecheck.errors import InputError
from numerics.problem import Array

_PROBES = 128  # products that estimate the columns' lengths, each to about 6%
_ADJOINT = 1e-11  # relative; ⟨Av, w⟩ and ⟨v, Aᵀw⟩ agree this closely in double precision, and not in single


class CheckedOperator(LinearOperator):
    """The user's operator, which is given nothing but flat copies of vectors, and must return real ones."""

    def __init__(self, given: Any) -> None:
        super().__init__(float, given.shape)
        self.given = aslinearoperator(given)
        rng = np.random.default_rng(0)
        v, w = rng.standard_normal(self.shape[1]), rng.standard_normal(self.shape[0])
        try:
            image, pulled = self.matvec(v), self.rmatvec(w)
        except NotImplementedError:
            raise InputError("the operator A has no adjoint; give it an rmatvec that multiplies by Aᵀ") from None
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"the operator A of shape {self.shape} failed on a vector: {error}") from None
        if not np.isfinite(image @ w + v @ pulled):
            raise InputError("a product with the operator A contains NaN or infinity")
        if abs(image @ w - v @ pulled) > _ADJOINT * (np.abs(image) @ np.abs(w) + np.abs(v) @ np.abs(pulled)):
            raise InputError(
                f"the operator's rmatvec is not the adjoint of its matvec in double precision: "
                f"⟨Av, w⟩ = {image @ w:.12g}, but ⟨v, Aᵀw⟩ = {v @ pulled:.12g}"
            )

    def _matvec(self, v: Array) -> Array:
        return _real(self.given.matvec(v.astype(float).ravel()))

    def _rmatvec(self, w: Array) -> Array:
        return _real(self.given.rmatvec(w.astype(float).ravel()))

    def squared_lengths(self) -> Array:
        """Of the columns, as the mean of (Aᵀw)² over random signs w. It is exact if there are few rows."""
        m, rng = self.shape[0], np.random.default_rng(0)
        probes = np.eye(m) if m <= _PROBES else (rng.choice([-1.0, 1.0], m) / _PROBES**0.5 for _ in range(_PROBES))
        return np.asarray(sum(self.rmatvec(w) ** 2 for w in probes))


def _real(product: Any) -> Array:
    if np.iscomplexobj(product):
        raise InputError("A must be real, not complex")
    return np.array(product, dtype=float)
