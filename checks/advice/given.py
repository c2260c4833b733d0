"""The problem as a user gives it to `predict` or `advise`."""

from collections.abc import Mapping
from typing import Any

from checks.arguments import whole
from gaugecheck.errors import InputError
from numerics.models.source import label, source_of


def counts(N: Any, m: Any, s: Any, signal: Any) -> tuple[Any, Any, int | None]:
    """N, m and s, where they are given."""
    N, m = (None if value is None else whole(name, value) for name, value in (("N", N), ("m", m)))
    if (s is None) == (source_of(signal) is None):
        raise InputError("give either `s`, or an example with `signal`")
    return N, m, None if s is None else whole("s", s, least=0)


def described(settings: Mapping[str, Any]) -> dict[str, float | str | None]:
    """For an answer's `model`, in which an object stands as its name or kind, and its shape."""
    return {key: value if isinstance(value, float | int | None) else label(value) for key, value in settings.items()}


def settings_line(model: Mapping[str, float | str | None]) -> str:
    shown = {key: f"{value:g}" if isinstance(value, float) else value for key, value in model.items()}
    return ", ".join(f"{key} = {value}" for key, value in shown.items() if value is not None)
