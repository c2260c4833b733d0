"""The report: one HTML file that needs nothing else."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from checks.grid import number
from checks.report.artwork import Artwork, plot_key
from checks.report.inline import Sheet
from checks.results import Plot, Result, Results, Span, Verdict
from gaugecheck.escapes import printable

_SHARED = Markup("<!-- shared -->")  # users' text is escaped, so it cannot hold this


def environment(*packages: str) -> Environment:
    """The templates of these packages and of the report, which escape whatever they are given."""
    loader = ChoiceLoader([PackageLoader(package) for package in (*packages, "checks.report")])
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def template(name: str, artwork: Sequence[Artwork], **context: Any) -> str:
    """A page, in which `latex | math` typesets and `plot | drawn` draws."""
    formulas = {latex: svg for art in artwork for latex, svg in art.formulas.items()}
    plots = {key: svg for art in artwork for key, svg in art.plots.items()}
    sheet = Sheet()

    def math(latex: str) -> Markup:
        if not formulas.get(latex):
            return Markup("<code>{}</code>").format(latex)
        return Markup('<span class="math" role="img" title="{}">{}</span>').format(latex, sheet.add(formulas[latex]))

    def drawn(plot: Plot) -> Markup:
        picture = sheet.add(plots.get(plot_key(plot), "The plot could not be drawn."))
        return Markup('<div class="plot" role="img" aria-label="{} against {}">{}</div>').format(
            plot.y_label, plot.x_label, picture
        )

    pages = environment()
    pages.filters |= {
        "math": math,
        "drawn": drawn,
        "number": number,
        "interval": _interval,
        "values": _values,
    }
    page = pages.get_template(name).render(shared=_SHARED, **context)
    return printable(page.replace(_SHARED, sheet.shared(), 1))


def render(results: Results, artwork: Sequence[Artwork], stems: Sequence[str]) -> str:
    groups: dict[str, dict[str, list[tuple[str, Result]]]] = {}
    for stem, claim in zip(stems, results.claims, strict=True):
        groups.setdefault(claim.paper or "Conjectures", {}).setdefault(claim.section, []).append((stem, claim))
    tally = Counter(claim.verdict for claim in results.claims)
    counts = {verdict: tally[verdict] for verdict in Verdict if tally[verdict]}
    return template("report.html", artwork, results=results, groups=groups, counts=counts)


def _interval(value: Span) -> str:
    low, high = "-∞" if value.low is None else number(value.low), "∞" if value.high is None else number(value.high)
    if value.estimate is None:
        return f"{low} to {high}"
    if abs(value.estimate) < 1e-9:
        return "0" if max(abs(value.low or 0), abs(value.high or 0)) < 1e-6 else f"0 [{low}, {high}]"
    return low if low == high else f"{number(value.estimate)} [{low}, {high}]"


def _values(values: Sequence[Any]) -> str:
    if len(values) <= 6 or isinstance(values[0], str):
        return ", ".join(number(value, 4) for value in values)
    return f"{number(min(values))} to {number(max(values))} ({len(values)} values)"
