"""The catalogue of random matrices and noise, and the files and functions that users put in their place."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from gaugecheck import arrays, hooks
from gaugecheck.arithmetic import calculate
from gaugecheck.errors import InputError, unknown
from gaugecheck.files import age
from gaugecheck.syntax import call
from numerics.problem import Array

Shape: TypeAlias = tuple[int, ...]
At: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Law:
    """A random array. `name` is that of the catalogue, or "file" or "hook"."""

    name: str
    draw: Callable[[Generator, At], Array]


def matrix_law(spec: str, m: int, N: int) -> Law:
    """The law of an m×N matrix. Those of the catalogue have entries of mean square 1/m."""
    if supplied := supplied_law("matrix", spec, (m, N)):
        return supplied
    name, arguments = _parse("matrix", spec, _MATRICES)
    if name == "identity" and m != N:
        raise InputError(f"the identity matrix needs m = N, but m = {m} and N = {N}")
    if name == "dct" and m > N:
        raise InputError(f"a dct matrix has at most N rows, but m = {m} and N = {N}")
    if name == "correlated" and not abs(arguments[0]) < 1:
        raise InputError(f"rho must lie strictly between -1 and 1 in {spec!r}")
    return Law(name, lambda rng, at: _MATRICES[name][0](rng, m, N, *arguments))


def noise_law(spec: str, m: int) -> Law:
    """The law of m noise entries. Those of the catalogue are independent, with mean 0 and variance 1."""
    if supplied := supplied_law("noise", spec, (m,)):
        return supplied
    name, arguments = _parse("noise", spec, _NOISES)
    if name == "student" and not arguments[0] > 2:
        raise InputError(f"df must exceed 2 in {spec!r}, or the noise has no variance")
    return Law(name, lambda rng, at: _NOISES[name][0](rng, m, *arguments))


def noise_energy(spec: str, m: int, rng: Generator, at: At) -> float:
    """A draw of ‖z‖², in constant time for the laws in `CHEAP_ENERGY` and in constant memory for the catalogue."""
    name, block = noise_law(spec, m).name, 1 << 16
    if name == "gaussian" and m > 10**11:
        # Rounding spoils numpy's rejection step out here, where the law of Wilson and Hilferty is within 1/m of χ².
        return m * (1 - 2 / (9 * m) + math.sqrt(2 / (9 * m)) * float(rng.standard_normal())) ** 3
    if name in CHEAP_ENERGY:
        return float(rng.chisquare(m) if name == "gaussian" else m)
    sizes = [min(block, m - start) for start in range(0, m, block)] if name in _NOISES else [m]
    laws = {size: noise_law(spec, size) for size in set(sizes)}
    return sum(float(z @ z) for z in (laws[size].draw(rng, at) for size in sizes))


def energy_variance(spec: str) -> float:
    """Var(zᵢ²), capped where the tails are so heavy that it says little of a typical draw. 2 if it is not known."""
    if hooks.is_hook(spec) or arrays.is_array_file(spec):
        return 2.0
    name, arguments = _parse("noise", spec, _NOISES)
    return 2 + 6 / max(arguments[0] - 4, 1) if name == "student" else {"rademacher": 0.0, "uniform": 0.8}.get(name, 2.0)


def tail_index(spec: str) -> float:
    """The order from which the moments of a noise law are infinite, as far as the catalogue knows."""
    if hooks.is_hook(spec) or arrays.is_array_file(spec):
        return math.inf
    name, arguments = _parse("noise", spec, _NOISES)
    return arguments[0] if name == "student" else math.inf


def supplied_law(key: str, spec: str, shape: Shape) -> Law | None:
    """The law of an array file or of a function `file.py:name`, or None if `spec` names neither."""
    if not isinstance(spec, str):
        raise InputError(f"{key} must be a name, an array file or file.py:function, not {type(spec).__name__}")
    if hooks.is_hook(spec):
        function = hooks.load(spec)
        if not callable(function):
            raise InputError(f"{key} {spec} must be a function f(rng, at)")
        return Law("hook", lambda rng, at: _checked(f"{key} {spec}", _run(spec, function, rng, at), shape))
    if arrays.is_array_file(spec):
        read = arrays.read_matrix if len(shape) == 2 else arrays.read_vector
        array = _checked(f"{key} {spec}", read(spec), shape, copy=False)
        array.flags.writeable = False
        return Law("file", lambda rng, at: array)
    return None


def rows_of(spec: str, at: At) -> int | None:
    """The number of rows of a signal that was saved, or is returned, as a matrix; None for a vector."""
    signal = (
        _run(spec, hooks.load(spec), np.random.default_rng(0), at) if hooks.is_hook(spec) else arrays.read_matrix(spec)
    )
    shape = _checked(f"signal {spec}", signal, None).shape
    return shape[0] if len(shape) == 2 and min(shape) > 1 else None


def stamp(spec: object) -> tuple[int, ...]:
    """The times and sizes of the files that a setting names, so that no cache outlives an edit."""
    if not isinstance(spec, str) or "." not in spec:
        return ()
    inner = spec.partition("=")[2].strip(" '\")")
    names = [name for whole in (spec, inner) for name in (whole, whole.rpartition(":")[0]) if name and age(name)]
    return tuple(part for name in names for part in age(name))


def _run(spec: str, function: Callable[[Generator, At], object], rng: Generator, at: At) -> object:
    try:
        return function(rng, dict(at))
    except Exception as error:
        raise InputError(f"{spec} fails: {type(error).__name__}: {error}") from error


def _checked(source: str, value: Any, shape: Shape | None, *, copy: bool = True) -> Array:
    """The copy is for a function, which may refill the same buffer at its next call."""
    try:
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        found = "complex ones" if array.dtype.kind == "c" else type(value).__name__
        raise InputError(f"{source} must give an array of real numbers, not {found}")
    if shape and len(shape) == 1:
        array = array.ravel()
    if shape and array.shape != shape:
        found, wanted = ("×".join(map(str, sides)) or "1" for sides in (array.shape, shape))
        raise InputError(f"{source} has {found} entries, but the model needs {wanted}")
    if not np.isfinite([array.min(), array.max()]).all():
        raise InputError(f"{source} has entries that are NaN or infinite")
    return array.astype(float, copy=copy)


def _parse(key: str, spec: str, catalogue: Mapping[str, tuple[Any, tuple[str, ...]]]) -> tuple[str, list[float]]:
    if Path(spec).suffix[1:].isalpha():
        raise InputError(f"{key} {spec} is of no known file type; use one of {', '.join(arrays.SUFFIXES)}")
    name, given = call(spec)
    if name not in catalogue:
        raise unknown(key, name, catalogue)
    wanted = catalogue[name][1]
    for argument in given:
        if argument not in wanted:
            raise unknown(f"argument of {name}:", argument, wanted)
    for argument in wanted:
        if argument not in given:
            raise InputError(f"{key} {name} needs its argument, as in {name}({argument}=…)")
    return name, [float(calculate(given[argument], {})) for argument in wanted]


def _gaussian(rng: Generator, count: int) -> Array:
    return rng.standard_normal(count)


def _rademacher(rng: Generator, count: int) -> Array:
    bits = np.unpackbits(rng.integers(256, size=-(-count // 8), dtype=np.uint8), count=count)
    return (2 * bits.view(np.int8) - 1).astype(float)


def _uniform(rng: Generator, count: int) -> Array:
    return rng.uniform(-math.sqrt(3), math.sqrt(3), count)


def _sparse(rng: Generator, count: int) -> Array:
    """±√3 with probability 1/6 each, and otherwise 0."""
    return (math.sqrt(3) * np.array([-1.0, 1, 0, 0, 0, 0]))[rng.integers(6, size=count, dtype=np.uint8)]


def _student(rng: Generator, count: int, df: float) -> Array:
    return rng.standard_t(df, count) * math.sqrt((df - 2) / df)


def _independent(entries: Callable[[Generator, int], Array]) -> Callable[[Generator, int, int], Array]:
    def matrix(rng: Generator, m: int, N: int) -> Array:
        # Column by column, so that a wider matrix from the same stream extends a narrower one.
        A = entries(rng, m * N).reshape(N, m).T
        A *= 1 / math.sqrt(m)
        return A

    return matrix


def _correlated(rng: Generator, m: int, N: int, rho: float) -> Array:
    """Gaussian rows in which entries i and j have correlation rho^|i−j|."""
    A = _independent(_gaussian)(rng, m, N)
    A[:, 1:] *= math.sqrt(1 - rho**2)
    for j in range(1, N):
        A[:, j] += rho * A[:, j - 1]
    return A


def _dct(rng: Generator, m: int, N: int) -> Array:
    """√(N/m) times m random rows of the orthonormal DCT-II.

    Columns get random signs, or a smooth signal would lie almost in the null space whenever the first rows are missed.
    """
    rows = np.sort(rng.choice(N, m, replace=False))
    cosines = math.sqrt(2 / m) * np.cos(np.pi / (2 * N) * np.arange(4 * N))
    odd, signs = 2 * np.arange(N) + 1, _rademacher(rng, N)
    A = np.empty((m, N))
    for row, k in zip(A, rows, strict=True):
        row[:] = signs * (cosines[k * odd % (4 * N)] if k else 1 / math.sqrt(m))
    return A


_MATRICES: dict[str, tuple[Callable[..., Array], tuple[str, ...]]] = {
    "gaussian": (_independent(_gaussian), ()),
    "rademacher": (_independent(_rademacher), ()),
    "uniform": (_independent(_uniform), ()),
    "sparse": (_independent(_sparse), ()),
    "dct": (_dct, ()),
    "correlated": (_correlated, ("rho",)),
    "identity": (lambda rng, m, N: np.eye(N), ()),
}
_NOISES: dict[str, tuple[Callable[..., Array], tuple[str, ...]]] = {
    "gaussian": (_gaussian, ()),
    "rademacher": (_rademacher, ()),
    "uniform": (_uniform, ()),
    "student": (_student, ("df",)),
}

NOISES = tuple(_NOISES)
UNIVERSAL = ("gaussian", "rademacher", "uniform", "sparse")  # independent entries, so the Gaussian formulas carry over
EXCHANGEABLE = (*UNIVERSAL, "identity")  # no position of a signal is special
CHEAP_ENERGY = ("gaussian", "rademacher")
