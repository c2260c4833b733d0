"""What signals, operators, noise and observations have in common: a table, names with arguments, and users' own."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

from numpy.random import Generator

from gaugecheck import arrays, hooks
from gaugecheck.arithmetic import calculate
from gaugecheck.errors import InputError, blaming
from gaugecheck.names import entries, look_up
from numerics.design import as_finite
from numerics.models.source import Provided, label, source_of

At: TypeAlias = Mapping[str, Any]
"""The model's symbols: N, m, s, eta and amplitude, and the user's own."""


@dataclass(frozen=True)
class Part:
    """A subclass with a `name`, in any file of its kind's package, is in the table. Its fields are its arguments."""

    key: ClassVar[str]  # of the model
    name: ClassVar[str]
    example: ClassVar[str] = ""  # the arguments with which it is tested, if it needs some
    fixed = False  # every draw is the same

    def check(self, at: At) -> None:
        """Raise InputError unless the arguments are valid, and suit these sizes."""

    @property
    def live(self) -> bool:
        """Whether it runs code that is in no file that the store watches."""
        return not type(self).__module__.startswith("numerics.")

    def __str__(self) -> str:
        given = {one.name: value for one in fields(self) if (value := getattr(self, one.name)) != one.default}
        arguments = ", ".join(f"{key}={_written(value)}" for key, value in given.items())
        return getattr(self, "name", type(self).__name__) + f"({arguments})" * bool(arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers receive the fields alone, and read any file for themselves."""
        return partial(type(self), **{field.name: getattr(self, field.name) for field in fields(self)}), ()


def _written(value: float | tuple[float, ...]) -> str:
    return f"[{', '.join(map(_written, value))}]" if isinstance(value, tuple) else f"{value:.12g}"


@dataclass(frozen=True)
class Supplied(Part):
    """The user's own array or function, of which nothing is assumed."""

    source: Provided
    at: tuple[tuple[str, Any], ...] = ()  # what a function is given

    def __post_init__(self) -> None:
        vars(self).update(fixed=not self.source.is_function)

    def __str__(self) -> str:
        return str(self.source)

    @property
    def live(self) -> bool:
        held = self.source.held
        return callable(held) or hasattr(held, "matvec")

    def needed_shape(self, at: At) -> tuple[int, ...]:
        return (at["m"],)

    def check(self, at: At) -> None:
        if self.fixed:
            shape = self.needed_shape(at)
            self._fitted(self.source.array(flat=len(shape) == 1), shape)
        elif self.source.held is None and not callable(hooks.load(self.source.label)):
            raise InputError(f"{self.key} {self} must be a function")

    def draw(self, rng: Generator, *shape: int) -> Any:
        found = self.source.array(flat=len(shape) == 1) if self.fixed else self.source(rng, dict(self.at))
        return self._fitted(found, shape)

    def _fitted(self, array: Any, shape: tuple[int, ...]) -> Any:
        if len(shape) == 1 and array.ndim != 1:
            array = as_finite(f"{self.key} {self}", array).ravel()
        if array.shape != shape:
            found, wanted = ("×".join(map(str, sides)) or "1" for sides in (array.shape, shape))
            raise InputError(f"{self.key} {self} has {found} entries, but the model needs {wanted}")
        return array


@cache
def table(kind: type[Part]) -> dict[str, Any]:
    """The classes of signals, operators, noise or observations, by name."""
    return entries(kind.__module__, kind)


def as_part(given: Any, supplied: type[Supplied], at: At) -> Any:
    """The checked part for a name, an object, a file, an array or a function. `supplied` is the class for a user's."""
    kind: Any = supplied.__bases__[-1]
    part = given
    if not isinstance(given, kind):
        with blaming(kind.key):
            source = source_of(given)
        if source is None and not isinstance(given, str):
            raise InputError(f"{kind.key} must be a name, an array, a function or a file, not {label(given)}")
        part = supplied(source) if source else _named(kind, given, _sizes(at) if "=" in given else ())
    if isinstance(part, Supplied) and not part.fixed:
        part = replace(part, at=tuple(at.items()))
    part.check(at)
    return part


def _sizes(at: At) -> tuple[tuple[str, float], ...]:
    """The symbols that arguments may use."""
    return tuple((key, at[key]) for key in ("N", "m", "s", "eta", "amplitude") if key in at)


@lru_cache(maxsize=4096)
def _named(kind: Any, spec: str, sizes: tuple[tuple[str, float], ...]) -> Part:
    if Path(spec).suffix[1:].isalpha():
        raise InputError(f"{kind.key} {spec} is of no known file type; use one of {', '.join(arrays.SUFFIXES)}")
    name, arguments = look_up(kind.key, spec, table(kind))
    types = {field.name: field.type for field in fields(table(kind)[name])}
    with blaming(f"{kind.key} {name}"):
        values = {key: _argument(key, text, types[key], dict(sizes)) for key, text in arguments.items()}
    return table(kind)[name](**values)


def _argument(key: str, text: str, wanted: Any, sizes: At) -> Any:
    """A number, a whole number, or a tuple of numbers from a list in brackets."""
    if wanted not in (int, float):
        if not (listed := re.fullmatch(r"\[(.*\S.*)\]", text, re.DOTALL)):
            raise InputError(f"{key} must be a list of numbers in brackets, not {text!r}")
        items, depth = [""], 0
        for sign in listed[1]:
            depth += (sign == "(") - (sign == ")")
            if sign == "," and not depth:
                items.append("")
            else:
                items[-1] += sign
        return tuple(_argument(key, item, float, sizes) for item in items)
    value = float(calculate(text, sizes))
    if wanted is int and not math.isclose(value, round(value), rel_tol=1e-12):
        raise InputError(f"{key} must be a whole number, not {value:g}")
    return round(value) if wanted is int else value
