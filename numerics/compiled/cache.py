"""Where compiled code is kept.

Numba builds the loops that a kernel calls, and the constants that it reads, into its machine code, but notices changes
to the kernel's own file only. So each module's code is kept in a folder named after all the source that it imports.
"""

import ast
import atexit
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryFile, gettempdir, mkdtemp

from platformdirs import user_cache_path

_ROOT = Path(__file__).parents[2]


@cache
def home() -> Path:
    """This installation's folder, in the first place that can be written."""
    name = f"gaugecheck-compiled-{sha256(bytes(_ROOT)).hexdigest()[:12]}"
    for place in _places():
        with suppress(OSError):
            (folder := Path(place, name)).mkdir(0o700, parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
            if not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid():  # what it holds will be run
                return folder
    atexit.register(rmtree, private := mkdtemp(), ignore_errors=True)
    return Path(private)


def _places() -> Iterator[str | Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield chosen
    yield Path(__file__).with_name("__pycache__")
    yield user_cache_path("gaugecheck")
    yield gettempdir()


@cache
def folder_of(module: str) -> Path:
    """The folder for a module's code as it is now. Those of its earlier versions are deleted."""
    modules = [module]
    for name in modules:
        modules += sorted(_imported(name).difference(modules))
    folder = home() / module / sha256(b"".join(map(_source, modules))).hexdigest()[:16]
    for earlier in set(folder.parent.glob("*")) - {folder}:
        rmtree(earlier, ignore_errors=True)
    return folder


@cache
def _source(module: str) -> bytes:
    """Nothing, unless the name is that of one of our modules."""
    path = _ROOT.joinpath(*module.split("."))
    files = [path.with_suffix(".py"), path / "__init__.py"] if module.startswith(("numerics", "gaugecheck")) else []
    return b"".join(file.read_bytes() for file in files if file.is_file())


@cache
def _imported(module: str) -> set[str]:
    """Every name that a module imports and that may be a module. The linter allows no relative import."""
    names = set()
    for node in ast.walk(ast.parse(_source(module))):
        if isinstance(node, ast.ImportFrom):
            names |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    return names
