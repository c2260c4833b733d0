"""An author's experiment is their own code: it may fail or return anything, and its draws are stored with care."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np

from checks.execution.fingerprint import UserFiles
from checks.experiment.bracket import Bracket
from checks.experiment.definition import Experiment, Measure, Measured
from checks.grid import Point
from gaugecheck.errors import InputError, blaming

if TYPE_CHECKING:
    from numerics.model import Sample


def guarded(experiment: Experiment, files: UserFiles | None = None, origin: str = "") -> Experiment:
    """With no files, it is a live function, whose changes could not be noticed, so its draws are never stored."""
    measure = _Guarded(experiment.name, experiment.measure)
    return replace(
        experiment, measure=measure, files=files or UserFiles(), storable=bool(files), origin=origin or uuid4().hex
    )


@dataclass(frozen=True)
class _Guarded:
    name: str
    measure: Measure

    def __call__(self, at: Point, sample: "Sample") -> Measured:
        points = max((len(value) for value in vars(at).values() if isinstance(value, np.ndarray)), default=1)
        with blaming(f"experiment {self.name}"):
            try:
                values = self.measure(Point(**vars(at)), sample)
            except (Exception, SystemExit) as error:
                raise InputError(f"it raised {type(error).__name__}: {error}") from error
            if not isinstance(values, Mapping) or not values or not all(isinstance(name, str) for name in values):
                raise InputError(f'it must return values by name, such as {{"X": 1.5}}, not {values!r:.40}')
            draws = {name: _draws_in(name, value, points) for name, value in values.items()}
            if len(set(draws.values())) > 1:
                raise InputError(f"its values must hold equally many draws, not {draws}")
        return values


def _draws_in(name: str, value: Any, points: int) -> int:
    draws = 1
    for end in (value.low, value.high) if isinstance(value, Bracket) else (value,):
        try:
            array = np.atleast_2d(end)
        except ValueError:  # rows of unequal lengths
            array = np.empty(0, object)
        if array.dtype.kind not in "biuf":
            raise InputError(f"{name} must be a real number or an array of them, not {end!r:.40}")
        if array.ndim > 2 or not array.size or array.shape[1] not in (1, points):
            each = "a number" if points == 1 else f"a number or {points} of them, one for each point of `vector`"
            raise InputError(f"{name} has shape {np.shape(end)}; return {each}, or an array (draws, {points})")
        draws = max(draws, len(array))
    return draws
