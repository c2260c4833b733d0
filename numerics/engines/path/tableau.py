"""The Gram matrix of a working set of columns, swept on the active ones."""

import numpy as np
from scipy.linalg import blas, lapack

from numerics.compiled.blas import add_squares, times_symmetric
from numerics.compiled.jit import indices, kernel, matrix, vector
from numerics.engines.path.columns import Columns
from numerics.problem import Array, Indices


class Tableau:
    """With T the active members, E the others and H = G_TT⁻¹, the symmetric matrix

        M_TT = −H,    M_TE = H·G_TE,    M_EE = G_EE − G_ET·H·G_TE.

    A pivot on slot j, with direction d = 1 to enter and −1 to leave, subtracts d·(vvᵀ + 2·eⱼeⱼᵀ), where
    v = (M·eⱼ − d·eⱼ)/√|M_jj|. Pivots stay pending until their segments are verified: dropping them is free, and
    committing them is one product of rank t in place of t passes over memory.
    """

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self.buffer = np.empty((0, 0))  # M is the upper triangle of its leading block
        self.slots = np.empty(columns.N, dtype=np.int64)  # of each column; −1 outside the working set
        self.clear()

    def clear(self) -> None:
        self.members: Indices = np.empty(0, dtype=np.int64)
        self.slots[:] = -1
        self.age = 0  # pivots committed since M was computed from the data

    def reserve(self, pivots: int) -> None:
        """Drop the pending pivots and make room for new ones."""
        self.vectors = np.empty((pivots, len(self.members)))
        self.directions = np.empty(pivots)
        self.pivoted = np.empty(pivots, dtype=np.int64)

    def admit(self, new: Indices, evicted: Indices, signs: Array) -> None:
        """Bring in inactive columns, in place of at most as many others. 2n² operations for each."""
        n, size = len(self.members), len(self.members) + len(new) - len(evicted)
        self._grow(size)
        slots = np.concatenate([np.sort(self.slots[evicted]), np.arange(n, size)])
        self.members = np.concatenate([self.members, new[len(evicted) :]])
        self.members[slots], self.slots[evicted], self.slots[new] = new, -1, slots
        rows = self.columns.block(new, self.members)
        known = rows[:, :n] * (signs[self.members[:n]] != 0)
        swept = times_symmetric(known, self.buffer)
        _write(self.buffer, slots, rows, known, swept, known @ swept.T)

    def commit(self, pivots: int) -> None:
        """Apply the first pending pivots. n² operations for each."""
        _commit(self.buffer, self.vectors[:pivots], self.directions, self.pivoted)
        self.age += pivots

    def rebuild(self, active: Indices, others: Indices) -> bool:
        """Compute M afresh from a Cholesky factor, in O(n³). False if the active columns are dependent.

        Unlike `admit`, this does not multiply by H, and so stays accurate when H is large.
        """
        k, members = len(active), np.concatenate([active, others])
        self.clear()
        self._grow(len(members))
        M = self.buffer[: len(members), : len(members)]
        M[:] = self.columns.block(members, members)
        if k:
            factor, failed = lapack.dpotrf(M[:k, :k].T, lower=True)
            if failed:
                return False
            half = blas.dtrsm(1.0, factor, M[:k, k:], lower=True)
            M[k:, k:] -= half.T @ half
            M[:k, k:] = blas.dtrsm(1.0, factor, half, lower=True, trans_a=True)
            np.negative(lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T, out=M[:k, :k])
        self.members, self.slots[members] = members, np.arange(len(members))
        return True

    def solve(self, rows: Array, active: Indices, pivots: int) -> Array:
        """rows·H on the active set that the first pending pivots lead to."""
        slots, pivoted = self.slots[active], self.pivoted[:pivots]
        vectors, directions = self.vectors[:pivots], self.directions[:pivots]
        padded = np.zeros((len(rows), len(self.members)))
        padded[:, slots] = rows
        pending = (padded @ vectors.T * directions) @ vectors
        pending += 2 * padded * np.bincount(pivoted, directions, len(self.members))
        return (pending - times_symmetric(padded, self.buffer))[:, slots]

    def _grow(self, size: int) -> None:
        if size > len(self.buffer):
            # An odd number of cache lines a row keeps a column from falling into a few cache sets.
            capacity = min(2 * size, max(size + size // 4, min(self.columns.N, self.columns.m + 512)))
            n, old = len(self.members), self.buffer
            self.buffer = np.empty((capacity + (8 - capacity) % 16,) * 2)
            self.buffer[:n, :n] = old[:n, :n]


@kernel(matrix, matrix, vector, indices)
def _commit(buffer: Array, vectors: Array, directions: Array, pivoted: Indices) -> None:
    alike = np.empty(vectors.shape)
    for direction in (1.0, -1.0):
        count = 0
        for t in range(len(vectors)):
            if directions[t] == direction:
                buffer[pivoted[t], pivoted[t]] -= 2 * direction
                for i in range(vectors.shape[1]):
                    alike[count, i] = vectors[t, i]
                count += 1
        add_squares(buffer, -direction, alike[:count])


@kernel(matrix, indices, matrix, matrix, matrix, matrix)
def _write(buffer: Array, slots: Indices, rows: Array, known: Array, swept: Array, corner: Array) -> None:
    """Set these rows and columns of M to rows − known − swept, and to rows + corner where they cross.

    `slots` is increasing.
    """
    n = rows.shape[1]
    for k in range(len(slots)):
        for i in range(len(slots)):
            corner[k, i] += rows[k, slots[i]]
        for j in range(known.shape[1]):
            rows[k, j] -= known[k, j] + swept[k, j]
        for i in range(len(slots)):
            rows[k, slots[i]] = corner[k, i]
        source, target = rows[k, slots[k] :], buffer[slots[k], slots[k] :]
        for j in range(len(source)):
            target[j] = source[j]
    first = 0
    for i in range(n):
        while first < len(slots) and slots[first] <= i:
            first += 1
        for k in range(np.uint64(first), np.uint64(len(slots))):
            buffer[i, np.uint64(slots[k])] = rows[k, i]
