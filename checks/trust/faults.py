"""Faults put in on purpose, each of which some verdict must notice."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from checks.decision.check import Check
from checks.experiment import Measured
from checks.experiment.definition import Measure
from checks.grid import Point
from numerics.engines.gaussian import Gaussian
from numerics.model import Draw, Sample
from numerics.requests import Parameters, as_requests
from theory.statement import BigTheta, Equal, Relation, Tends, parts, relation_of


@lru_cache(maxsize=16)
def _scaled(true: Any, factor: float) -> Any:
    """An operator or noise that says of itself all that the true one does, but draws `factor` times as much."""
    faulty = {
        "draw": lambda _, *given: factor * true.draw(*given),
        "energy": lambda _, *given: factor**2 * true.energy(*given),
    }
    return type(type(true).__name__, (type(true),), faulty)(*(getattr(true, field.name) for field in fields(true)))


class _LargeGaussian(Gaussian):
    def correlations(self, zz: float) -> Any:
        return 1.1 * super().correlations(zz)

    def product(self, H: Any) -> Any:
        return 1.1**2 * super().product(H)

    def complete(self) -> Any:
        return 1.1 * super().complete()


def _scaling(key: str, factor: float, lazy: type[Gaussian] = Gaussian) -> dict[str, Any]:
    def draw(model: Any, store: Any) -> Draw:
        made = Draw(replace(model, **{key: _scaled(getattr(model, key), factor)}), store)
        made.lazy_matrix = lazy
        return made

    return {"draw_type": draw}


class _EarlyStop(Draw):
    def fit(self, requests: Parameters, **options: bool) -> Any:
        """Every engine works toward less regularisation. This one stops 0.1% short, and still reports success."""
        short = {
            key: one._replace(values=one.values + 1e-3 * one.program.direction * one.parameters(self.tau_star))
            for key, one in as_requests(requests).items()
        }
        return super().fit(short, **options)


class _Wide(np.random.Generator):
    def standard_normal(self, *args: Any, **kwargs: Any) -> Any:
        return 1.1 * super().standard_normal(*args, **kwargs)


FAULTS: dict[str, Callable[[Sample], dict[str, Any]]] = {
    "the solver stops 0.1% short": lambda sample: {"draw_type": _EarlyStop},
    "the noise is scaled by 1.2": lambda sample: _scaling("noise", 1.2),
    "the matrix sampler's entries are 10% too large": lambda sample: _scaling("matrix", 1.1, _LargeGaussian),
    "the experiments' normal sampler is 10% too wide": lambda sample: {"rng": _Wide(sample.rng.bit_generator)},
}
"""What each fault replaces in a sample."""


@dataclass(frozen=True)
class _Faulty:
    measure: Measure
    fault: str

    def __call__(self, at: Point, sample: Sample) -> Measured:
        vars(sample).update(FAULTS[self.fault](sample))
        return self.measure(at, sample)


def with_fault(check: Check, fault: str) -> Check:
    """The claim without its controls, on faulty draws that are never stored. Only its first three looks are taken."""
    experiments = [
        replace(
            e,
            name=f"{e.name}, where {fault}",
            measure=_Faulty(e.measure, fault),
            storable=False,
            draws=(e.draws[0], min(e.draws[1], 4 * e.draws[0])),
        )
        for e in check.experiments
    ]
    return replace(check, claim=replace(check.claim, controls=(), errata=()), experiments=experiments)


def misstatements(check: Check) -> Iterator[Check]:
    """Each two-sided part of the claim with a wrong constant or exponent. A one-sided part may have room for such a
    change, so it is left to its controls."""
    for part in parts(check.claim.statement) if check.claim.statement is not None else ():
        relation = relation_of(part)
        if (wrong := _wrong_side(relation)) is not None:
            statement = part.xreplace({relation: relation.func(relation.lhs, wrong, *relation.args[2:])})
            yield replace(check, claim=replace(check.claim, statement=statement, controls=(), errata=()))


def _wrong_side(relation: Relation) -> sp.Expr | None:
    if isinstance(relation, BigTheta):
        return relation.rhs * relation.trends[0].symbol ** sp.Rational(1, 4)
    if isinstance(relation, Equal | Tends) and not relation.rhs.is_infinite and not relation.rhs.is_zero:
        return relation.rhs * sp.Rational(6, 5)
    return None
