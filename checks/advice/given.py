"""The problem as a user gives it to `predict` or `advise`."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from checks.arguments import whole
from gaugecheck import arrays
from gaugecheck.errors import InputError


def counts(N: Any, m: Any, s: Any, signal: Any) -> tuple[int | None, int | None, int | None]:
    """N, m and s, where they are given."""
    N, m = (None if value is None else whole(name, value) for name, value in (("N", N), ("m", m)))
    if (s is None) == (signal is None):
        raise InputError("give either `s`, or an example with `signal`")
    return N, m, None if s is None else whole("s", s, least=0)


def specification(value: Any) -> Any:
    """A path becomes text. Anything else goes on to the model as it is."""
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def length(signal: Any) -> int | None:
    """The entries of an example signal, in a file or in memory."""
    if isinstance(signal, str):
        return len(arrays.read_vector(signal)) if arrays.is_array_file(signal) else None
    return int(np.size(signal)) if np.ndim(signal) else None


def described(settings: Mapping[str, Any]) -> dict[str, float | str | None]:
    """For an answer's `model`, in which an object stands as its name or kind, and its shape."""

    def words(value: Any) -> str:
        shape = "×".join(map(str, getattr(value, "shape", ())))
        return f"{shape} {getattr(value, '__name__', type(value).__name__)}".strip()

    return {
        key: value if isinstance(value, float | int | str | None) else words(value) for key, value in settings.items()
    }


def settings_line(model: Mapping[str, float | str | None]) -> str:
    shown = {key: f"{value:g}" if isinstance(value, float) else value for key, value in model.items()}
    return ", ".join(f"{key} = {value}" for key, value in shown.items() if value is not None)
