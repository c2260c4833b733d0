"""The answer of `advise`, and its table."""

from dataclasses import dataclass

from checks.advice import scalings
from checks.advice.problem import Problem
from checks.advice.recommendation import margins, percent, recommend
from checks.advice.search import Curves
from checks.advice.tuning import CONFIDENCE, SYMBOLS, Tuning, tune
from checks.execution.settings import Settings, versions
from checks.grid import number

HEADINGS = ("Program", "Best at", f"Risk [{CONFIDENCE:.0%}]", "Within twice the least", "Leeway")


@dataclass(frozen=True)
class Advice:
    """Risks are E‖x̂ − x₀‖²/η², and parameters are those of the matrix as given."""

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


def conclude(problem: Problem, curves: Curves, settings: Settings) -> Advice:
    model = problem.model
    programs = {
        program.removesuffix("_offset"): tune(program, curve, model.tau_star if program == "ls_offset" else 0.0)
        for program, curve in curves.items()
    }
    notes = [note for tuning in programs.values() for note in tuning.notes]
    if programs["ls"].tolerance[1] is None:
        notes.append(
            "Once τ is large enough to fit y as well as any x can, LS is scored by its minimiser of least gauge. "
            "If A has dependent columns there are others, and a solver that returns one can do far worse."
        )
    if all(tuning.tolerance[1] is None for name, tuning in programs.items() if name != "ls"):
        notes.append("No program halves the risk of the most regularised fit: the data say little about this signal.")
    alpha = scalings.as_given(model.signal_law.f, programs["qp"].best_parameter, model.m)
    draws = len(curves["qp"].losses)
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
        f"{SYMBOLS[name]} = {shown(tuning.best_offset)}",
        f"{number(tuning.risk)} [{number(low)}, {'∞' if high is None else number(high)}]",
        " to ".join(map(shown, tuning.tolerance_offsets)),
        f"{'−' * (under > 0)}{percent(under)}, +{percent(over)}".replace("∞%", "∞") if tuning.best_parameter else "",
    )
