"""Tuning by simulation: a risk curve on common draws, and the search for the parameters at which to measure it.

The height of a risk is q = √(risk/least − 1). It is linear in the parameter around a smooth minimum, and 1 where the
risk doubles. On a grid with steps of h in height, the best point is within (h/2)² of the least, whatever the curvature.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from numerics.problem import Array, Indices, Mask

_MOST_PIECES = 6  # into which one round divides a gap
_SHALLOWEST = 0.2  # the least height to which the steps of a shallow curve are scaled down


@dataclass(frozen=True, eq=False)
class RiskCurve:
    """One program's losses, with a row for each draw and a column for each parameter."""

    parameters: Array  # rising
    losses: Array  # infinite where infeasible, and NaN where not known
    accuracy: float = 0.0  # risks that differ by less than this share are equal
    negligible: float = 0.0  # a least risk below this counts as this much in the heights
    median: bool = False  # the risk is the median loss, since the mean is infinite

    def __getitem__(self, columns: Mask | Indices) -> Self:
        return replace(self, parameters=self.parameters[columns], losses=self.losses[:, columns])

    @cached_property
    def risks(self) -> Array:
        if self.median:
            return np.median(self.losses, axis=0)
        return np.where(np.isinf(self.losses).any(axis=0), np.inf, self.losses.mean(axis=0))

    @cached_property
    def known(self) -> Self:
        """The parameters whose risk is known. Leaving out single draws instead would bias it."""
        return self[~np.isnan(self.risks)]

    @cached_property
    def least(self) -> float:
        return float(np.fmin.reduce(self.risks, initial=math.inf))

    @cached_property
    def best(self) -> int:
        """The first place where the risk is least."""
        return int(np.argmax(self.risks <= self.least * (1 + self.accuracy)))

    @cached_property
    def heights(self) -> Array:
        with np.errstate(all="ignore"):
            excess = (self.risks - self.least) / max(self.least, self.negligible)
        return np.where(self.risks == self.least, 0.0, np.sqrt(excess))

    def held_out(self, values: Array) -> Array:
        """Each draw's value at the parameter that the other half prefers, so that choosing flatters none."""
        draws = len(values)
        choices = [replace(self, losses=self.losses[half % draws :: 2]).best for half in (1, 0)]
        return values[np.arange(draws), np.resize(choices, draws)]

    def crossing(self, side: int, factor: float = 2) -> tuple[float, float]:
        """Where the risk first exceeds its least by this factor, below (−1) or above (1) the best; and the next risk.

        If the curve ends or is not known before that, they are the last parameter reached and NaN.
        """
        parameters, risks = self.parameters[self.best :: side], self.risks[self.best :: side]
        rises = np.log1p(self.heights[self.best :: side] ** 2) / math.log(factor)
        past = int(np.append(rises <= 1, False).argmin())
        if past == len(rises) or np.isnan(rises[past]):
            return float(parameters[past - 1]), math.nan
        (near, far), (low, high) = parameters[past - 1 : past + 1], rises[past - 1 : past + 1]
        return float(near + (far - near) * ((1 - low) / (high - low))), float(risks[past])


@dataclass
class GridSearch:
    """It asks for parameters and is told the losses there, until it asks for none. The caller does the solving.

    It starts on a part of a coarse grid, and moves outward along that until the risk has climbed on both sides.
    """

    coarse: Array  # from strong to weak regularisation, which is slow to solve
    first: Mask  # the part of it to start on
    finest: float  # the relative spacing below which parameters are not told apart
    accuracy: float
    negligible: float = 0.0
    median: bool = False

    def __post_init__(self) -> None:
        self.curve = RiskCurve(np.empty(0), np.empty((1, 0)), self.accuracy, self.negligible, self.median)
        self.weakening = 1 if self.coarse[-1] > self.coarse[0] else -1  # 1 if a larger parameter regularises less

    def ask(self, step: float, ceiling: float, *, weaker: int | None = 1, stronger: int = 1) -> Array:
        """Parameters that bring the gaps in height down to `step`, wherever the height is at most `ceiling`.

        So many `weaker` and `stronger` ones of the coarse grid are added at an end that is still below it; None is all.
        """
        known, tried = self.curve.known, self.weakening * self.curve.parameters
        if not len(tried):
            return np.sort(self.coarse[self.first])
        weak = self.coarse[self.weakening * self.coarse > tried.max()]
        strong = self.coarse[self.weakening * self.coarse < tried.min()][::-1]
        wanted = [strong[:stronger], weak[-1:][:weaker] if self._levelled_off() else weak[:weaker]]
        if known.least < math.inf:
            ends = known.heights[[0, -1]][:: self.weakening]
            wanted = [further for further, height in zip(wanted, ends, strict=True) if height <= ceiling]
            wanted += self._between(step * float(np.clip(known.heights.max(), _SHALLOWEST, 1)), ceiling)
        return np.setdiff1d(np.concatenate([[], *wanted]), self.curve.parameters)

    def tell(self, parameters: Array, losses: Array) -> None:
        """The losses at new parameters, on the same draws as before."""
        both = np.append(self.curve.parameters, parameters)
        losses = np.hstack([self.curve.losses.reshape(len(losses), -1), losses])
        self.curve = replace(self.curve, parameters=both, losses=losses)[both.argsort()]

    def _levelled_off(self) -> bool:
        """Whether every draw has left x = 0 and then stopped changing, so that the weakest stands for the rest."""
        losses = self.curve.losses[:, :: self.weakening]
        level = [np.allclose(column, losses[:, -1], rtol=self.accuracy, atol=0) for column in losses.T]
        return bool(not level[0] and level[-2] and np.isfinite(losses[:, -1]).all())

    def _between(self, step: float, ceiling: float) -> list[Array]:
        curve = self.curve.known
        q, p = curve.heights, curve.parameters
        with np.errstate(all="ignore"):
            gaps, rises = np.abs(np.diff(q)), np.abs(np.diff(q * q))
            # Two equal risks may hide a dip between them, as deep as the slopes next door allow.
            slopes = np.pad(np.where((rises > 10 * self.accuracy) & (rises < math.inf), rises / np.diff(p), 0), 1)
            dips = np.sqrt(np.maximum(slopes[:-2], slopes[2:]) * np.diff(p)) / 3
        beside = slice(max(curve.best - 1, 0), curve.best + 1)
        gaps[beside] = np.fmax(gaps[beside], dips[beside])
        wide = np.diff(p) > self.finest * np.maximum(abs(p[:-1]), abs(p[1:]))
        # At a zero signal, LS is exact at τ = 0 and nowhere else, so that gap would never close.
        closable = (p[:-1] != 0) | (q[:-1] > 0) | (curve.least > 0)
        coarse = np.flatnonzero((gaps > step) & (np.minimum(q[:-1], q[1:]) <= ceiling) & wide & closable)
        return [_divided(p[i], p[i + 1], math.ceil(min(gaps[i] / step, _MOST_PIECES))) for i in coarse]


def _divided(start: float, end: float, pieces: int) -> Array:
    """The inner points: even on a logarithmic scale, unless an end is 0."""
    return (np.geomspace if start > 0 or end < 0 else np.linspace)(start, end, pieces + 1)[1:-1]
