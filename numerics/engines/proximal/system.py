"""All that the solver needs to know of A and z."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import scipy
from numpy.typing import NDArray

from numerics.design import Design
from numerics.engines.proximal.point import ACCURACY
from numerics.gauges.base import EPSILON
from numerics.problem import Array, Indices

_WORTH_COPYING = 60  # products, after which a copy in single precision has paid for itself
_GRAM_SPEED = 16  # forming G takes as long as N over this many products

Question: TypeAlias = tuple[Array, bool]
"""A vector to be multiplied by G, and whether single precision will do."""


class System(ABC):
    """One m×N matrix A with one or more draws of the noise z."""

    m: int
    N: int
    b: Array  # Aᵀz, with a row for each draw
    zz: Array  # ‖z‖² for each draw
    column_energy = 1.0  # the mean squared length of a column
    floor = 0.0  # a lower bound on the eigenvalues of G; without one, only a DenseSystem can certify λ = 0
    accuracy = ACCURACY  # that is asked of the loss

    @abstractmethod
    def product(self, H: Array) -> Array:
        """G·h for each row h of H, where G = AᵀA. There are at most as many rows as draws."""

    def rough_product(self, H: Array) -> Array:
        """The same, where single precision will do."""
        return self.product(H)

    def answer(self, waiting: dict[int, Question]) -> Iterable[tuple[int, Array]]:
        """Products in double precision are dear, so they wait until they make a full batch."""
        rough = [i for i, (_, roughly) in waiting.items() if roughly]
        served, multiply = (rough, self.rough_product) if rough else (list(waiting), self.product)
        return zip(served, multiply(np.array([waiting[i][0] for i in served])), strict=True)


class MatrixSystem(System):
    """Anything that multiplies as a matrix does, with a row of `noise` for each draw."""

    def __init__(self, A: Any, noise: Array) -> None:
        self.A, self.noise = A, np.atleast_2d(np.asarray(noise, dtype=float))
        self.m, self.N = self.A.shape
        self.b, self.zz = self.noise @ self.A, np.einsum("ij,ij->i", self.noise, self.noise)


class ProductSystem(MatrixSystem):
    """A sparse matrix or an operator."""

    def __init__(self, design: Design, noise: Array, accuracy: float = ACCURACY, floor: float = 0.0) -> None:
        super().__init__(design.A, noise)
        self.design, self.accuracy, self.floor, self._adjoint = design, accuracy, floor, design.A.T
        self.column_energy = float(np.mean(design.lengths**2))

    def product(self, H: Array) -> Array:
        return np.array([self._adjoint @ (self.A @ h) for h in H])


class DenseSystem(MatrixSystem):
    """A stored matrix."""

    def __init__(self, A: Array, noise: Array) -> None:
        super().__init__(np.asarray(A, dtype=float), noise)
        self.large = self.A.size >= 2**18  # too large for the cache, so that single precision pays
        self.tall = self.m >= 1.5 * self.N
        self.cleared = 0.0  # G is known to have no smaller eigenvalue
        self._rows = self._rough_rows = 0

    @cached_property
    def column_energy(self) -> float:  # type: ignore[override]
        entries = self.A.ravel(order="K")
        return float(entries.dot(entries)) / self.N or 1.0

    def product(self, H: Array) -> Array:
        """Through G itself if A is tall, once the products so far have cost as much as forming it."""
        self._rows += len(H)
        return H @ self._gram if self.tall and self._rows > self.N / _GRAM_SPEED else (H @ self.A.T) @ self.A

    @cached_property
    def _gram(self) -> Array:
        return self.A.T @ self.A

    def rough_product(self, H: Array) -> Array:
        """The product in single precision, which is about four times as fast on a large matrix."""
        self._rough_rows += len(H)
        if self._rough_rows < _WORTH_COPYING or self.tall:
            return self.product(H)
        scale, forward, backward = self._single
        sizes = np.abs(H).max(axis=1, keepdims=True)
        return backward.times(forward.times(H / sizes)) * (sizes * scale * scale)

    @cached_property
    def _single(self) -> tuple[float, "_Tiles", "_Tiles"]:
        scale = float(max(self.A.max(), -self.A.min())) or 1.0
        A = np.divide(self.A, scale, out=np.empty(self.A.shape, np.float32), casting="same_kind")
        return scale, _Tiles(A.T), _Tiles(A)

    @cached_property
    def storage(self) -> tuple[Array, Array, Indices]:
        """A as the compiled loops take it. The draws share its copies of columns."""
        from numerics.compiled.matrix import storage  # on demand, since numba is slow to load

        return storage(self.A)

    @cached_property
    def factors(self) -> tuple[Array, Array, Array]:
        """U, S, Vᵀ of the SVD, cut at the numerical rank."""
        try:
            U, S, Vt = np.linalg.svd(self.A, full_matrices=False)
        except np.linalg.LinAlgError:
            U, S, Vt = scipy.linalg.svd(self.A, full_matrices=False, lapack_driver="gesvd")
        rank = np.count_nonzero(S > max(self.m, self.N) * EPSILON * S[0])
        return U[:, :rank], S[:rank], Vt[:rank]


class _Tiles:
    """A matrix in single precision, cut into contiguous tiles.

    BLAS repacks a large matrix at every call, which costs more than the arithmetic when it multiplies a few rows.
    """

    WIDTH, MAX_HEIGHT = 32, 1024

    def __init__(self, M: NDArray[np.float32]) -> None:
        self.shape = M.shape
        down, across = -(-M.shape[0] // self.MAX_HEIGHT), -(-M.shape[1] // self.WIDTH)
        height = -(-M.shape[0] // down)
        padded = np.pad(M, [(0, down * height - M.shape[0]), (0, across * self.WIDTH - M.shape[1])])
        self.tiles = np.ascontiguousarray(padded.reshape(down, height, across, self.WIDTH).transpose(0, 2, 1, 3))

    def times(self, X: NDArray[np.floating[Any]]) -> NDArray[np.float32]:
        """X·M."""
        down, _, height, _ = self.tiles.shape
        padded = np.zeros((len(X), down * height), np.float32)
        padded[:, : self.shape[0]] = X
        pieces = np.ascontiguousarray(padded.reshape(len(X), down, 1, height).transpose(1, 2, 0, 3))
        return (pieces @ self.tiles).sum(axis=0).transpose(1, 0, 2).reshape(len(X), -1)[:, : self.shape[1]]
