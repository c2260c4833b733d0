"""A value known only to lie between two bounds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Bracket:
    """Bounds on a number or, elementwise, an array. A witness has `high` infinite, so it can decide one way only."""

    low: Any
    high: Any = np.inf

    @classmethod
    def exactly(cls, value: Any) -> Self:
        return cls(value, value)

    @property
    def is_exact(self) -> bool:
        return self.low is self.high

    @property
    def centre(self) -> Any:
        """One number to show: the middle, on a log scale where there is one, or the only finite end."""
        if self.is_exact:
            return self.low
        with np.errstate(all="ignore"):
            middle = np.where(self.low > 0, self.low * np.sqrt(self.high / self.low), self.low / 2 + self.high / 2)
        middle = np.where(np.isfinite(self.high), middle, self.low)
        return np.where(np.isfinite(self.low), middle, self.high)

    def map(self, function: Callable[[Any], Any]) -> "Bracket":
        """Apply a function that keeps order, or only rearranges, to both ends."""
        return (
            Bracket.exactly(function(self.low)) if self.is_exact else Bracket(function(self.low), function(self.high))
        )

    def widened(self, share: float) -> "Bracket":
        """Each end moved outward by a share of its size. A whole number is taken to be a count, and stays."""
        if not share:
            return self

        def reach(end: Any) -> Any:
            count = (end == np.round(end)) & (abs(end) < 1e9)  # a larger number may be whole for lack of digits
            return np.where(count | np.isinf(end), 0, share * abs(end))

        low, high = reach(self.low), reach(self.high)
        return Bracket(self.low - low, self.high + high) if low.any() or high.any() else self

    def __sub__(self, other: "Bracket") -> "Bracket":
        return Bracket(self.low - other.high, self.high - other.low)

    def __getitem__(self, index: Any) -> "Bracket":
        return self.map(lambda end: end[index])


def join(brackets: list[Bracket], combine: Callable[[list[Any]], Any]) -> Bracket:
    """Stack or concatenate brackets, end by end."""
    low = combine([bracket.low for bracket in brackets])
    if all(bracket.is_exact for bracket in brackets):
        return Bracket.exactly(low)
    return Bracket(low, combine([bracket.high for bracket in brackets]))
