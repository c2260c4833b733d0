"""The scalar search behind projections, multipliers and state evolution."""

import math
from collections.abc import Callable
from dataclasses import dataclass

_MAX_STEPS = 300


@dataclass
class RootFinder:
    """Follows the root t ≥ 0 of a function that is negative below it, as the function changes from call to call.

    A safeguarded secant method. It starts from the last root and slope, so that a small change costs two or three
    evaluations; scipy's bracketing methods need about ten.
    """

    t: float = 1.0
    slope: float = 0.0
    widest: float = 1e30  # the largest factor by which t moves in search of a bracket; up to 100, t = 0 is never tried

    def find(self, function: Callable[[float], float], tolerance: float = 1e-12) -> float:
        """The root to a relative tolerance; 0 if function(0) ≥ 0; NaN if the search fails.

        The result is always the last point evaluated.
        """
        low, high, stride = -1.0, math.inf, 2.0
        t, slope = self.t, self.slope
        last = before = math.nan
        moves = (math.inf, math.inf)
        for _ in range(_MAX_STEPS):
            value = float(function(t))
            if math.isnan(value) or t > 1e300:
                break
            low, high = (t, high) if value < 0 else (low, t)
            if high == 0:
                return 0.0
            measured = t != last and not math.isnan(last)
            if measured:
                slope = (value - before) / (t - last)
            guess = t - value / slope if 0 < slope < math.inf else math.nan
            # Only a slope measured nearby can vouch for a small step.
            settled = measured and abs(guess - t) <= tolerance * t and abs(t - last) <= 0.01 * t
            if value == 0 or settled or (high - low <= tolerance * t and low >= 0):
                if t > 0:
                    self.t, self.slope = t, slope
                return t
            if abs(guess - t) > moves[0] / 3:  # creeping, not converging
                guess = math.nan
            if high == math.inf:
                if not t < guess < stride * t:
                    guess, stride = (t if guess == t else stride * t), min(stride**2, self.widest)
            elif low <= 0:
                if not t > 0 or not high / stride < guess <= high:
                    guess = 0.0 if low < 0 and stride > 100 else high / stride
                    stride = min(stride**2, self.widest)
            elif not low <= guess <= high:
                guess = math.sqrt(low) * math.sqrt(high)
            if abs(guess - t) < tolerance * t / 2:
                guess = t - math.copysign(tolerance * t / 2, value)
            last, before, moves, t = t, value, (moves[1], abs(guess - t)), guess
        return math.nan
