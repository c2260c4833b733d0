"""The cache of finished work. Anything in it may be lost or damaged; it is then computed again."""

import math
import os
import re
import sys
import uuid
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from gaugecheck.errors import InputError

Arrays: TypeAlias = dict[str, NDArray[Any]]

GIGABYTE = 10**9
DEFAULT_CAP = 2  # gigabytes: room for several runs of the largest size that a conjecture may have
SLACK = 0.1  # the share of the cap that a run writes between trims, each of which lists the whole store
# An entry, or one that a killed run left half written. The folder may hold anything else, which is never touched.
_OURS = re.compile(r"([0-9a-f]{2})/\1[0-9a-f]{62}\.(npz|[0-9a-f]{32})")


class Store:
    """Arrays by key, which is 64 hexadecimal digits. Past the cap, the entries unused for longest are deleted."""

    def __init__(self) -> None:
        self.folder = Path(os.environ.get("GAUGECHECK_CACHE") or user_cache_path("gaugecheck")).expanduser()
        self.cap = _cap()
        self._writable = True
        self._written = 0  # bytes since the last trim

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.npz"

    def get(self, key: str) -> Arrays | None:
        try:
            with self._path(key).open("rb") as file, np.load(file) as archive:
                with suppress(OSError):
                    os.utime(file.name)  # marks it as used
                return dict(zip(archive["names"].tolist(), (archive[f"arr_{i}"] for i in count()), strict=False))
        except (OSError, ValueError, EOFError, KeyError, NotImplementedError, BadZipFile):
            return None

    def put(self, key: str, arrays: Arrays) -> None:
        if not self._writable:
            return
        path = self._path(key)
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                np.savez(file, *arrays.values(), names=list(arrays))  # users' names would clash with savez's own
                self._written += file.tell()
            partial.replace(path)
        except OSError as error:
            self._writable = False
            print(f"Going on without storing draws: {self.folder}: {error.strerror}.", file=sys.stderr)
        finally:
            with suppress(OSError):
                partial.unlink()
        if self._written > SLACK * self.cap:
            self.trim()

    def sizes(self, prefix: str = "??") -> dict[Path, int]:
        """The bytes of each entry whose key starts so, from the most recently used to the least."""
        found = {}
        for path in self.folder.glob(f"{prefix[:2]}/{prefix}*"):
            with suppress(OSError):  # another run may be trimming
                if _OURS.fullmatch(f"{path.parent.name}/{path.name}") and path.is_file():
                    found[path] = path.stat()
        return {path: found[path].st_size for path in sorted(found, key=lambda path: -found[path].st_mtime_ns)}

    def trim(self) -> None:
        """Come back within the cap after writing."""
        room = self.cap
        for path, size in self.sizes().items() if self._written else ():
            if (room := room - size) < 0:
                with suppress(OSError):
                    path.unlink()
        self._written = 0

    def forget(self, prefix: str) -> None:
        """Delete the entries whose keys start so."""
        for path in self.sizes(prefix):
            with suppress(OSError):
                path.unlink()

    def clear(self) -> None:
        for path in self.sizes():
            with suppress(OSError):
                path.unlink()
                path.parent.rmdir()  # fails unless that left it empty


def _cap() -> float:
    given = os.environ.get("GAUGECHECK_CACHE_GB") or DEFAULT_CAP
    with suppress(ValueError):
        if 0 <= float(given) < math.inf:
            return float(given) * GIGABYTE
    raise InputError(f"GAUGECHECK_CACHE_GB must be a number of gigabytes, such as 0.5 or 20, not {given!r}")
