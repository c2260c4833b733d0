"""Our packages have common names, and Python prefers a user's own file or folder of the same name."""

import sys
from importlib.machinery import PathFinder
from pathlib import Path

from gaugecheck.errors import InputError

PACKAGES = ("checks", "numerics", "theory")


class Shadowed(InputError, ImportError):
    """Another module has the name of one of our packages."""


def require_own_packages() -> None:
    """Look at what is imported already, and at what a worker started now would import."""
    for name in PACKAGES:
        found = getattr(sys.modules.get(name), "__file__", None), getattr(PathFinder.find_spec(name), "origin", None)
        for file in map(Path, filter(None, found)):
            theirs = file.parent if file.stem == "__init__" else file
            if theirs.resolve() != Path(__file__).resolve().parent.with_name(name):
                raise Shadowed(
                    f"{theirs} shadows gaugecheck's package {name!r}; rename or move it, then start Python again"
                )
