"""What a user gives in place of a name: an array or a function, in a file or in memory."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from typing import Any
from uuid import uuid4

import numpy as np
import scipy
from numpy.random import Generator

from gaugecheck import arrays, hooks
from gaugecheck.errors import InputError
from gaugecheck.files import age
from numerics.design import as_finite


@dataclass(frozen=True)
class Provided:
    """Equal sources give the same numbers, so a source can key a cache, and its repr the store."""

    label: str  # the `file` or `file.py:name`, or a few words for an object
    is_function: bool
    digest: str = ""  # of an array in memory; for code in memory, whose changes cannot be seen, a token used once
    age: tuple[int, ...] = field(default=(), repr=False)  # of a file; the store goes by its content
    held: Any = field(default=None, compare=False, repr=False)  # the object, or a copy of the array

    def __str__(self) -> str:
        return self.label

    def array(self, *, flat: bool = False) -> Any:
        """The read-only numbers. A sparse matrix or an operator stays one, unless it is wanted `flat`."""
        if self.held is None:
            return _read(self, flat)
        return frozen(as_finite(self.label, self.held).ravel() if flat else self.held)

    def __call__(self, *arguments: Any) -> Any:
        """The function's result as a checked copy, since it may refill the same buffer at its next call."""
        function = hooks.load(self.label) if self.held is None else self.held
        try:
            result = function(*arguments)
        except Exception as error:
            call = f"; it is called as f(rng, {'u, ' * (len(arguments) > 2)}at), where at is a dict"
            misread = isinstance(error, TypeError | AttributeError) and isinstance(arguments[0], Generator)
            raise InputError(f"{self} fails: {type(error).__name__}: {error}{call * misread}") from error
        return _checked(f"the result of {self}", result)


def source_of(given: Any) -> Provided | None:
    """The source that a setting stands for, or None if it is a name or one of our own objects."""
    given = os.fspath(given) if isinstance(given, os.PathLike) else given
    if isinstance(given, str) and "." in given and hooks.is_hook(given):
        return Provided(given, True, age=age(given.rpartition(":")[0]))
    if isinstance(given, str) and "." in given and arrays.is_array_file(given):
        return Provided(given, False, age=age(arrays.split(given)[0]))
    if callable(given) or hasattr(given, "prox"):
        is_function = not hasattr(given, "matvec")
        return given if isinstance(given, Provided) else Provided(label(given), is_function, uuid4().hex, held=given)
    if not isinstance(given, list | tuple) and not getattr(given, "shape", ()):
        return None
    copy = _checked(f"the {label(given)}", given, order="C")
    if copy.ndim > 2 or 0 in copy.shape:
        raise InputError(f"the {label(given)} should be a vector or a matrix, with at least one entry")
    digest = sha256(repr(copy.shape).encode())
    for part in _stored(copy):
        digest.update(part)
    return Provided(label(given), False, digest.hexdigest(), held=copy.reshape(-1, copy.shape[-1]))


def is_function(given: Any) -> bool:
    return given.is_function if isinstance(given, Provided) else isinstance(given, str) and hooks.is_hook(given)


def label(value: Any) -> str:
    """A few words for a report: an object's name or kind, and its shape."""
    if isinstance(value, str | Provided | os.PathLike) or hasattr(value, "live"):
        return str(value)
    shape = "×".join(map(str, getattr(value, "shape", ())))
    kind = "operator" if hasattr(value, "matvec") else "sparse matrix" if hasattr(value, "tocsc") else "array"
    return f"{shape} {kind}" if shape else getattr(value, "__name__", type(value).__name__)


def implied_sizes(matrices: Iterable[Any], signals: Iterable[Any]) -> dict[str, int]:
    """N and m, if every option of the matrix is an array of one shape; or else N, if every option of the signal is."""
    for options, flat in (matrices, False), (signals, True):
        found = [source_of(option) for option in options]
        shapes = {source.array(flat=flat).shape if source and not source.is_function else () for source in found}
        if len(shapes) == 1 and (shape := shapes.pop()):
            return dict(zip(("N", "m"), reversed(shape), strict=False))
    return {}


def memory_of(matrix: Any) -> int:
    """The bytes that a matrix takes. An operator is taken to hold a vector on each side."""
    return sum(part.nbytes for part in _stored(matrix)) or 8 * sum(matrix.shape)


def frozen(array: Any) -> Any:
    """Shared arrays must survive users' functions. It is given only our own copies."""
    for part in _stored(array):
        part.flags.writeable = False
    return array


def _stored(array: Any) -> list[Any]:
    if isinstance(array, np.ndarray):
        return [array]
    return [array.data, array.indices, array.indptr] if hasattr(array, "tocsc") else []


def _checked(name: str, value: Any, order: Any = "K") -> Any:
    """A real, finite copy: of doubles, and by columns if it is sparse. An operator is checked by its `Design`."""
    if hasattr(value, "matvec"):
        return value
    if hasattr(value, "tocsc") and value.ndim == 2:
        entries = value.tocoo()
        return scipy.sparse.csc_array((as_finite(name, entries.data), (entries.row, entries.col)), value.shape)
    if value is None:
        raise InputError(f"{name} must be an array of real numbers, not None")
    return np.array(as_finite(name, value), order=order)


@lru_cache(maxsize=8)
def _read(source: Provided, flat: bool) -> Any:
    array = arrays.read_vector(source.label) if flat else arrays.read_matrix(source.label, keep_sparse=True)
    return frozen(array if isinstance(array, np.ndarray) else _checked(source.label, array))
