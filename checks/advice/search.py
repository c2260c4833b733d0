"""Tracing the three risk curves. A few draws find where each one bends; all the draws then measure it there."""

import math
from dataclasses import replace

import numpy as np

from checks.advice import grids
from checks.advice.losses import losses
from checks.advice.problem import Scenario
from checks.execution.runner import Job
from checks.execution.settings import Scale
from checks.experiment.batch import Together, batch_at, one_point, simulate
from checks.experiment.definition import FULL_SCALE_FACTOR, Experiment
from gaugecheck.errors import InputError
from numerics.design import as_design
from numerics.engines import choice, path
from numerics.formulations import QP, Program
from numerics.model import Draw
from numerics.problem import Array
from numerics.tuning.search import GridSearch, RiskCurve

_PILOT_STEP, _STEP, _CEILING = 0.13, 0.25, 1.05  # in the heights of `RiskCurve`
_PATH_CEILING = 1.4  # a pilot overshoots where a further round would have to trace every path again
_MOST_ROUNDS = 40
_SECONDS, _FEWEST, _MOST = 10.0, 16, 400  # for one pass over the draws, at the quick scale


def trace(problem: Scenario, seed: int, scale: Scale, draws: int | None) -> Job[dict[Program, GridSearch]]:
    """Every parameter of every program meets the same draws, so the curves are smooth and comparable."""
    tracer = _Tracer(problem, seed)
    cheap = tracer.on_a_path and problem.model.m * problem.model.N < 10**5
    pilot, ceiling = min(_FEWEST if cheap else 4, draws or _FEWEST), _PATH_CEILING if tracer.on_a_path else _CEILING
    yield from tracer.refine(pilot, _PILOT_STEP, ceiling)
    for search in (searches := tracer.searches).values():
        search.curve = _worthwhile(search, ceiling)
    if draws is None:
        draws = int(np.clip(_SECONDS / tracer.cost(), _FEWEST, _MOST)) * (FULL_SCALE_FACTOR if scale == "full" else 1)
    if draws > pilot:
        more = yield from tracer.solve({p: search.curve.parameters for p, search in searches.items()}, draws, pilot)
        for program, search in searches.items():
            search.curve = replace(search.curve, losses=np.vstack([search.curve.losses, more[program]]))
    yield from tracer.refine(draws, _STEP, _CEILING)
    return searches


def draw_of(problem: Scenario, seed: int, number: int) -> Draw:
    """Its randomness depends on the seed and the number alone, so that rescaled data meet the same noise."""
    return batch_at(_experiment(problem, {}, 1, 1), 0, seed).sample(number).draw(problem.model)


def _experiment(problem: Scenario, requests: dict[Program, Array], draws: int, batch: int) -> Experiment:
    plan = problem.model, {program: values.tolist() for program, values in requests.items()}
    storable = not problem.model.live
    return one_point("advice", Together(losses), plan, draws, batch=batch, files=problem.files, storable=storable)


class _Tracer:
    """Solves at whichever parameters the searches ask for."""

    def __init__(self, problem: Scenario, seed: int) -> None:
        self.problem, self.seed = problem, seed
        model, draw = problem.model, draw_of(problem, seed, 0)
        self.searches = grids.searches(draw, design := as_design(draw.A))
        self.only_noise_varies = model.matrix.fixed and model.signal is not None and model.signal.fixed
        self.on_a_path = choice.solver_for(design.form, model.signal_law.f, QP) is path.SOLVER
        self.supports: dict[tuple[Program, float], float] = {}  # mean non-zeros, by parameter

    def solve(self, requests: dict[Program, Array], draws: int, first: int = 0) -> Job[dict[Program, Array]]:
        experiment = _experiment(self.problem, requests, draws, 25 if self.only_noise_varies else 8)
        (found,) = yield from simulate([experiment], self.seed, first)
        for program, values in requests.items():
            sizes = np.nan_to_num(found[f"{program.name} support"]).mean(axis=0)
            self.supports |= {(program, value): size for value, size in zip(values, sizes, strict=True)}
        return {program: found[program.name] for program in requests}

    def refine(self, draws: int, step: float, ceiling: float) -> Job[None]:
        for turn in range(_MOST_ROUNDS):
            wanted = {p: search.ask(step, ceiling, weaker=self._stride(turn)) for p, search in self.searches.items()}
            if not (wanted := {program: values for program, values in wanted.items() if len(values)}):
                break
            for program, found in (yield from self.solve(wanted, draws)).items():
                self.searches[program].tell(wanted[program], found)
        if any(search.curve.least == math.inf for search in self.searches.values()):
            raise InputError("a program passed its optimality test at no parameter; raise `eta`, or check the matrix")

    def _stride(self, turn: int) -> int | None:
        """How many weaker parameters to try at once; None for all.

        Each iterative solve is far dearer than the one before. A path costs what its far end does, and every round
        traces it again.
        """
        model, depth = self.problem.model, max(self.supports.values(), default=0)
        if self.on_a_path and depth >= 0.9 * min(model.m, model.N):
            return None
        return 2 + turn if self.on_a_path and min(model.m, model.N) <= grids.LARGE else 1

    def cost(self) -> float:
        """CPU seconds for one draw, roughly, from the non-zeros of each of its solves. Nothing is timed."""
        supports = [self.supports[p, value] for p, search in self.searches.items() for value in search.curve.parameters]
        model, depth = self.problem.model, max(supports)
        entries = model.m * model.N
        if not self.on_a_path:
            return len(supports) * (4e-3 + 2e-8 * entries)
        solving = 2e-3 + depth * (1e-5 + 1e-11 * entries + 6e-11 * depth * model.N)
        return solving if self.only_noise_varies else 1.5 * solving + 1e-8 * entries


def _worthwhile(search: GridSearch, ceiling: float) -> RiskCurve:
    """The known parameters, without the least regularised ones after the first that is above the ceiling."""
    curve = search.curve.known
    weakness = search.weakening * curve.parameters
    if curve.heights[weakness.argmin()] ** 2 <= curve.accuracy:
        return curve  # x = 0 is best, so all the rest is above the ceiling, and yet cheap
    last = weakness[curve.heights <= ceiling].max()
    return curve[weakness <= weakness[weakness > last].min(initial=math.inf)]
