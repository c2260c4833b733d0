"""The problem as a user gives it to `predict` or `advise`."""

from collections.abc import Mapping
from typing import Any

from checks.arguments import positive, whole
from gaugecheck.errors import InputError
from numerics.models.source import label, source_of
from numerics.specification import Specification

_EITHER = "give either `s`, or an example with `signal`"


def specified(N: Any, m: Any, s: Any, eta: Any, amplitude: float, **parts: Any) -> Specification:
    """Sizes that are not given are taken from the matrix or the signal."""
    N, m = (None if value is None else whole(name, value) for name, value in (("N", N), ("m", m)))
    if s is not None and source_of(parts.get("signal")) is not None:
        raise InputError(_EITHER)
    model = Specification(N, m, 0 if s is None else whole("s", s, least=0), positive("eta", eta), amplitude, **parts)
    if s is None and model.signal_law.kind.has_s:
        raise InputError(_EITHER)
    return model


def described(model: Specification, **parts: Any) -> dict[str, Any]:
    """For an answer's `model`: files as the user named them, and objects by their labels."""
    s = model.s if model.signal_law.kind.has_s else None
    numbers: dict[str, Any] = {"N": model.N, "m": model.m, "s": s, "eta": model.eta, "amplitude": model.amplitude}
    return numbers | {key: None if part is None else label(part) for key, part in parts.items()}


def settings_line(model: Mapping[str, float | str | None]) -> str:
    shown = {key: f"{value:g}" if isinstance(value, float) else value for key, value in model.items()}
    return ", ".join(f"{key} = {value}" for key, value in shown.items() if value is not None)
