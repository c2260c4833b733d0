"""The command that draws the papers' figures and tables."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from checks.cli.options import Jobs, Json, Out, Scale, Scheduler, Seed, Size
from gaugecheck.escapes import printable

Names = Annotated[list[str] | None, Argument(help="Names or globs, such as berk-4 or 'stojnic-*'.  [default: all]")]


def figures(
    names: Names = None,
    scale: Scale = Size.QUICK,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Out = None,
    json: Json = False,
) -> None:
    """Draw the papers' figures and tables, and check what the papers say of them."""
    from checks.execution.settings import Settings
    from checks.figures import gallery
    from checks.report.formats import as_json

    out = out or Path("reports") / "figures"
    record = gallery.run(names or [], Settings(scale.value, seed, jobs, scheduler), out)
    if json:
        print(as_json(record, indent=1).decode())
    else:
        for figure in record["figures"]:
            failed, count = [one for one in figure["assertions"] if not one["holds"]], len(figure["assertions"])
            tally = f"{count - len(failed)} of {count} hold" if count else ""
            print(f"{figure['name']:17}{tally:15}{figure['title']}")
            for assertion in failed:
                print(f"{'':17}fails: {assertion['statement']} {assertion['evidence']}")
    print(printable(f"Figures: {out / 'index.html'}"), file=sys.stderr)
