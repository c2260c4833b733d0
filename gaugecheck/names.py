"""Settings such as `group(size=4)`: the entry of a table that they name, and its arguments."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from gaugecheck.errors import InputError, unknown
from gaugecheck.syntax import call


def entries(package: str, kind: type) -> dict[str, Any]:
    """The subclasses of `kind` that have a `name` of their own, from every file of a package."""
    top = import_module(package)
    modules = [top, *(import_module(f"{package}.{file.name}") for file in iter_modules(top.__path__))]
    classes = [item for module in modules for item in vars(module).values() if isinstance(item, type)]
    return {vars(item)["name"]: item for item in classes if "name" in vars(item) and issubclass(item, kind)}


def look_up(kind: str, spec: str, table: Mapping[str, Callable[..., Any]]) -> tuple[str, dict[str, str]]:
    """The name and the text of each argument, held against the entry's own parameters. N is never among them."""
    name, arguments = call(spec)
    if name not in table:
        raise unknown(kind, name, table)
    check_arguments(kind, name, table[name], arguments)
    return name, arguments


def check_arguments(kind: str, name: str, entry: Callable[..., Any], arguments: Mapping[str, Any]) -> None:
    parameters = _parameters(entry)
    for key in arguments:
        if key not in parameters:
            cause = unknown("argument", key, parameters) if parameters else "it takes no arguments"
            raise InputError(f"{kind} {name}: {cause}")
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in arguments:
            raise InputError(f"{kind} {name}: it needs an argument, as in {name}({key}=…)")


@cache
def _parameters(entry: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return {key: one for key, one in inspect.signature(entry).parameters.items() if key != "N"}
