"""The parameter `best`: its candidates are found before any draw, and one is chosen once a cell's draws are in."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np

from checks.conjecture.measure import CANDIDATE, Plan, measure
from checks.execution.fingerprint import UserFiles, measuring
from checks.execution.runner import Job
from checks.execution.store import Arrays
from checks.experiment.bracket import Bracket, join
from checks.experiment.definition import Experiment
from numerics.model import Model
from numerics.problem import Array


@dataclass(frozen=True, eq=False)
class _Pilot:
    """The candidates of some plans of one model. Finding them can cost as much as hundreds of draws."""

    plans: list[Plan]
    files: UserFiles
    kept: bool

    @property
    def key(self) -> str:
        # Two live gauges may print alike.
        asked = [(plan.model, plan.program) for plan in self.plans] if self.kept else id(self)
        return sha256(repr((measuring(measure.__module__), self.files.digest, asked)).encode()).hexdigest()

    @property
    def storable(self) -> bool:
        return self.kept and self.files.unchanged

    @property
    def series(self) -> str | None:
        return self.files.series(self.key)

    def __call__(self) -> Arrays:
        return {"candidates": np.array([plan.with_candidates().parameters for plan in self.plans])}


def find_candidates(experiment: Experiment) -> Job[Experiment]:
    """Each model's pilot is a task, so that it runs once, beside the others, and not again in every worker."""
    points = experiment.plans or []
    waiting: dict[Model, list[Plan]] = defaultdict(list)
    for plan in (plan for point in points for plan in point if plan.program and not plan.parameters):
        waiting[plan.model].append(plan)
    if not waiting:
        return experiment
    pilots = yield [_Pilot(plans, experiment.files, experiment.storable) for plans in waiting.values()]
    ready = {
        id(plan): replace(plan, parameters=tuple(candidates))
        for plans, pilot in zip(waiting.values(), pilots, strict=True)
        for plan, candidates in zip(plans, pilot["candidates"].tolist(), strict=True)
    }
    return replace(experiment, plans=[[ready.get(id(plan), plan) for plan in point] for point in points])


def choose_best(columns: dict[str, Bracket]) -> dict[str, Bracket]:
    """Replace each measure's candidates by the one of least risk, which is one for each point, not for each draw.

    The least mean of a sample is too low, so it gives only the low end. The high end takes each half of the draws at
    the parameter that the other half prefers.
    """
    stacked: dict[str, list[Bracket]] = defaultdict(list)
    for label, column in columns.items():
        stacked[label.partition(CANDIDATE)[0]].append(column)
    chosen = {name: candidates[0] for name, candidates in stacked.items() if len(candidates) == 1}
    for name in (name.removesuffix(".risk") for name in stacked if name.endswith(".risk")):
        values, risk, parameter = (join(stacked[name + part], np.dstack) for part in ("", ".risk", ".parameter"))
        odd = np.arange(len(risk.low)) % 2 == 1
        best, *halves = (_least(risk.low[draws]) for draws in (slice(None), odd if odd.any() else ~odd, ~odd))
        held_out = np.where(odd[:, None], halves[1], halves[0])

        chosen[f"{name}.parameter"] = Bracket.exactly(_take(parameter.low, best))
        if not np.array_equal(values.low, risk.low, equal_nan=True):  # another quantity, at the parameter of least risk
            chosen[name] = values.map(partial(_take, index=best))
            continue
        low = np.where(_enclosed(risk.low.mean(axis=0), parameter.low[0], best), _take(values.low, best), -np.inf)
        low, high = np.where(np.isnan(_take(values.low, best)), np.nan, low), _take(values.high, held_out)
        chosen[name] = Bracket(low, high)
    return chosen


def _take(array: Array, index: Any) -> Array:
    """From an array (draws, points, candidates), the candidate that `index` names for each point or each draw."""
    return np.take_along_axis(array, np.broadcast_to(index, array.shape[:2])[..., None], axis=2)[..., 0]


def _least(risk: Array) -> Any:
    return np.nan_to_num(risk.mean(axis=0), nan=np.inf).argmin(axis=1)


def _enclosed(risk: Array, parameters: Array, best: Any) -> Any:
    """Whether the risk is seen to stop falling around the best candidate. If not, it may be lower still elsewhere."""
    least, chosen = (np.take_along_axis(values, best[:, None], axis=1) for values in (risk, parameters))
    level = ((risk <= least * (1 + 1e-3)) & (parameters != chosen)).any(axis=1) | (np.ptp(parameters, axis=1) == 0)
    below, above = (((risk >= least) & side).any(axis=1) for side in (parameters < chosen, parameters > chosen))
    return level | ((below | (chosen[:, 0] == 0)) & above)
