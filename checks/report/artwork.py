"""A result's plots and typeset formulas. They are slow to make, so they are tasks like draws, and stored like them."""

import io
import json
import re
import sys
import warnings
from dataclasses import dataclass, field
from hashlib import sha256

import numpy as np

from checks.execution.fingerprint import sources
from checks.execution.runner import Job
from checks.execution.store import Arrays
from checks.results import Control, Finding, Plot, Result, Term
from gaugecheck.escapes import printable


@dataclass(frozen=True)
class Artwork:
    pdf: bytes | None = None
    plots: dict[str, str] = field(default_factory=dict)  # SVG by `plot_key`
    formulas: dict[str, str] = field(default_factory=dict)  # SVG by LaTeX


def plot_key(plot: Plot) -> str:
    return sha256(repr(plot).encode()).hexdigest()


@dataclass(frozen=True)
class Drawing:
    plots: list[Plot]
    formulas: list[str]
    storable = True

    @property
    def key(self) -> str:
        code = sources("checks/report/plots.py", "checks/report/artwork.py", libraries=("matplotlib", "ziamath"))
        return sha256(f"{code}{self}".encode()).hexdigest()

    def __call__(self) -> Arrays:
        import matplotlib
        from matplotlib.backends.backend_pdf import PdfPages

        from checks.report.plots import figure, style

        pictures = {}
        with (
            style(),
            warnings.catch_warnings(),
            PdfPages(pdf := io.BytesIO(), metadata={"CreationDate": None}) as pages,
        ):
            warnings.filterwarnings("ignore", "Glyph|Data has no positive")
            matplotlib.rcParams["pdf.fonttype"] = 3  # embedding TrueType would take a third of the time
            for plot in self.plots:
                sheet = figure([plot])
                sheet.savefig(
                    svg := io.StringIO(), format="svg", metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"])
                )
                sheet.set_layout_engine(None)  # it is laid out already
                pages.savefig(sheet)
                pictures[plot_key(plot)] = _compact(svg.getvalue())
        drawn = json.dumps([pictures, {latex: typeset(latex) for latex in self.formulas}]).encode()
        return {"pdf": np.frombuffer(pdf.getvalue(), np.uint8), "svg": np.frombuffer(drawn, np.uint8)}


def draw(plots: list[Plot], formulas: list[str]) -> Job[Artwork]:
    (arrays,) = yield [Drawing(plots, formulas)]
    return Artwork(arrays["pdf"].tobytes() if plots else None, *json.loads(arrays["svg"].tobytes()))


def illustrate(result: Result) -> Job[Artwork]:
    plots = result.plots + [control.plot for control in result.controls if control.plot]
    terms: list[Term | Control | Finding] = [*result.given, *result.symbols, *result.controls, *result.findings]
    formulas = list(dict.fromkeys(filter(None, [*result.latex, *(term.latex for term in terms)])))
    try:
        return (yield from draw(plots, formulas))
    except Exception as error:  # no picture is worth the verdicts of a whole run
        print(printable(f"{result.id} could not be illustrated: {type(error).__name__}: {error}"), file=sys.stderr)
        return Artwork()


def typeset(latex: str) -> str:
    """Inline SVG in the colour of the text around it, or nothing if the formula cannot be set."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        import ziamath

    ziamath.config.precision = 2
    try:
        formula = ziamath.Latex(latex, size=17, color="currentColor")
        svg = formula.svg()
    except Exception:  # the converter has no error class of its own
        return ""
    top, height = (float(re.findall(r'viewBox="(.*?)"', svg)[0].split()[index]) for index in (1, 3))
    return svg.replace("<svg ", f'<svg aria-hidden="true" style="vertical-align:{-(top + height):.1f}px" ', 1)


def _compact(svg: str) -> str:
    svg = re.sub(
        r"<!--.*?-->|<\?xml.*?>|<!DOCTYPE.*?>| id=\"(?:line2d|text|[xy]tick|patch)_\d+\"", "", svg, flags=re.DOTALL
    )
    return re.sub(r"\s+", " ", re.sub(r"(\d{2}\.\d{2})\d+", r"\1", svg)).replace("> <", "><").strip()
