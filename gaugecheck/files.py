"""Where a user's file is on this machine, and whether it has been edited."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

Ages: TypeAlias = dict[Path, tuple[int, ...]]
"""Each file's time and size, or nothing if it is missing."""

_copies: dict[str, Path] = {}


def local(path: str | Path) -> Path:
    """The file itself or, on a cluster's worker, the copy that it was sent."""
    return _copies.get(str(path), Path(path))


def age(path: str | Path) -> tuple[int, ...]:
    try:
        status = local(path).stat()
    except (OSError, ValueError):
        return ()
    return status.st_mtime_ns, status.st_size


def ages(paths: Iterable[Path]) -> Ages:
    return {path: age(path) for path in paths}


def edited(seen: Ages) -> Path | None:
    """The first file that is no longer as it was seen."""
    return next((path for path, then in seen.items() if age(path) != then), None)


@contextmanager
def mirrored(copies: Mapping[str, Path]) -> Iterator[None]:
    _copies.update(copies)
    try:
        yield
    finally:
        _copies.clear()
