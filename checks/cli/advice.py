"""Commands about a user's own problem."""

import sys
from contextlib import redirect_stdout
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated

from typer import Option

from checks.cli.options import Jobs, Json, Out, Resume, Scale, Scheduler, Seed, Size
from gaugecheck.errors import InputError
from gaugecheck.escapes import printable

Entries = Annotated[str | None, Option("--N", help="Entries of the signal, such as 4000 or 1e6.", metavar="COUNT")]
Rows = Annotated[str | None, Option("--m", help="Measurements: the rows of A.", metavar="COUNT")]
Parts = Annotated[str | None, Option("--s", help="Non-zeros, active groups, rank or jumps.", metavar="COUNT")]
Eta = Annotated[float, Option(help="The noise level: y = A·x0 + eta·z, with z of variance 1.")]
Amplitude = Annotated[float, Option(help="The size of the signal's parts, or a factor on --signal.")]
Gauge = Annotated[str, Option(help="Such as l1, 'group(size=4)', nuclear or file.py:MyGauge.")]
Signal = Annotated[str | None, Option(help="An example signal, in place of --s.", metavar="FILE")]
Noise = Annotated[str, Option(help="gaussian, rademacher, uniform or 'student(df=5)'.")]


def predict(
    N: Entries = None,
    m: Rows = None,
    s: Parts = None,
    eta: Eta = 1.0,
    amplitude: Amplitude = 1.0,
    gauge: Gauge = "l1",
    signal: Signal = None,
    matrix: Annotated[str, Option(help="gaussian, rademacher, uniform or sparse.")] = "gaussian",
    noise: Noise = "gaussian",
    target_risk: Annotated[float | None, Option(help="Also give the measurements needed for this risk.")] = None,
    json: Json = False,
) -> None:
    """Predict the risk and the tuned parameters, without solving."""
    from checks.advice import prediction, text

    entries, rows, parts = _count("N", N), _count("m", m), _count("s", s, least=0)
    if rows is None:
        raise InputError("give --m, the number of measurements")
    with redirect_stdout(sys.stderr):  # users' code may print
        found = prediction.predict(
            entries, rows, parts, eta=eta, amplitude=amplitude,
            gauge=gauge, signal=signal, matrix=matrix, noise=noise, target_risk=target_risk,
        )  # fmt: skip
    if json:
        print(text.as_json(found))
    else:
        text.show_prediction(found)


def advise(
    N: Entries = None,
    m: Rows = None,
    s: Parts = None,
    eta: Eta = 1.0,
    amplitude: Amplitude = 1.0,
    gauge: Gauge = "l1",
    signal: Signal = None,
    matrix: Annotated[str, Option(help="A file, used as it is, or a law such as gaussian or dct.")] = "gaussian",
    noise: Noise = "gaussian",
    draws: Annotated[int | None, Option(help="[default: 16 to 400, by the problem's size]")] = None,
    scale: Scale = Size.QUICK,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    out: Out = None,
    json: Json = False,
) -> None:
    """Recommend a program and its parameter, by simulation."""
    sizes = _count("N", N), _count("m", m), _count("s", s, least=0)
    from checks.advice import advice, advisor, problem, text
    from checks.execution.settings import Settings

    settings, out = Settings(scale.value, seed, jobs, scheduler, resume), out or Path("reports", "advice")
    with redirect_stdout(sys.stderr):  # users' code may print
        posed = problem.pose(
            *sizes, eta=eta, amplitude=amplitude, gauge=gauge, matrix=matrix, signal=signal, noise=noise
        )
        found = advisor.advise(posed, settings, out, draws)
    if json:
        print(text.as_json(found))
    else:
        text.show_advice(found, advice.HEADINGS)
    print(printable(f"Report: {out / 'index.html'}"), file=sys.stderr)


def _count(name: str, given: str | None, least: int = 1) -> int | None:
    if given is None:
        return None
    try:
        if least <= (value := Decimal(given)) <= 10**18 and value == int(value):
            return int(value)
    except InvalidOperation:
        pass
    raise InputError(f"--{name} must be a whole number from {least} to 1e18, not {given!r}")
