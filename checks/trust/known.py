"""Conjectures whose truth is known. Each file's first lines say why, and its `expect` says which."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from gaugecheck.errors import unknown

FOLDER = Path(__file__).parent / "conjectures"


def files(patterns: Sequence[str]) -> list[str]:
    """The paths of those whose names match."""
    paths = {path.stem: path for path in sorted(FOLDER.rglob("*.toml"))}
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in paths):
            raise unknown("conjecture", pattern, paths)
    return [str(path) for name, path in paths.items() if any(fnmatchcase(name, pattern) for pattern in patterns)]
