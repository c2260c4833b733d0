"""One run, from targets to results and, if asked, a folder of files."""

import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from checks import catalogue
from checks.decision.check import Check
from checks.decision.sequential import pursue
from checks.execution import progress, runner
from checks.execution.settings import Scale, Settings, versions
from checks.execution.workers import Pool, in_new_process
from checks.report import artwork, counterexamples, draws, folder, page
from checks.results import Result, Results


def check(
    target: str | Path | Mapping[str, Any],
    *,
    scale: Scale = "quick",
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
) -> Result:
    """The result for one claim id, conjecture file, or dict shaped like such a file.

    A conjecture that names a `.py` file is checked in a new process, so that its code, and whatever that imports or
    reads, is taken as it is now. Its stored draws are reused only with `resume`.
    """
    settings = Settings(scale, seed, jobs, scheduler, resume)
    return in_new_process(_check, target, settings) if _may_name_code(target) else _check(target, settings)


def _may_name_code(target: str | Path | Mapping[str, Any]) -> bool:
    """Told from the text, since building the conjecture would already run the code."""
    text = repr(target)
    with suppress(OSError, ValueError):
        text = text if isinstance(target, Mapping) else Path(target).read_text("utf-8")
    return re.search(r"\.py:", text, re.IGNORECASE) is not None


def _check(target: str | Path | Mapping[str, Any], settings: Settings) -> Result:
    from checks import conjecture

    scale = settings.scale
    return decide(
        conjecture.build(target, scale) if isinstance(target, Mapping) else catalogue.one(str(target), scale), settings
    )


def decide(check: Check, settings: Settings) -> Result:
    """With one job, this runs users' code in this process, where no other claim has anything to lose by a crash."""
    (outcome,) = runner.run([pursue(check, settings.seed)], replace(_pool([check], settings), shielded=False))
    if outcome.failure:
        raise outcome.failure
    return replace(outcome.result, command=_command(check, settings))


def decide_all(checks: Sequence[Check], settings: Settings) -> list[Result]:
    """The results alone, with no report."""

    def job(check: Check) -> runner.Job[Result]:
        return (yield from pursue(check, settings.seed)).result

    return progress.run(list(map(job, checks)), _pool(checks, settings), job_label="claims")


def run(names: Sequence[str], settings: Settings, out: Path) -> Results:
    """Check the targets, and write the report with each claim's plot and draws."""
    with redirect_stdout(sys.stderr):  # users' code may print
        checks = catalogue.resolve(names, settings.scale)
        stems = folder.stems([check.claim.id for check in checks])
        folder.reserve(
            out, ["index.html", "results.json", *(f"{stem}.{kind}" for stem in stems for kind in ("pdf", "csv"))]
        )
        files: dict[str, folder.Content | None] = {}

        def job(check: Check, stem: str) -> runner.Job[tuple[Result, artwork.Artwork]]:
            outcome = yield from pursue(check, settings.seed)
            result = replace(outcome.result, command=_command(check, settings))
            files.update(counterexamples.saved(check, outcome, settings.seed, settings.scale, stem))
            if result.counterexample:
                result = replace(
                    result, replay=shlex.join(["gaugecheck", "replay", str(out / counterexamples.name(stem))])
                )
            art = yield from artwork.illustrate(result)
            files.update({f"{stem}.pdf": art.pdf, f"{stem}.csv": draws.csv(outcome)})
            return result, art

        jobs = list(map(job, checks, stems))
        done = progress.run(jobs, _pool(checks, settings), job_label="claims", task_label="batches")
    results = Results(1, settings.seed, settings.scale, versions(), [result for result, _ in done], list(names))
    report = page.render(results, [art for _, art in done], stems)
    folder.publish(out, files | {"results.json": results.json(), "index.html": report.encode()})
    return results


def _pool(checks: Sequence[Check], settings: Settings) -> Pool:
    files = {file for check in checks for experiment in check.experiments for file in experiment.files.seen}
    return replace(settings.pool, files=tuple(sorted(files)))


def _command(check: Check, settings: Settings) -> str:
    words = ["gaugecheck", "run", check.target, "--seed", str(settings.seed), "--scale", settings.scale]
    return shlex.join(words) if check.target else ""
