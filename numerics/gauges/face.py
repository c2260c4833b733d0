"""The directions in which a minimiser can move without meeting a kink of its gauge."""

from dataclasses import dataclass

import numpy as np

from numerics.problem import Array, Indices


@dataclass(frozen=True)
class Face:
    """A subspace with one unit direction for each pool of entries. The entries of a pool move together, up to sign."""

    places: Indices  # of the entries that can move, pool by pool
    threshold: float  # at which the prox leaves all of them free
    starts: Indices | None = None  # of the pools within `places`; without it, each entry is its own pool
    signs: Array | None = None  # pools without them are runs that cover every entry, in order

    @property
    def dimension(self) -> int:
        return len(self.places if self.starts is None else self.starts)

    @property
    def linear(self) -> bool:
        """Whether the gauge is known to be linear along it, as those that pool entries are."""
        return self.starts is not None

    def images(self, B: Array) -> Array:
        """B times each direction, as columns."""
        if self.starts is None:
            return B[:, self.places]
        signed = B if self.signs is None else B[:, self.places] * self.signs
        return np.add.reduceat(signed, self.starts, axis=1) / np.sqrt(self._sizes)

    def directions(self, mixes: Array, N: int) -> Array:
        """The vector of N entries for each row of coefficients."""
        vectors, entries = np.zeros((len(mixes), N)), np.repeat(mixes / np.sqrt(self._sizes), self._sizes, axis=1)
        vectors[:, self.places] = entries if self.signs is None else entries * self.signs
        return vectors

    @property
    def _sizes(self) -> Indices | int:
        return 1 if self.starts is None else np.concatenate([self.starts[1:], [len(self.places)]]) - self.starts
