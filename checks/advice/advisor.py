"""One run of `advise`, from its arguments to the advice."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from checks.advice.advice import FILES, Advice, conclude
from checks.advice.problem import pose
from checks.advice.search import trace
from checks.arguments import settings_of, whole
from checks.execution import progress
from checks.execution.settings import Scale
from checks.report.folder import reserve
from gaugecheck.shadowing import require_own_packages

FEWEST_DRAWS, MOST_DRAWS = 4, 100_000


def advise(
    N: float | str | None = None,
    m: float | str | None = None,
    s: float | str | None = None,
    *,
    eta: float = 1.0,
    amplitude: float = 1.0,
    gauge: Any = "l1",
    signal: Any = None,
    matrix: Any = "gaussian",
    noise: Any = "gaussian",
    draws: int | None = None,
    scale: Scale = "quick",
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
    out: str | Path | None = None,
) -> Advice:
    """Simulate y = A·x₀ + η·z, and return `Advice` on which of LS, QP and BP to use, and at which parameter.

    The problem is given as to `predict`, except that `matrix` may be your own, which then gives N and m. `draws` is
    by default 16 to 400, by the problem's size. The parameters from `scale` on are those of `run`.

    >>> advise(N=60, m=40, s=2, eta=0.01, draws=8, jobs=1).recommended
    'qp'
    """
    settings = settings_of(scale, seed, jobs, scheduler, resume)
    draws = None if draws is None else whole("draws", draws, FEWEST_DRAWS, MOST_DRAWS)
    posed = pose(N, m, s, eta=eta, amplitude=amplitude, gauge=gauge, matrix=matrix, signal=signal, noise=noise)
    require_own_packages()  # as the workers will find them
    if out is not None:
        reserve(Path(out), FILES)
    pool = replace(settings.pool, files=tuple(posed.files.seen))
    (searches,) = progress.run([trace(posed, settings.seed, scale, draws)], pool, task_label="batches")
    advice = conclude(posed, searches, settings)
    if out is not None:
        advice.report(out)
    return advice
