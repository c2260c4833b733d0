"""The advice as a page that needs nothing else, and as PDF, CSV and JSON."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from checks.advice.advice import HEADINGS, Advice
from checks.advice.text import as_json, settings_line
from checks.advice.tuning import Point, Tuning
from checks.execution.runner import Job
from checks.report import page
from checks.report.artwork import draw
from checks.results import Plot, Series

FILES = ("index.html", "advice.json", "advice.csv", "advice.pdf")
_AXES = {"ls": r"\tau - f(x_0)", "qp": r"\lambda", "bp": r"\sigma"}
_HEIGHT = 4  # times the least risk, up to which a curve is shown


def files(advice: Advice) -> Job[dict[str, bytes]]:
    panels = {name: _panel(name, tuning) for name, tuning in advice.programs.items()}
    overview = _overview(advice)
    artwork = yield from draw([*overview, *panels.values()], [])
    context = {"advice": advice, "headings": HEADINGS, "overview": overview, "panels": panels}
    html = page.template("advice.html", [artwork], settings=settings_line(advice.model), **context)
    contents = html.encode(errors="replace"), as_json(advice).encode(), _csv(advice).encode(), artwork.pdf or b""
    return dict(zip(FILES, contents, strict=True))


def _csv(advice: Advice) -> str:
    rows = [(name, *astuple(point)) for name, tuning in advice.programs.items() for point in tuning.curve]
    lines = (",".join("" if cell is None else str(cell) for cell in row) for row in rows)
    return "\n".join(["program,parameter,offset,risk,low,high", *lines, ""])


def _valley(tuning: Tuning) -> Sequence[Point]:
    """The points around the least risk, without the far reaches of a final plateau."""
    risks = np.array([point.risk for point in tuning.curve])
    changing = np.flatnonzero(~np.isclose(risks, risks[-1], rtol=1e-3, atol=0))
    end = min(changing.max(initial=0) + 4, max(len(risks) - 1, 1))  # the last point may stand for infinity
    low = np.flatnonzero(risks[:end] <= _HEIGHT * risks[:end].min())
    if len(low) < 6:  # too few to show a shape, as when x = 0 is best
        return tuning.curve[:end]
    return tuning.curve[low[0] : low[-1] + 1]


def _panel(name: str, tuning: Tuning) -> Plot:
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


def _overview(advice: Advice) -> list[Plot]:
    """The curves on one axis, where each parameter is in units of its best value. There is none if that is 0."""
    curves = []
    for name, tuning in advice.programs.items():
        best = tuning.best_parameter
        if not (points := [point for point in _valley(tuning) if best and point.parameter <= 4 * best]):
            return []
        curves.append(Series(name.upper(), [p.parameter / best for p in points], [p.risk for p in points]))
    return [Plot("sweep", r"\mathrm{parameter\ /\ its\ best\ value}", r"\mathrm{risk}", curves)]
