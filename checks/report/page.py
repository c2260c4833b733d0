"""Pages, each one HTML file that needs nothing else, and the parts of them that a notebook shows."""

import re
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from checks.grid import number
from checks.report.artwork import Artwork, plot_key
from checks.report.inline import SharedGlyphs
from checks.results import Plot, Span
from gaugecheck.escapes import printable

_SHARED = Markup("<!-- shared -->")  # users' text is escaped, so it cannot hold this


def render(name: str, artwork: Sequence[Artwork] = (), *, notebook: bool = False, **context: Any) -> str:
    """A template, which escapes whatever it is given, and in which `latex | math` typesets and `plot | drawn` draws."""
    formulas = {latex: svg for art in artwork for latex, svg in art.formulas.items()}
    plots = {key: svg for art in artwork for key, svg in art.plots.items()}
    glyphs = SharedGlyphs(f"_{uuid4().hex[:8]}") if notebook else SharedGlyphs()

    def math(latex: str) -> Markup:
        if not formulas.get(latex):
            return Markup("<code>{}</code>").format(latex)
        return Markup('<span class="math" role="img" title="{}">{}</span>').format(latex, glyphs.add(formulas[latex]))

    def drawn(plot: Plot) -> Markup:
        picture = glyphs.add(plots.get(plot_key(plot), "The plot could not be drawn."))
        return Markup('<div class="plot" role="img" aria-label="{} against {}">{}</div>').format(
            plot.y_label, plot.x_label, picture
        )

    loader = PackageLoader("checks.report")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters.update(math=math, drawn=drawn, number=number, interval=_interval, values=_values, scoped=_scoped)
    page = pages.get_template(name).render(shared=_SHARED, notebook=notebook, **context)
    return printable(page.replace(_SHARED, glyphs.shared(), 1))


def _scoped(css: str) -> Markup:
    """The rules, one to a line, confined to our own element. That element stands for the page's body."""
    css = re.sub(r"(?m)^ *([^@\s].*?) {", lambda rule: f".gaugecheck {rule[1].replace(', ', ', .gaugecheck ')} {{", css)
    return Markup(css.replace(".gaugecheck body", ".gaugecheck"))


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
