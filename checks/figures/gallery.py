"""From names to a folder of pictures, data and assertions."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from fnmatch import fnmatchcase
from math import isnan
from pathlib import Path
from typing import Any

import matplotlib as mpl

from checks.execution import progress, runner
from checks.execution.settings import Settings, versions
from checks.figures import berk, stojnic
from checks.figures.frame import Entry, Made
from checks.figures.layout import STYLE
from checks.report import folder
from checks.report.page import environment
from checks.report.plots import style
from gaugecheck.errors import unknown

ENTRIES: dict[str, Entry] = {entry.name: entry for entry in [*berk.FIGURES, *stojnic.FIGURES]}
DPI = 200


def select(names: Sequence[str]) -> list[Entry]:
    """The entries that match the names or globs, each once. No name means all."""
    chosen: list[str] = []
    for pattern in names or ["*"]:
        if not (matches := [name for name in ENTRIES if fnmatchcase(name, pattern)]):
            raise unknown("figure", pattern, ENTRIES)
        chosen += matches
    return [ENTRIES[name] for name in dict.fromkeys(chosen)]


def run(names: Sequence[str], settings: Settings, out: Path) -> dict[str, Any]:
    """Write the figures into the folder, and return the contents of its figures.json."""
    entries = select(names)
    folder.reserve(out, ["index.html", "figures.json", *(name for entry in entries for name in _file_names(entry))])
    files: dict[str, bytes] = {}

    def job(entry: Entry) -> runner.Job[dict[str, Any]]:
        made = yield from entry.make(settings.scale, settings.seed)
        contents = [*_pictures(made), _csv(made.rows), *([made.latex.encode()] if made.latex else [])]
        files.update(zip(_file_names(entry), contents, strict=True))
        return {
            "name": entry.name,
            "title": entry.title,
            "note": entry.note,
            "files": _file_names(entry),
            "settings": list(made.settings),
            "assertions": [asdict(assertion) for assertion in made.assertions],
        }

    figures = progress.run(list(map(job, entries)), settings.pool, job_label="figures", task_label="simulations")
    record = {"format": 1, "seed": settings.seed, "scale": settings.scale, "versions": versions(), "figures": figures}
    folder.publish(out, files | {"figures.json": as_json(record).encode(), "index.html": _page(record).encode()})
    return record


def as_json(record: Mapping[str, Any]) -> str:
    return json.dumps(record, indent=1, allow_nan=False)


def _file_names(entry: Entry) -> list[str]:
    return [f"{entry.name}.{kind}" for kind in ["pdf", "png", "csv", *["tex"] * isinstance(entry, stojnic.Table)]]


def _pictures(made: Made) -> list[bytes]:
    with style(), mpl.rc_context(STYLE):
        figure = made.draw()
        figure.savefig(png := io.BytesIO(), format="png", dpi=DPI)
        figure.set_layout_engine("none")  # it is laid out already
        figure.savefig(pdf := io.BytesIO(), format="pdf", dpi=DPI, metadata={"CreationDate": None})
    return [pdf.getvalue(), png.getvalue()]


def _csv(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """What is unknown, or does not apply, is left empty."""
    writer = csv.DictWriter(text := io.StringIO(), list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows({k: v for k, v in row.items() if not (isinstance(v, float) and isnan(v))} for row in rows)
    return text.getvalue().encode()


def _page(record: Mapping[str, Any]) -> str:
    return environment("checks.figures").get_template("figures.html").render(record)
