"""The problem to advise on: a model, whose matrix and signal may be the user's own."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from checks.advice.given import described, specified
from checks.arguments import positive
from checks.conjecture.values import Context, Scope
from checks.execution.fingerprint import UserFiles
from gaugecheck.errors import InputError
from numerics.engines.choice import MEMORY
from numerics.model import Model


@dataclass(frozen=True)
class Scenario:
    model: Model
    given: dict[str, float | str | None]  # the settings, with files named as the user named them
    files: UserFiles


def pose(
    N: Any = None, m: Any = None, s: Any = None, *, eta: float = 1, amplitude: float = 1, **parts: Any
) -> Scenario:
    named = {key: os.fspath(part) for key, part in parts.items() if isinstance(part, str | os.PathLike)}
    located = parts | dict(Scope(named, context := Context(Path(), set(), set())))
    files = UserFiles.of(context.files)
    posed = specified(N, m, s, eta, positive("amplitude", amplitude, or_zero=True), **located)
    if posed.noise.infinite_variance:
        raise InputError(f"the noise {posed.noise} has no variance, so there is no finite risk to minimise")
    if posed.matrix.memory(posed.m, posed.N) > MEMORY:
        raise InputError(f"advise holds the matrix, which may take at most {MEMORY / 1e9:g} GB; use `predict`")
    model = Model(**posed.settings, needs_arrays=True)
    return Scenario(model, described(model, **parts), files)
