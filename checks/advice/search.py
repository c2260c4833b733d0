"""Tracing the three risk curves. A few draws find where each one bends; all the draws then measure it there."""

import math
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from checks.advice.curve import Curve
from checks.advice.ladders import Ladder, ladders
from checks.advice.problem import Scenario
from checks.advice.trials import Trials, draw_of, only_noise_varies
from checks.execution.runner import Job
from checks.execution.settings import Scale
from checks.experiment.definition import FULL_SCALE_FACTOR
from gaugecheck.errors import InputError
from numerics.gauges import L1Family
from numerics.model import Model
from numerics.problem import Array
from numerics.requests import ProgramName as Program

Curves: TypeAlias = dict[Program, Curve]

_PILOT_STEP, _STEP, _CEILING = 0.13, 0.25, 1.05  # in the heights of `Curve`
_PATH_CEILING = 1.4  # a pilot overshoots where a further round would have to trace every path again
_MOST_ROUNDS = 40
_SECONDS, _FEWEST, _MOST = 10.0, 16, 400  # for one pass over the draws, at the quick scale


def trace(problem: Scenario, seed: int, scale: Scale, draws: int | None) -> Job[Curves]:
    """Every parameter of every program meets the same draws, so the curves are smooth and comparable."""
    model = problem.model
    rungs = ladders(draw_of(model, seed, 0))
    cheap = _on_a_path(model) and model.m * model.N < 10**5
    pilot = _Search(problem, seed, min(_FEWEST if cheap else 4, draws or _FEWEST))
    ceiling = _PATH_CEILING if _on_a_path(model) else _CEILING
    rough = yield from pilot.refine((yield from pilot.begin(rungs)), _PILOT_STEP, ceiling)
    grids = {program: curve.worthwhile(ceiling) for program, curve in rough.items()}
    if draws is None:
        supports = [pilot.supports[program, value] for program, curve in grids.items() for value in curve.parameters]
        draws = int(np.clip(_SECONDS / _cost(model, supports), _FEWEST, _MOST))
        draws *= FULL_SCALE_FACTOR if scale == "full" else 1
    search = _Search(problem, seed, draws)
    return (yield from search.refine((yield from search.extend(grids, pilot.draws)), _STEP, _CEILING))


@dataclass
class _Search:
    problem: Scenario
    seed: int
    draws: int
    supports: dict[tuple[Program, float], float] = field(default_factory=dict)  # mean non-zeros, by parameter

    def begin(self, ladders: dict[Program, Ladder]) -> Job[Curves]:
        first = {program: ladder.first for program, ladder in ladders.items()}
        losses, accuracy = (yield from self._losses(first, range(self.draws))), self.problem.model.accuracy
        return {program: Curve(ladders[program], accuracy, first[program], losses[program]) for program in ladders}

    def extend(self, curves: Curves, done: int) -> Job[Curves]:
        """The same parameters on the rest of the draws."""
        if done == self.draws:
            return curves
        more = yield from self._losses({name: c.parameters for name, c in curves.items()}, range(done, self.draws))
        return {name: replace(c, losses=np.vstack([c.losses, more[name]])) for name, c in curves.items()}

    def refine(self, curves: Curves, step: float, ceiling: float) -> Job[Curves]:
        """Solve at whichever parameters the curves ask for, until they ask for none."""
        for turn in range(_MOST_ROUNDS):
            wanted = {program: curve.wanted(step, ceiling, self._reach(turn)) for program, curve in curves.items()}
            if not (wanted := {program: values for program, values in wanted.items() if len(values)}):
                break
            losses = yield from self._losses(wanted, range(self.draws))
            curves = curves | {program: curves[program].joined(wanted[program], losses[program]) for program in wanted}
        if any(curve.least == math.inf for curve in curves.values()):
            raise InputError("a program passed its optimality test at no parameter; raise `eta`, or check the matrix")
        return curves

    def _reach(self, turn: int) -> int | None:
        """How many further rungs to try; None for all.

        Each iterative solve is far dearer than the one before. A path costs what its far end does, and every round
        traces it again.
        """
        model = self.problem.model
        if not _on_a_path(model):
            return 1
        return None if max(self.supports.values(), default=0) >= 0.9 * min(model.m, model.N) else 2 + turn

    def _losses(self, requests: dict[Program, Array], numbers: range) -> Job[dict[Program, Array]]:
        """The tasks' bounds depend on the problem alone, and not on the number of workers."""
        model, files = self.problem.model, self.problem.files
        count = 2 * math.ceil(len(numbers) / (50 if only_noise_varies(model) else 16))
        size = math.ceil(len(numbers) / count)
        parts = [numbers[start : start + size] for start in range(0, len(numbers), size)]
        batches = yield [Trials(model, files, self.seed, part, requests) for part in parts]
        for program, values in requests.items():
            sizes = np.nan_to_num(np.vstack([batch[f"{program} support"] for batch in batches])).mean(axis=0)
            self.supports |= {(program, value): size for value, size in zip(values, sizes, strict=True)}
        return {program: np.vstack([batch[program] for batch in batches]) for program in requests}


def _on_a_path(model: Model) -> bool:
    return isinstance(model.signal_law.f, L1Family)


def _cost(model: Model, supports: list[float]) -> float:
    """CPU seconds for one draw, roughly, from the non-zeros of each of its solves. Nothing is timed."""
    entries = model.m * model.N
    if not _on_a_path(model):
        return len(supports) * (4e-3 + 2e-8 * entries)
    depth = max(supports)
    solving = 2e-3 + depth * (1e-5 + 1e-11 * entries + 6e-11 * depth * model.N)
    return solving if only_noise_varies(model) else 1.5 * solving + 1e-8 * entries
