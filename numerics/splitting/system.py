"""The matrix K that maps the variables to the atoms' arguments, and the linear solves with it."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
import scipy

from numerics.problem import Array
from numerics.splitting.atoms import Atom, Derivative, Multiple, lengths

Matrix: TypeAlias = Any
"""A dense array, a sparse array or a LinearOperator."""

Image: TypeAlias = list[tuple[int, Matrix]]
"""Σ M·w[start:stop] over pairs (start, M): a linear function of the variables."""

DATA = -1
"""The start that stands for the data z in an Image."""

DENSE_LIMIT = 3000  # variables; a dense factorisation of more takes over half a second
_DENSE_IS_QUICKER = 500  # variables, up to which a dense product beats a sparse solve
_FILL_LIMIT = 1.5e8  # entries in the band of a sparse matrix that is worth factorising
_RIDGE = 1e-11  # relative; it keeps the factorisation definite, and does not move the fixed point


def mapped(D: Matrix, image: Image) -> Image:
    """D times the image. A product stays an operator if either factor is one."""

    def product(M: Matrix) -> Matrix:
        if not any(isinstance(factor, scipy.sparse.linalg.LinearOperator) for factor in (D, M)):
            return D @ M
        return scipy.sparse.linalg.aslinearoperator(D) @ scipy.sparse.linalg.aslinearoperator(M)

    return [(start, product(M)) for start, M in image]


def height(image: Image) -> int:
    return image[0][1].shape[0]


def identity(n: int) -> Matrix:
    return scipy.sparse.eye_array(n, format="csr")


def dense(M: Matrix) -> Array:
    return M if isinstance(M, np.ndarray) else M.toarray() if scipy.sparse.issparse(M) else M @ np.eye(M.shape[1])


class Layout:
    """Collects the variables, and the argument of each leaf in turn. The first N variables are x."""

    def __init__(self, N: int) -> None:
        self.N = self.size = N
        self.leaves: list[Image] = []
        self.data: list[Image] = []  # the part of each argument that is a function of z

    def variable(self, n: int) -> Image:
        """n more variables, to be minimised over."""
        self.size += n
        return [(self.size - n, identity(n))]

    def add(self, image: Image) -> float:
        """Enter a leaf's argument, divided by its mean gain, which is returned."""
        rng, squares = np.random.default_rng(0), 0.0
        for M in (M for start, M in image if start != DATA):
            squares += np.mean(lengths((M @ rng.choice([-1.0, 1.0], (M.shape[1], 4))).T) ** 2) / min(M.shape)
        gain = 2.0 ** round(np.log2(squares or 1.0) / 2)  # a power of 2 rounds nothing
        scaled = [(start, M if gain == 1 else M * (1 / gain)) for start, M in image]
        self.leaves.append([(start, M) for start, M in scaled if start != DATA])
        nothing = scipy.sparse.csr_array((height(image), 1))
        self.data.append([(0, M) for start, M in scaled if start == DATA] or [(0, nothing)])
        return gain

    def leaf(self, atom: Atom, image: Image) -> Atom:
        """Enter a gauge of this argument, and return it as a function of what was entered."""
        return atom if (gain := self.add(image)) == 1 else Multiple(atom.u, atom, gain)


class Stack:
    """The arguments of some leaves, one above another. Products take a row for each problem of a batch."""

    def __init__(self, leaves: list[Image], columns: int) -> None:
        self.leaves, self.columns = leaves, columns
        self.edges = np.cumsum([0] + [height(image) for image in leaves])
        self.rows = int(self.edges[-1])
        self.sparse = scipy.sparse.csr_array((self.rows, columns))
        self.others: list[tuple[slice, slice, Matrix]] = []
        for top, image in zip(self.edges, leaves, strict=False):
            for left, M in image:
                if scipy.sparse.issparse(M):
                    M = M.tocoo()
                    self.sparse += scipy.sparse.csr_array((M.data, (M.row + top, M.col + left)), self.sparse.shape)
                else:
                    self.others.append((slice(top, top + M.shape[0]), slice(left, left + M.shape[1]), M))
        self._transposed = self.sparse.T.tocsr()

    def times(self, W: Array) -> Array:
        V = (self.sparse @ W.T).T if self.sparse.nnz else np.zeros((len(W), self.rows))
        for rows, columns, M in self.others:
            V[:, rows] += W[:, columns] @ M.T
        return V

    def adjoint(self, V: Array) -> Array:
        W = (self._transposed @ V.T).T if self.sparse.nnz else np.zeros((len(V), self.columns))
        for rows, columns, M in self.others:
            W[:, columns] += V[:, rows] @ M
        return W

    @cached_property
    def explicit(self) -> list[Matrix]:
        """Each leaf's rows, as a sparse or a dense array."""
        blocks = []
        for top, bottom in zip(self.edges, self.edges[1:], strict=False):
            block = self.sparse[top:bottom]
            for rows, columns, M in self.others:
                if rows.start == top:
                    block = dense(block)
                    block[:, columns] += dense(M)
            blocks.append(dense(block) if self.columns * (bottom - top) <= 200**2 else block)
        return blocks

    @cached_property
    def gram(self) -> Array:
        """KᵀK."""
        return np.asarray(sum(dense(K.T @ K) for K in self.explicit))

    @cached_property
    def sparse_bound(self) -> tuple[Matrix, bool]:
        """A sparse matrix that is quick to factorise and at least KᵀK, and whether it is KᵀK itself."""
        S, others, bound = self.sparse, self.others, scipy.sparse.csr_array((self.columns, self.columns))
        if np.sum(np.diff(S.indptr) ** 2.0) <= _FILL_LIMIT / 10 and _band(gram := (S.T @ S).tocsr()) <= _FILL_LIMIT:
            bound = gram
        else:
            others = [*others, (slice(0, self.rows), slice(0, self.columns), S)]
        # By Cauchy and Schwarz, ‖Σ Mᵢwᵢ‖² ≤ k·Σ ‖Mᵢwᵢ‖² for k pieces that share their rows.
        pieces, diagonal = max(map(len, self.leaves)) if others else 1, np.zeros(self.columns)
        for _, columns, M in others:
            diagonal[columns] += _squared_norm(M)
        return pieces * (bound + scipy.sparse.diags_array(diagonal)), not others

    def hessian(self, derivative: Derivative) -> Array:
        """KᵀCK, for the derivative C."""
        H = np.zeros((self.columns, self.columns))
        for K, C in zip(self.explicit, derivative.blocks, strict=True):
            if C.ndim > 1:
                H += dense(K.T @ (C @ K))
            elif C.min() == C.max() and len(self.leaves) == 1:
                H += C[0] * self.gram
            else:
                root = K[C > 0] * np.sqrt(C[C > 0, None])
                H += dense(root.T @ root)
        if derivative.updates:
            Q = self.adjoint(np.array([q for _, q in derivative.updates]))
            H += Q.T * [c for c, _ in derivative.updates] @ Q
        return H


class NormalEquations:
    """K₀ for the misfit and K₁ for the gauge, with factorisations that every draw and parameter shares."""

    def __init__(self, layout: Layout, misfit_leaves: int) -> None:
        self.N, self.size = layout.N, layout.size
        self.stacks = Stack(layout.leaves[:misfit_leaves], self.size), Stack(layout.leaves[misfit_leaves:], self.size)
        self.blocks = slice(0, self.stacks[0].rows), slice(self.stacks[0].rows, None)
        self.rows = [stack.rows for stack in self.stacks]
        self.small = self.size <= DENSE_LIMIT and sum(self.rows) * self.size <= 5 * DENSE_LIMIT**2
        filled = any(stack.others or stack.sparse.nnz > 20 * self.size for stack in self.stacks)
        self.dense = self.small and (filled or self.size <= _DENSE_IS_QUICKER)
        self.exact = self.dense or self.stacks[0].sparse_bound[1]  # K₀ is factorised, not merely bounded
        self.inverse = lru_cache(maxsize=6)(self._inverse)

    def times(self, W: Array) -> Array:
        return np.concatenate([stack.times(W) for stack in self.stacks], axis=1)

    def adjoint(self, V: Array, rho: Array) -> Array:
        """ρ₀·K₀ᵀv₀ + ρ₁·K₁ᵀv₁."""
        first, second = (stack.adjoint(V[:, block]) for stack, block in zip(self.stacks, self.blocks, strict=True))
        return rho[0] * first + rho[1] * second

    def _inverse(self, ratio: float) -> Callable[[Array], Array]:
        """Multiplies rows by the inverse of a matrix that is at least ratio·K₀ᵀK₀ + K₁ᵀK₁."""
        first, second = (stack.gram if self.dense else stack.sparse_bound[0] for stack in self.stacks)
        M = ratio * first + second
        ridge = _RIDGE * np.where(M.diagonal() > 0, M.diagonal(), 1.0)
        if not self.dense:
            M = (M + scipy.sparse.diags_array(ridge)).tocsc()
            factors = scipy.sparse.linalg.splu(M, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
            return lambda G: factors.solve(G.T).T
        M.flat[:: self.size + 1] += ridge
        lapack = scipy.linalg.lapack
        upper = lapack.dpotri(lapack.dpotrf(M.T, overwrite_a=True)[0], overwrite_c=True)[0]
        full = lru_cache(lambda: upper + np.triu(upper, 1).T)
        return lambda G: G @ full() if len(G) > 2 else np.array([scipy.linalg.blas.dsymv(1.0, upper, g) for g in G])


def _band(gram: Matrix) -> float:
    """A bound on the entries of its Cholesky factor."""
    places = scipy.sparse.csgraph.reverse_cuthill_mckee(gram, symmetric_mode=True).argsort()
    rows, columns = gram.nonzero()
    return float(gram.shape[0] * np.abs(places[rows] - places[columns]).max(initial=0))


def _squared_norm(M: Matrix) -> float:
    """‖M‖² by the power method, with a margin for what that falls short."""
    v, estimate = np.random.default_rng(0).standard_normal(M.shape[1]), 0.0
    for _ in range(40):
        v = M.T @ (M @ (v / (lengths(v) or 1.0)))
        last, estimate = estimate, float(lengths(v))
        if estimate <= last * (1 + 1e-9):  # as with orthonormal rows
            break
    return 1.05 * estimate
