"""The problem to advise on: a model, whose matrix and signal may be the user's own."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from checks.advice.given import counts, described
from checks.arguments import positive
from checks.conjecture.values import Context, Scope
from checks.execution.fingerprint import UserFiles
from gaugecheck.errors import InputError
from numerics.engines.choice import MEMORY
from numerics.model import Model
from numerics.specification import Specification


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
    named = {key: os.fspath(part) for key, part in parts.items() if isinstance(part, str | os.PathLike)}
    located = parts | dict(Scope(named, context := Context(Path(), set(), set())))
    files, posed = UserFiles.of(context.files), Specification(N, m, s or 0, eta, amplitude, **located)
    N, m = posed.N, posed.m
    if posed.matrix.memory(m, N) > MEMORY:
        raise InputError(f"advise holds the matrix, which may take at most {MEMORY / 1e9:g} GB; use `predict`")
    model = Model(N, m, s or 0, eta, amplitude, needs_arrays=True, **{key: getattr(posed, key) for key in parts})
    return Scenario(model, described({"N": N, "m": m, "s": s, "eta": eta, "amplitude": amplitude} | parts), files)
