"""One run of `advise`, from a problem to a folder of files."""

from dataclasses import replace
from pathlib import Path

from checks.advice import report
from checks.advice.advice import Advice, conclude
from checks.advice.problem import Problem
from checks.advice.search import trace
from checks.execution import progress, runner
from checks.execution.settings import Settings
from checks.report import folder
from gaugecheck.errors import InputError

FEWEST_DRAWS, MOST_DRAWS = 4, 100_000


def advise(problem: Problem, settings: Settings, out: Path, draws: int | None = None) -> Advice:
    """Trace the three risk curves, and write the report with its plots and numbers."""
    if draws is not None and not FEWEST_DRAWS <= draws <= MOST_DRAWS:
        raise InputError(f"--draws must be from {FEWEST_DRAWS} to {MOST_DRAWS}, not {draws}")
    folder.reserve(out, report.FILES)

    def job() -> runner.Job[tuple[Advice, dict[str, bytes]]]:
        curves = yield from trace(problem, settings.seed, settings.scale, draws)
        advice = conclude(problem, curves, settings)
        return advice, (yield from report.files(advice))

    pool = replace(settings.pool, files=tuple(problem.files.seen))
    ((advice, files),) = progress.run([job()], pool, task_label="batches")
    problem.files.require_unchanged()
    folder.publish(out, files)
    return advice
