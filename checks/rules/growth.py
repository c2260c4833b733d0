"""Does a positive quantity stay bounded along a sweep, or grow?

Everything is a slope of y = log(quantity) on u = log(1 + log x), so a slope q means growth like (log x)^q, and a power
of x has a slope that keeps rising. The line between bounded and growing is drawn at √(log x).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numerics.problem import Array

SHORT = 1000  # a sweep over a smaller factor resolves only powers
SHORT_HALF = 10  # and so does one whose upper half is crowded into a smaller factor


@dataclass(frozen=True)
class Sweep:
    """`log_x` is increasing and not negative. `y` has a row for the estimates and then one for each replicate."""

    log_x: Array
    y: Array

    def __neg__(self) -> "Sweep":
        return Sweep(self.log_x, -self.y)

    def times(self, power: float = 0, logs: float = 0) -> "Sweep":
        """The quantity multiplied by x^power·(1 + log x)^logs."""
        return Sweep(self.log_x, self.y + power * self.log_x + logs * self._u)

    @property
    def variable(self) -> "Sweep":
        """x itself."""
        return Sweep(self.log_x, self.log_x[None])

    @property
    def known(self) -> bool:
        return bool(np.isfinite(self.y).all())

    @property
    def short(self) -> bool:
        spans = np.ptp(self.log_x), np.ptp(self.log_x[self._windows[1]])
        return bool((spans < np.log([SHORT, SHORT_HALF]) - 1e-9).any())

    @cached_property
    def _u(self) -> Array:
        return np.log1p(self.log_x)

    @cached_property
    def _windows(self) -> tuple[slice, slice, slice, slice]:
        """The lower half, the upper half, and the upper half's two parts."""
        half, quarter = len(self.log_x) // 2 + 1, len(self.log_x) // 4 + 1
        return slice(half), slice(-half, None), slice(-half, 1 - quarter), slice(-quarter, None)

    @cached_property
    def _slopes(self) -> list[Array]:
        return [_slope(self._u[window], self.y[:, window]) for window in self._windows]

    @property
    def log_power(self) -> Array:
        """The slope q over the upper half."""
        return self._slopes[1]

    @property
    def power(self) -> Array:
        """The slope on log x over the upper half."""
        return _slope(self.log_x[self._windows[1]], self.y[:, self._windows[1]])

    @cached_property
    def _ahead(self) -> Array:
        """The slope that the upper half's curvature leads to, a third of the sweep beyond its end."""
        top = self._windows[1]
        _, linear, square = np.polynomial.polynomial.polyfit(self._u[top] - self._u[-1], self.y[:, top].T, 2)
        return linear + 2 * square * (np.log1p(self.log_x[-1] + np.ptp(self.log_x) / 3) - self._u[-1])

    @cached_property
    def _fade(self) -> Array:
        """The last slope less the one before it, which is first raised nearly as a power of x would raise it."""
        before, last = (_slope(self._u[window], self.log_x[window]) for window in self._windows[2:])
        return self._slopes[3] - min(1.15, 0.9 * float(last / before)) * self._slopes[2]

    def bounded(self, limit: float = 0.5) -> bool:
        if not self._level(limit) or self._may_turn_up(limit):
            return False
        return not self.short or lower(self.log_power, 3) > -0.5 or (-self).grows()

    def grows(self) -> bool:
        return self._rising() and not self._may_level_off()

    def grows_as_a_power(self) -> bool:
        """Faster than log² x, and on a slope that is still rising, as no power of the logarithm's is."""
        return self.times(logs=-2).grows() and lower(self._slopes[1] - self._slopes[0], 3) > 1e-9

    def at_most_logarithmic(self) -> bool:
        """Below log x by the resolution, on a slope that does not rise as that of even a small power would."""
        if self.short or (self.creeps() and self.keeps_pace(self.variable)):
            return False
        return self.times(logs=-1).bounded() and upper(self._slopes[1] - self._slopes[0], 2) < 0.2

    def creeps(self, least: float = 0.05) -> bool:
        """Whether it surely rises, however slowly, on a slope that is not seen to fade as it would near a limit."""
        if not self.known:
            return False
        bottom, top, _, last = self._slopes
        return lower(top, 3) > least and upper(top - 0.7 * bottom, 2) > 0 and upper(last - 0.7 * top, 2) > 0

    def diverges(self) -> bool:
        """It grows, and does not fall back by half anywhere on the upper half, as a zigzag would."""
        return self.grows() and all(upper(step, 3) > -np.log(2) for step in np.diff(self.y[:, self._windows[1]]).T)

    def levels_off(self) -> bool:
        """Bounded by a wide margin, which spares log log x, and not creeping up as 100 + log x does."""
        return self.bounded(limit=0.25) and not self.creeps()

    def keeps_pace(self, other: "Sweep") -> bool:
        """Whether it is as high a power of another, which rises, on the upper half as on the lower."""
        with np.errstate(all="ignore"):
            bottom, top = (_slope(other.y[0, window], self.y[:, window]) for window in self._windows[:2])
            return lower(top - 0.9 * bottom, 2) > 0

    def bends(self) -> bool:
        """Whether the slope visibly changes in the upper half, toward the other verdict."""
        if not self.known:
            return False
        if self.log_power[0] > 0.5:
            return upper(self._fade, 2) < 0 and (self._may_level_off() or not self._rising())
        return lower(self._slopes[3] - self._slopes[2], 2) > 0 and self._may_turn_up(0.5)

    def _level(self, limit: float) -> bool:
        return self.known and upper(self.log_power, 3) < limit and lower(self._slopes[3], 1) < limit

    def _may_turn_up(self, limit: float) -> bool:
        change = self._fade if self._slopes[2][0] < 0 else self._slopes[3] - self._slopes[2]
        return upper(change, 1.5) > 1 or upper(self._ahead, 0.5) > limit + 0.25

    def _rising(self) -> bool:
        if not self.known:
            return False
        bottom, top, _, last = self._slopes
        least = 0.2 * (1 + self.log_x[self._windows[1]].mean()) if self.short else 0.5
        return lower(top, 3) > max(least, 0.5) and lower(top - 0.7 * bottom, 2) > 0 and upper(last, 1) > 0.7 * top[0]

    def _may_level_off(self) -> bool:
        return lower(self._fade, 1.5) < -1 or lower(self._ahead, 0.5) < 0.6


def _slope(x: Array, y: Array) -> Array:
    centred = x - x.mean()
    return y @ centred / (centred @ centred)


def error(rows: Array) -> float:
    """The standard error of the first row, from the others."""
    return float(rows[1:].std()) if len(rows) > 1 else 0.0


def lower(rows: Array, errors: float) -> float:
    return float(rows[0]) - errors * error(rows)


def upper(rows: Array, errors: float) -> float:
    return float(rows[0]) + errors * error(rows)
