"""One program's losses on common draws: where it is least, and which parameters would sharpen the picture.

Heights are q = √(risk/least − 1), which is linear in the parameter around a smooth minimum, and 1 where risk doubles.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from checks.advice.ladders import Ladder
from numerics.problem import Array

_MOST_PIECES = 6


@dataclass(frozen=True, eq=False)
class Curve:
    ladder: Ladder
    accuracy: float  # risks that differ by less than this share are equal
    parameters: Array  # rising
    losses: Array  # (draws, parameters); infinite where infeasible, and NaN where uncertified

    def __getitem__(self, columns: NDArray[np.bool_] | NDArray[np.intp]) -> "Curve":
        return replace(self, parameters=self.parameters[columns], losses=self.losses[:, columns])

    def joined(self, parameters: Array, losses: Array) -> "Curve":
        both = replace(self, parameters=np.append(self.parameters, parameters), losses=np.hstack([self.losses, losses]))
        return both[both.parameters.argsort()]

    @cached_property
    def risks(self) -> Array:
        return np.where(np.isinf(self.losses).any(axis=0), np.inf, self.losses.mean(axis=0))

    @cached_property
    def known(self) -> "Curve":
        """The parameters whose risk is known. Leaving out single draws instead would bias it."""
        return self[~np.isnan(self.risks)]

    @cached_property
    def least(self) -> float:
        return float(self.known.risks.min(initial=math.inf))

    @cached_property
    def best(self) -> int:
        """The first place where the risk is least."""
        return int(np.argmax(self.risks <= self.least * (1 + self.accuracy)))

    @cached_property
    def heights(self) -> Array:
        with np.errstate(all="ignore"):
            return np.where(self.risks == self.least, 0.0, np.sqrt(self.risks / self.least - 1))

    def wanted(self, step: float, ceiling: float, reach: int | None) -> Array:
        """New parameters: up to `reach` further rungs, and points that bring gaps in height down to `step`.

        Nothing is wanted where the height exceeds `ceiling`.
        """
        known, beyond = self.known, self.ladder.beyond(self.parameters)
        further = beyond[-1:] if self._settled else beyond[:reach]
        if self.least == math.inf:
            return further
        step *= float(np.clip(known.heights.max(), 0.2, 1))  # a shallow curve has a minimum too
        climbed = known.heights[-1 if self.ladder.loosening > 0 else 0] > ceiling
        return np.setdiff1d(
            np.concatenate([[] if climbed else further, *known._between(step, ceiling)]), self.parameters
        )

    def worthwhile(self, ceiling: float) -> "Curve":
        """The known parameters, without the least regularised ones after the first that is above the ceiling."""
        looseness, known = self.ladder.loosening * self.parameters, ~np.isnan(self.risks)
        if self.heights[looseness.argmin()] ** 2 <= self.accuracy:
            return self.known  # x = 0 is best, so all the rest is above the ceiling, and yet cheap
        last = looseness[self.heights <= ceiling].max(initial=-math.inf)
        return self[known & (looseness <= looseness[known & (looseness > last)].min(initial=math.inf))]

    def doubling(self, side: int) -> tuple[float, float] | None:
        """Where the risk first doubles, below (−1) or above (1) the best, and the risk found past there."""
        places = np.arange(self.best, len(self.parameters) if side > 0 else -1, side)
        outside = places[self.heights[places] > 1]
        if not len(outside):
            return None
        pair = [outside[0] - side, outside[0]]
        (near, far), (low, high) = self.parameters[pair], self.heights[pair]
        return float(near + (far - near) * ((1 - low) / (high - low))), float(self.risks[outside[0]])

    @property
    def _settled(self) -> bool:
        """Whether every draw has left x = 0 and then stopped changing, so that the last rung stands for the others."""
        losses = self.losses[:, :: self.ladder.loosening]
        level = [np.allclose(column, losses[:, -1], rtol=self.accuracy, atol=0) for column in losses.T]
        return bool(not level[0] and level[-2] and np.isfinite(losses[:, -1]).all())

    def _between(self, step: float, ceiling: float) -> list[Array]:
        q, p = self.heights, self.parameters
        with np.errstate(all="ignore"):
            gaps, rises = np.abs(np.diff(q)), np.abs(np.diff(q * q))
            # Two equal risks may hide a dip between them, as deep as the slopes next door allow.
            slopes = np.pad(np.where((rises > 10 * self.accuracy) & (rises < math.inf), rises / np.diff(p), 0), 1)
            dips = np.sqrt(np.maximum(slopes[:-2], slopes[2:]) * np.diff(p)) / 3
        beside = slice(max(self.best - 1, 0), self.best + 1)
        gaps[beside] = np.fmax(gaps[beside], dips[beside])
        wide = np.diff(p) > self.ladder.finest * np.maximum(abs(p[:-1]), abs(p[1:]))
        # At a zero signal, LS is exact at τ = 0 and nowhere else, so that gap would never close.
        closable = (p[:-1] != 0) | (q[:-1] > 0) | (self.least > 0)
        coarse = np.flatnonzero((gaps > step) & (np.minimum(q[:-1], q[1:]) <= ceiling) & wide & closable)
        return [_divided(p[i], p[i + 1], math.ceil(min(gaps[i] / step, _MOST_PIECES))) for i in coarse]


def _divided(start: float, end: float, pieces: int) -> Array:
    """The inner points: even on a logarithmic scale, unless an end is 0."""
    return (np.geomspace if start > 0 or end < 0 else np.linspace)(start, end, pieces + 1)[1:-1]
