"""From names to a folder of pictures, data and assertions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from checks.execution import progress, runner
from checks.execution.settings import Settings, versions
from checks.figures import berk, stojnic
from checks.figures.frame import Entry
from checks.report import page, plots
from checks.report.folder import Files, Report, reserve
from checks.report.formats import as_csv, as_json
from gaugecheck.errors import unknown

ENTRIES: dict[str, Entry] = {entry.name: entry for entry in [*berk.FIGURES, *stojnic.FIGURES]}


@dataclass(frozen=True)
class Gallery(Report):
    record: dict[str, Any]  # figures.json
    contents: dict[str, bytes]  # the figures' own files

    def files(self, folder: Path) -> Files:
        html = page.render("figures.html", **self.record)
        return self.contents | {"figures.json": as_json(self.record, indent=1), "index.html": html.encode()}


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
    reserve(out, ["index.html", "figures.json", *(name for entry in entries for name in _file_names(entry))])
    files: dict[str, bytes] = {}

    def job(entry: Entry) -> runner.Job[dict[str, Any]]:
        made = yield from entry.make(settings.scale, settings.seed)
        with plots.style(journal=True):  # now, while the workers simulate for other figures
            contents = {"png": plots.image(figure := made.draw(), "png"), "pdf": plots.pdf([figure])}
        contents |= {"csv": as_csv(made.rows), "tex": made.latex.encode()}
        files.update({f"{entry.name}.{kind}": contents[kind] for kind in entry.formats})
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
    Gallery(record, files).report(out)
    return record


def _file_names(entry: Entry) -> list[str]:
    return [f"{entry.name}.{kind}" for kind in entry.formats]
