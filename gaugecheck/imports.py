"""The user's other Python files that a hook imports. Installed libraries are not among them."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from importlib.util import cache_from_source, find_spec
from pathlib import Path

from gaugecheck.files import Ages, ages

_RUNNING = {"__main__", "gaugecheck", "theory", "numerics", "checks", "numpy", "scipy", "numba"}  # even in a checkout
_imported: dict[str, tuple[Path, Ages]] = {}  # by module: the folder of the hook that imported it, and what it saw


@contextmanager
def watching(hook: Path) -> Iterator[Ages]:
    """Run a hook on its imports as they now are on disk. Afterwards, the value holds their files."""
    before = _local(hook)
    if any(name in sys.modules and _imported.get(name) != (hook.parent, ages(before[name])) for name in before):
        _forget(before | {name: list(files) for name, (_, files) in _imported.items()})
    seen: Ages = {}
    yield seen
    for name, files in _local(hook).items():  # the hook may have added to `sys.path`
        _imported[name] = hook.parent, ages(files)
        seen |= _imported[name][1]


def _forget(modules: dict[str, list[Path]]) -> None:
    """All go together, since one that is unchanged may hold parts of one that was edited."""
    for name in [name for name in sys.modules if name.partition(".")[0] in modules]:
        del sys.modules[name]
    for file in (file for files in modules.values() for file in files):
        with suppress(OSError):
            Path(cache_from_source(str(file))).unlink()  # it would hide an edit made within the same second
    _imported.clear()


def _local(hook: Path) -> dict[str, list[Path]]:
    """The files of each top-level module, to any depth. Source is read, so an import inside a function counts."""
    found: dict[str, list[Path]] = {}
    for file in (pending := [hook]):
        for name in _named(file):
            if name not in found and (files := _files(name, file.parent)):
                found[name] = files
                pending += files
    return found


def _named(file: Path) -> Iterator[str]:
    """Top-level modules, and `.py` files that are named in a string. A relative import stays within its package."""
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return  # importing it will say what is wrong
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name.partition(".")[0] for alias in aliases)
            case ast.ImportFrom(module=str(name), level=0) | ast.Call(
                ast.Name("import_module") | ast.Attribute(attr="import_module"), [ast.Constant(str(name))]
            ):
                yield name.partition(".")[0]
            case ast.Constant(str(name)) if name.endswith(".py"):
                yield name


def _files(name: str, beside: Path) -> list[Path]:
    """A package counts whole."""
    if name in _RUNNING:
        return []
    try:
        if name.endswith(".py"):
            return [path.resolve() for path in (beside / name, Path(name)) if path.is_file()]
        spec = find_spec(name) or PathFinder.find_spec(name, [str(beside)])
    except (ImportError, OSError, ValueError):
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations is None:
        file = Path(spec.origin or "").resolve()
        return [file] if file.suffix == ".py" and not _installed(file) else []
    folders = [Path(folder).resolve() for folder in spec.submodule_search_locations]
    return sorted(file for folder in folders if not _installed(folder) for file in folder.rglob("*.py"))


def _installed(place: Path) -> bool:
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    return place.is_relative_to(standard) or not {"site-packages", "dist-packages"}.isdisjoint(place.parts)
