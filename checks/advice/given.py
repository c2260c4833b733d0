"""The problem as a user gives it to `predict` or `advise`."""

from collections.abc import Mapping
from typing import Any

from checks.arguments import positive, whole
from gaugecheck.errors import InputError
from numerics.models.part import Supplied
from numerics.models.source import label, source_of
from numerics.specification import Specification


def specified(N: Any, m: Any, s: Any, eta: Any, amplitude: float, **parts: Any) -> Specification:
    """Sizes that are not given are taken from the matrix or the signal."""
    N, m = (None if value is None else whole(name, value) for name, value in (("N", N), ("m", m)))
    if (s is None) == (source_of(parts.get("signal")) is None):
        raise InputError("give either `s`, or an example with `signal`")
    return Specification(N, m, 0 if s is None else whole("s", s, least=0), positive("eta", eta), amplitude, **parts)


def described(model: Specification, **parts: Any) -> dict[str, Any]:
    """For an answer's `model`: files as the user named them, and objects by their labels."""
    s = None if isinstance(model.signal, Supplied) else model.s
    numbers: dict[str, Any] = {"N": model.N, "m": model.m, "s": s, "eta": model.eta, "amplitude": model.amplitude}
    return numbers | {key: None if part is None else label(part) for key, part in parts.items()}


def settings_line(model: Mapping[str, float | str | None]) -> str:
    shown = {key: f"{value:g}" if isinstance(value, float) else value for key, value in model.items()}
    return ", ".join(f"{key} = {value}" for key, value in shown.items() if value is not None)
