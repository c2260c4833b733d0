"""The problem to advise on: a model, in which the user's files stand for the matrix, the signal or both."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from checks.advice.given import counts, described, length, specification
from checks.arguments import positive
from checks.conjecture.values import Context, Scope
from checks.execution.fingerprint import UserFiles
from gaugecheck import arrays
from gaugecheck.errors import InputError
from numerics.engines.choice import MEMORY
from numerics.model import Model


@dataclass(frozen=True)
class Scenario:
    model: Model
    given: dict[str, float | str | None]  # the settings, with files named as the user named them
    files: UserFiles


def pose(
    N: Any = None,
    m: Any = None,
    s: Any = None,
    *,
    eta: float = 1.0,
    amplitude: float = 1.0,
    gauge: Any = "l1",
    matrix: Any = "gaussian",
    signal: Any = None,
    noise: Any = "gaussian",
) -> Scenario:
    """Sizes that are not given are taken from the matrix or the signal."""
    N, m, s = counts(N, m, s, signal)
    eta, amplitude = positive("eta", eta), positive("amplitude", amplitude, or_zero=True)
    parts = {"gauge": gauge, "matrix": matrix, "signal": signal, "noise": noise}
    parts = {key: specification(part) for key, part in parts.items()}
    named = {key: part for key, part in parts.items() if isinstance(part, str)}
    located = parts | dict(Scope(named, context := Context(Path(), set(), set())))
    files = UserFiles.of(context.files)
    in_file = arrays.is_array_file(named.get("matrix", ""))
    if len(shape := arrays.shape_of(named["matrix"]) if in_file else np.shape(matrix)) == 2:
        m, N = m or shape[0], N or shape[1]
    if (N := N or length(parts["signal"])) is None or m is None:
        raise InputError(f"give `{'N' if N is None else 'm'}`, or your own `matrix`")
    if 8 * m * N > MEMORY:
        raise InputError(f"advise holds the matrix, so m·N must be at most {MEMORY / 8:.0e}; use `predict`")
    model = Model(N, m, s or 0, eta, amplitude, needs_arrays=True, **located)
    return Scenario(model, described({"N": N, "m": m, "s": s, "eta": eta, "amplitude": amplitude} | parts), files)
