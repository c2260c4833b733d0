"""The unit of work: the losses of some consecutive draws, at given parameters of each program."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256

import numpy as np
from numpy.random import SeedSequence

from checks.execution.fingerprint import UserFiles, solvers, sources
from checks.execution.store import Arrays
from gaugecheck import hooks
from gaugecheck.arrays import is_array_file
from numerics import programs
from numerics.laws import Law
from numerics.model import Draw, Model, Sample
from numerics.problem import Array, Fits
from numerics.requests import ProgramName as Program


def draw_of(model: Model, seed: int, number: int) -> Draw:
    """Its randomness depends on the seed and the number alone, so that rescaled data meet the same noise."""
    return Sample(*(SeedSequence(seed, spawn_key=(index,)) for index in (number + 1, 0))).draw(model)


def only_noise_varies(model: Model) -> bool:
    return is_array_file(model.matrix) and is_array_file(model.signal or "")


@dataclass(frozen=True, eq=False)
class Trials:
    """Gives, by program, losses (draws, parameters) that are infinite if infeasible and NaN if uncertified.

    Under `"{program} support"` are the numbers of non-zeros.
    """

    model: Model
    files: UserFiles
    seed: int
    draws: range
    requests: dict[Program, Array]

    @cached_property
    def key(self) -> str:
        asked = {program: values.tolist() for program, values in self.requests.items()}
        code = solvers() + sources("checks/advice/trials.py")
        return sha256(repr((code, self.model, self.files.digest, self.seed, self.draws, asked)).encode()).hexdigest()

    @property
    def storable(self) -> bool:
        return self.files.unchanged

    @property
    def series(self) -> str | None:
        return self.files.series(repr((self.model, self.files.digest, self.seed)))

    def __call__(self) -> Arrays:
        rows = self._together() if only_noise_varies(self.model) else list(map(self._alone, self.draws))
        arrays: Arrays = {}
        for program in self.requests:
            fits = [row[program] for row in rows]
            arrays[program] = np.array([np.where(fit.infeasible, np.inf, fit.loss) for fit in fits])
            arrays[f"{program} support"] = np.array([fit.support for fit in fits])
        return arrays

    def _together(self) -> list[dict[Program, Fits]]:
        model = self.model
        draws = [draw_of(model, self.seed, number) for number in self.draws]
        design, noise = _design(model.matrix_law), np.array([draw.z for draw in draws])
        return programs.fit(design, draws[0].x0, model.eta, noise, self.requests, model.signal_law.f)

    def _alone(self, number: int) -> dict[Program, Fits]:
        draw, requests = draw_of(self.model, self.seed, number), dict(self.requests)
        if "ls_offset" in requests:
            # A function's signals may differ in their gauge, and τ must be the same for them all.
            shift = self.model.tau_star - draw.tau_star if hooks.is_hook(self.model.signal or "") else 0.0
            requests["ls_offset"] = np.maximum(requests["ls_offset"] + shift, -draw.tau_star)
        return draw.fit(requests)


@lru_cache(maxsize=1)
def _design(law: Law) -> programs.Design:
    """Kept between tasks, and its Gram matrix with it."""
    return programs.Design(law.draw(np.random.default_rng(0), {}))
