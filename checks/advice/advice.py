"""The answer of `advise`: its table, its page and its files."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from checks.advice import pictures, scalings
from checks.advice.given import settings_line
from checks.advice.problem import Scenario
from checks.advice.recommendation import margins, percent, recommend
from checks.advice.tuning import CONFIDENCE, Tuning, tune
from checks.execution.settings import Settings, versions
from checks.grid import number
from checks.report import artwork, page
from checks.report.folder import Files, Report
from checks.report.formats import as_csv, as_frame, as_json
from gaugecheck.escapes import printable
from numerics.formulations import PROGRAMS, QP, Program
from numerics.tuning.search import GridSearch

if TYPE_CHECKING:
    from pandas import DataFrame

HEADINGS = ("Program", "Best at", f"Risk [{CONFIDENCE:.0%}]", "Within twice the least", "Leeway")
FILES = ("index.html", "advice.pdf", "advice.json", "advice.csv")


@dataclass(frozen=True, repr=False)
class Advice(Report):
    """The `recommended` program and the `reason`, and under `programs` the best parameter and risk of each.

    Risks are E‖x̂ − x₀‖²/η², and parameters are those of the matrix as given. `report(folder)` writes its page.

    >>> import gaugecheck as gc
    >>> sorted(gc.advise(N=20, m=15, s=1, eta=0.01, draws=4, jobs=1).programs)
    ['bp', 'ls', 'qp']
    """

    format: int
    seed: int
    scale: str
    versions: dict[str, str]
    model: dict[str, float | str | None]
    draws: int
    recommended: str
    reason: str
    sklearn_alpha: float | None  # QP's best λ; also glmnet's, with standardize = FALSE
    notes: list[str]
    programs: dict[str, Tuning]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The table under `HEADINGS`."""
        return [_row(name, tuning) for name, tuning in self.programs.items()]

    @property
    def remarks(self) -> list[str]:
        """What to read beside that table."""
        lines = [
            f"Risk is E‖x̂ − x₀‖²/η² for y = Ax₀ + ηz, from {self.draws} draws that all programs share. "
            f"f(x₀) = {self.programs['ls'].origin:.12g}."
        ]
        if self.sklearn_alpha is not None:
            lines.append(
                f"QP's best λ is alpha = {self.sklearn_alpha:.4g} in scikit-learn, and lambda in glmnet with "
                "standardize=FALSE; both without an intercept."
            )
        return lines

    def frame(self) -> "DataFrame":
        """The risk curves as a pandas DataFrame, with the columns of advice.csv."""
        return as_frame(self._curves(), ["program"], ["parameter", "offset", "risk", "low", "high"])

    def files(self, folder: Path) -> Files:
        html, pdf = self._page(notebook=False)
        return dict(zip(FILES, [html.encode(), pdf, as_json(self), as_csv(self._curves())], strict=True))

    def _curves(self) -> list[dict[str, Any]]:
        return [{"program": name} | vars(point) for name, tuning in self.programs.items() for point in tuning.curve]

    def _page(self, notebook: bool) -> tuple[str, bytes | None]:
        """With its plots as a PDF."""
        panels = {name: pictures.panel(name, tuning) for name, tuning in self.programs.items()}
        overview = pictures.overview(self.programs)
        drawn = artwork.draw({"The advice": artwork.Drawing([*overview, *panels.values()], [])})
        context: Any = {
            "headings": HEADINGS,
            "settings": settings_line(self.model),
            "overview": overview,
            "panels": panels,
        }
        return page.render("advice.html", drawn, notebook=notebook, advice=self, **context), drawn[0].pdf

    def __repr__(self) -> str:
        lines = (
            f"  {name}: risk {risk} at {best}; within twice that from {ends}" for name, best, risk, ends, _ in self.rows
        )
        return printable("\n".join([f"Use {self.recommended.upper()} ({settings_line(self.model)})", *lines]))

    def _repr_html_(self) -> str:
        return self._page(notebook=True)[0]


def conclude(problem: Scenario, searches: dict[Program, GridSearch], settings: Settings) -> Advice:
    model = problem.model
    programs = {each.name: tune(each, search, each.origin(model.tau_star)) for each, search in searches.items()}
    notes = [note for tuning in programs.values() for note in tuning.notes]
    if programs["ls"].tolerance[1] is None:
        notes.append(
            "Once τ is large enough to fit y as well as any x can, LS is scored by its minimiser of least gauge. "
            "If A has dependent columns there are others, and a solver that returns one can do far worse."
        )
    if all(tuning.tolerance[1] is None for name, tuning in programs.items() if name != "ls"):
        notes.append("No program halves the risk of the most regularised fit: the data say little about this signal.")
    alpha = scalings.as_given(model.signal_law.f, programs["qp"].best_parameter, model.m)
    draws = len(searches[QP].curve.losses)
    return Advice(
        1, settings.seed, settings.scale, versions(), problem.given, draws, *recommend(programs), alpha, notes, programs
    )


def _row(name: str, tuning: Tuning) -> tuple[str, ...]:
    def shown(offset: float | None) -> str:
        if offset is None:
            return "∞"
        if abs(offset) >= tuning.origin / 2:
            return number(tuning.origin + offset, 4)
        return "f(x₀)" + (f"{'+' if offset > 0 else '−'}{number(abs(offset))}" if offset else "")

    low, high = tuning.risk_interval
    under, over = margins(tuning) if tuning.best_parameter else (0, 0)
    return (
        name.upper(),
        f"{PROGRAMS[name].symbol} = {shown(tuning.best_offset)}",
        f"{number(tuning.risk)} [{number(low)}, {'∞' if high is None else number(high)}]",
        " to ".join(map(shown, tuning.tolerance_offsets)),
        f"{'−' * (under > 0)}{percent(under)}, +{percent(over)}".replace("∞%", "∞") if tuning.best_parameter else "",
    )
