"""Digests of the code and files behind a stored result, so that an edit is never answered from the store."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from hashlib import file_digest, sha256
from importlib.metadata import version
from pathlib import Path
from typing import Self

from gaugecheck import hooks
from gaugecheck.errors import InputError
from gaugecheck.files import Ages, ages, edited

PACKAGES = ("gaugecheck", "theory", "numerics", "checks")
_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class UserFiles:
    """The user's files on which some draws depend. After an edit, a draw may have seen either version."""

    seen: Ages = field(default_factory=dict)

    @classmethod
    def of(cls, paths: Iterable[Path]) -> Self:
        """These files as they are now."""
        return cls(ages(sorted(paths)))

    @property
    def code(self) -> list[Path]:
        """The Python files among them."""
        return [path for path in self.seen if hooks.is_hook(path.name)]

    def series(self, identity: str) -> str | None:
        """A task's `series`, given what it has in common with the other tasks of that series."""
        return sha256(identity.encode()).hexdigest() if self.code else None

    @cached_property
    def digest(self) -> str:
        self.require_unchanged()
        return _digest(self.seen)

    @property
    def unchanged(self) -> bool:
        return edited(self.seen) is None

    def require_unchanged(self) -> None:
        if path := edited(self.seen):
            raise InputError(f"{path} was edited during the run; run it again")


def _digest(files: Iterable[Path]) -> str:
    total = sha256()
    for path in files:
        with path.open("rb") as file:
            total.update(file_digest(file, "sha256").digest())
    return total.hexdigest()


@cache
def sources(*patterns: str, libraries: tuple[str, ...] = ()) -> str:
    """A digest of our own files that match the patterns, with the versions of the libraries that they use."""
    paths = [path for pattern in patterns for path in sorted(_ROOT.glob(pattern))]
    return _digest(paths) + str(list(map(version, libraries)))


def solvers() -> str:
    ours = "numerics/**/*.py", "gaugecheck/**/*.py", "checks/experiment/batch.py", "checks/experiment/bracket.py"
    return sources(*ours, libraries=("numpy", "scipy", "numba"))


def installation() -> str:
    """What must be the same on every machine that shares a run."""
    return solvers() + sources("checks/**/*.py", "theory/**/*.py")


def measuring(module: str) -> str:
    """A digest of the solvers and of the measuring code in a module, but of no statement."""
    return solvers() + _module(module)


@cache
def _module(name: str) -> str:
    """Follows the module's imports through `checks` and `theory`. They are read from the text, since a constant, or
    an import inside a function, leaves no trace of its origin."""
    seen = {Path(file)} if (file := getattr(sys.modules[name], "__file__", None)) else set()
    waiting = list(seen)
    while waiting:
        waiting += (new := _imported_by(waiting.pop()) - seen)
        seen |= new
    return _digest(sorted(seen))


@cache
def _imported_by(file: Path) -> set[Path]:
    stems = [
        _ROOT.joinpath(*parts)
        for module, names in _IMPORT.findall(file.read_text("utf-8"))
        for name in ("", *re.findall(r"[\w.]+", names))
        if (parts := f"{module}.{name}".strip(".").split("."))[0] in ("checks", "theory")
    ]
    return {path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()}
