"""From names to a folder of pictures, data and assertions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from checks.catalogue import plugins
from checks.execution import progress, runner
from checks.execution.settings import Settings, versions
from checks.figures import Exhibit
from checks.report import page, plots
from checks.report.folder import Files, Report, reserve
from checks.report.formats import as_csv, as_json
from gaugecheck.errors import unknown


@dataclass(frozen=True)
class Gallery(Report):
    record: dict[str, Any]  # figures.json
    contents: dict[str, bytes]  # the figures' own files

    def files(self, folder: Path) -> Files:
        html = page.render("figures.html", **self.record)
        return self.contents | {"figures.json": as_json(self.record, indent=1), "index.html": html.encode()}


def installed() -> dict[str, Exhibit]:
    """The `EXHIBITS` of the module `figures.exhibits` in the package that holds each plug-in's experiments."""
    found: list[Exhibit] = []
    for point in sorted(entry_points(group=plugins.GROUP), key=lambda point: point.name):
        if point.name not in plugins.installed()[1]:  # one that fails to load is reported with the claims
            place = import_module(getattr(import_module(point.module), "EXPERIMENTS", point.module))
            if hasattr(place, "__path__") and find_spec(f"{place.__name__}.figures"):
                found += import_module(f"{place.__name__}.figures.exhibits").EXHIBITS
    return {exhibit.name: exhibit for exhibit in found}


def select(names: Sequence[str]) -> list[Exhibit]:
    """Those that match the names or globs, each once. No name means all."""
    exhibits, chosen = installed(), []
    for pattern in names or ["*"]:
        if not (matches := [name for name in exhibits if fnmatchcase(name, pattern)]):
            raise unknown("figure", pattern, exhibits)
        chosen += matches
    return [exhibits[name] for name in dict.fromkeys(chosen)]


def run(names: Sequence[str], settings: Settings, out: Path) -> dict[str, Any]:
    """Write the figures into the folder, and return the contents of its figures.json."""
    exhibits = select(names)
    reserve(out, ["index.html", "figures.json", *(name for exhibit in exhibits for name in _file_names(exhibit))])
    files: dict[str, bytes] = {}

    def job(exhibit: Exhibit) -> runner.Job[dict[str, Any]]:
        made = yield from exhibit.make(settings.scale, settings.seed)
        with plots.style(journal=True):  # now, while the workers simulate for other figures
            contents = {"png": plots.image(figure := made.draw(), "png"), "pdf": plots.pdf([figure])}
        contents |= {"csv": as_csv(made.rows), "tex": made.latex.encode()}
        files.update({f"{exhibit.name}.{kind}": contents[kind] for kind in exhibit.formats})
        return {
            "name": exhibit.name,
            "title": exhibit.title,
            "note": exhibit.note,
            "files": _file_names(exhibit),
            "settings": list(made.settings),
            "assertions": [asdict(assertion) for assertion in made.assertions],
        }

    figures = progress.run(list(map(job, exhibits)), settings.pool, job_label="figures", task_label="simulations")
    record = {"format": 1, "seed": settings.seed, "scale": settings.scale, "versions": versions(), "figures": figures}
    Gallery(record, files).report(out)
    return record


def _file_names(exhibit: Exhibit) -> list[str]:
    return [f"{exhibit.name}.{kind}" for kind in exhibit.formats]
