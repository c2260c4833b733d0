"""The plots of the risk curves."""

from collections.abc import Mapping, Sequence

import numpy as np

from checks.advice.tuning import RiskPoint, Tuning
from checks.results import Plot, Series

_AXES = {"ls": r"\tau - f(x_0)", "qp": r"\lambda", "bp": r"\sigma"}
_HEIGHT = 4  # times the least risk, up to which a curve is shown


def _valley(tuning: Tuning) -> Sequence[RiskPoint]:
    """The points around the least risk, without the far reaches of a final plateau."""
    risks = np.array([point.risk for point in tuning.curve])
    changing = np.flatnonzero(~np.isclose(risks, risks[-1], rtol=1e-3, atol=0))
    end = min(changing.max(initial=0) + 4, max(len(risks) - 1, 1))  # the last point may stand for infinity
    low = np.flatnonzero(risks[:end] <= _HEIGHT * risks[:end].min())
    if len(low) < 6:  # too few to show a shape, as when x = 0 is best
        return tuning.curve[:end]
    return tuning.curve[low[0] : low[-1] + 1]


def panel(name: str, tuning: Tuning) -> Plot:
    points = _valley(tuning)
    curve = Series(
        "",
        [point.offset for point in points],
        [point.risk for point in points],
        [point.low for point in points],
        [point.high for point in points],
        [2 * tuning.risk for _ in points],
    )
    return Plot("sweep", _AXES[name], rf"\mathrm{{risk\ of\ {name.upper()}}}", [curve], r"\mathrm{twice\ the\ least}")


def overview(programs: Mapping[str, Tuning]) -> list[Plot]:
    """The curves on one axis, where each parameter is in units of its best value. There is none if that is 0."""
    curves = []
    for name, tuning in programs.items():
        best = tuning.best_parameter
        if not (points := [point for point in _valley(tuning) if best and point.parameter <= 4 * best]):
            return []
        curves.append(Series(name.upper(), [p.parameter / best for p in points], [p.risk for p in points]))
    return [Plot("sweep", r"\mathrm{parameter\ /\ its\ best\ value}", r"\mathrm{risk}", curves)]
