"""Tracing the three risk curves. A few draws find where each one bends; all the draws then measure it there."""

import math
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from checks.advice.curve import Curve
from checks.advice.ladders import Ladder, ladders
from checks.advice.problem import Problem
from checks.advice.trials import Trials, draw_of, only_noise_varies
from checks.experiment import FULL_SCALE_FACTOR, Scale
from checks.runner import Job
from gaugecheck.errors import InputError
from numerics.gauges import L1Family
from numerics.model import Model
from numerics.problem import Array, Program

Curves: TypeAlias = dict[Program, Curve]

_PILOT = (0.13, 1.4)  # the step and the ceiling, in the heights of `Curve`
_FINAL = (0.25, 1.05)
_MOST_ROUNDS = 30
_SECONDS, _FEWEST, _MOST = 10.0, 16, 400  # for one pass over the draws, at the quick scale


def trace(problem: Problem, seed: int, scale: Scale, draws: int | None) -> Job[Curves]:
    """Every parameter of every program meets the same draws, so the curves are smooth and comparable."""
    model = problem.model
    rungs = ladders(draw_of(model, seed, 0))
    cheap = isinstance(model.signal_law.f, L1Family) and model.m * model.N < 10**5
    pilot = _Search(problem, seed, min(_FEWEST if cheap else 4, draws or _FEWEST), rungs)
    rough = yield from pilot.refine({program: ladder.first for program, ladder in rungs.items()}, *_PILOT)
    grids = {program: curve.worthwhile(_PILOT[1]) for program, curve in rough.items()}
    if draws is None:
        supports = [pilot.supports[program, value] for program, grid in grids.items() for value in grid]
        draws = int(np.clip(_SECONDS / _cost(model, supports), _FEWEST, _MOST))
        draws *= FULL_SCALE_FACTOR if scale == "full" else 1
    return (yield from _Search(problem, seed, draws, rungs).refine(grids, *_FINAL))


@dataclass
class _Search:
    problem: Problem
    seed: int
    draws: int
    ladders: dict[Program, Ladder]
    supports: dict[tuple[Program, float], float] = field(default_factory=dict)  # mean non-zeros, by parameter

    def refine(self, wanted: dict[Program, Array], step: float, ceiling: float) -> Job[Curves]:
        """Solve at these parameters, and then at whichever the curves ask for, until they ask for none."""
        accuracy, nothing = self.problem.model.accuracy, (np.empty(0), np.empty((self.draws, 0)))
        curves = {program: Curve(ladder, accuracy, *nothing) for program, ladder in self.ladders.items()}
        for reach in range(2, _MOST_ROUNDS):
            if not (wanted := {program: values for program, values in wanted.items() if len(values)}):
                break
            batches = yield self._tasks(wanted)
            for program, values in wanted.items():
                losses, sizes = (
                    np.vstack([batch[key] for batch in batches]) for key in (program, f"{program} support")
                )
                curves[program] = curves[program].joined(values, losses)
                means = np.nan_to_num(sizes).mean(axis=0)
                self.supports |= {(program, value): mean for value, mean in zip(values, means, strict=True)}
            wanted = {program: curve.wanted(step, ceiling, reach) for program, curve in curves.items()}
        if any(curve.least == math.inf for curve in curves.values()):
            raise InputError("a program passed its optimality test at no parameter; raise --eta, or check the matrix")
        return curves

    def _tasks(self, requests: dict[Program, Array]) -> list[Trials]:
        """Their bounds depend on the problem alone, and not on the number of workers."""
        problem, numbers = self.problem, range(self.draws)
        count = 2 * math.ceil(self.draws / (50 if only_noise_varies(problem.model) else 16))
        size = math.ceil(self.draws / count)
        return [
            Trials(problem.model, problem.files, self.seed, numbers[start : start + size], requests)
            for start in numbers[::size]
        ]


def _cost(model: Model, supports: list[float]) -> float:
    """CPU seconds for one draw, roughly, from the non-zeros of each of its solves. Nothing is timed."""
    entries = model.m * model.N
    if not isinstance(model.signal_law.f, L1Family):
        return len(supports) * (4e-3 + 2e-8 * entries)
    depth = max(supports)
    solving = 2e-3 + depth * (1e-5 + 1e-11 * entries + 6e-11 * depth * model.N)
    return solving if only_noise_varies(model) else 1.5 * solving + 1e-8 * entries
