"""A Gaussian matrix and a noise vector that are never formed.

Rotate so that z = ‖z‖·e₁. The first row of √m·A is then a standard normal vector g, and the other rows matter only
through their Wishart matrix W, so that Aᵀz = g·‖z‖/√m and AᵀA = (ggᵀ + W)/m.
"""

import math

import numpy as np
import scipy
from numpy.random import Generator

from numerics.engines.amp import Minimiser
from numerics.engines.wishart import Wishart
from numerics.problem import Array


class Gaussian:
    """The columns of an m×N matrix that have been drawn so far, in blocks of `block` columns.

    The first `placed` blocks are the matrix's own first blocks. After them come, from unknown places, all the others
    on which g is longer than `cut`; `share` is the chance that a block is that long.
    """

    limit = 6 * 10**6
    """No more columns are ever drawn."""

    def __init__(self, m: int, N: int, block: int, rng: Generator, memory: int) -> None:
        self.m, self.N, self.block, self.rng = m, N, block, rng
        self.g, self.placed, self.share, self.cut = np.empty(0), 0, 0.0, 1e100
        self.wishart = Wishart(m - 1, rng, memory)

    @property
    def width(self) -> int:
        return len(self.g)

    @property
    def dropped(self) -> int:
        """The number of blocks not drawn."""
        return (self.N - len(self.g)) // self.block

    def correlations(self, zz: float) -> Array:
        """Aᵀz on the columns drawn, if ‖z‖² = zz."""
        return self.g * math.sqrt(zz / self.m)

    def product(self, H: Array) -> Array:
        """AᵀA·h on the columns drawn, for each row h."""
        result = self.wishart.product(H)
        for row, along in zip(result, H @ self.g, strict=True):
            row += along * self.g
        result *= 1 / self.m
        return result

    def keep(self, share: float) -> None:
        """Lower the cut until it passes this share of the blocks."""
        if share > self.share and self.dropped:
            n, p = self.dropped, (share - self.share) / (1 - self.share)
            # Rounding spoils numpy's binomial sampler out here, where the Poisson law is within p of it.
            self._append(int(self.rng.poisson(n * p) if p < 1e-9 or n > 1e12 else self.rng.binomial(n, p)), share)
            self.share, self.cut = share, math.sqrt(scipy.special.chdtri(self.block, share))

    def place(self, count: int) -> None:
        """Settle which blocks are the first `count`. Each is equally likely to be any block not yet placed."""
        if count <= self.placed:
            return
        drawn, new = len(self.g) // self.block, count - self.placed
        if drawn == self.placed:
            self._append(new, 1.0)
        else:
            chosen = self.placed + self.rng.choice(self.N // self.block - self.placed, new, replace=False)
            missing = np.flatnonzero(chosen >= drawn)
            self._append(len(missing), 1.0)
            chosen[missing] = drawn + np.arange(len(missing))
            slots = np.arange(self.placed, count)
            vacated, displaced = chosen[chosen >= count], np.delete(slots, chosen[chosen < count] - self.placed)
            first, second = (
                (self.block * np.concatenate(blocks)[:, None] + np.arange(self.block)).ravel()
                for blocks in ((slots, vacated), (chosen, displaced))
            )
            self.wishart.swap(first, second)
            self.g[first] = self.g[second]
        self.placed = count

    def complete(self) -> Array:
        """A whole matrix that agrees with every product so far, for z = ‖z‖·e₁."""
        self.place(self.N // self.block)
        A = np.vstack([self.g, self.wishart.complete()])
        A *= 1 / math.sqrt(self.m)
        return A

    def omission(self, found: Minimiser, zz: float) -> float:
        """A bound on the chance that some dropped block would enter, for a minimiser on the blocks drawn.

        The residual has length `first` along z and `rest` across it. A dropped block's correlation with it is
        (first·g + rest·ξ)/√m, with ‖g‖ below the cut and ξ standard normal, and the block enters only if that is longer
        than the multiplier.
        """
        first, rest = _residual(found, zz)
        room = max(found.multiplier * math.sqrt(self.m) - first * self.cut, 0.0)
        return min(
            self.dropped * float(scipy.special.chdtrc(self.block, min(room / (rest or 1e-100), 1e100) ** 2)), 1.0
        )

    def share_for(self, found: Minimiser, zz: float, omission: float) -> float:
        """The share at which the bound would be `omission`."""
        first, rest = _residual(found, zz)
        room = found.multiplier * math.sqrt(self.m) - rest * math.sqrt(
            scipy.special.chdtri(self.block, omission / self.dropped)
        )
        return float(scipy.special.chdtrc(self.block, (room / first) ** 2)) if room > 0 and first else 1.0

    def _append(self, count: int, share: float) -> None:
        """Draw blocks of g that are below the cut, but among the longest `share`."""
        self.wishart.extend(count * self.block)
        if self.share == 0 and share == 1:
            new = self.rng.standard_normal(count * self.block)
        elif self.block == 1:
            tails = share - (share - self.share) * self.rng.random(count)
            new = np.copysign(scipy.special.ndtri(tails / 2), self.rng.random(count) - 0.5)
        else:
            squares = scipy.special.chdtri(self.block, share - (share - self.share) * self.rng.random(count))
            new = self.rng.standard_normal((count, self.block))
            new *= np.sqrt(squares / np.einsum("ij,ij->i", new, new))[:, None]
        self.g = np.concatenate([self.g, new.ravel()])


def _residual(found: Minimiser, zz: float) -> tuple[float, float]:
    """The lengths of the residual along z and across it."""
    along = found.overlap / math.sqrt(zz)
    return abs(math.sqrt(zz) - along), math.sqrt(max(found.prediction - along * along, 1e-12 * found.prediction, 0.0))
