"""Faults put in on purpose, each of which some verdict must notice."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import Any
from unittest.mock import patch

import numpy as np
import sympy as sp

from checks.decision.check import Check
from checks.experiment import Measured
from checks.experiment.definition import Measure
from checks.grid import Point
from numerics import draw
from numerics.engines.gaussian import Gaussian
from numerics.laws import Law, noise_energy
from numerics.model import Draw, Model, Sample
from numerics.requests import Parameters, as_requests
from theory.statement import BigTheta, Equal, Relation, Tends, parts, relation_of


def _scaled(law: str, factor: float) -> AbstractContextManager[Any]:
    """Multiply what the model's `matrix_law` or `noise_law` draws."""
    find = vars(Model)[law].func

    def faulty(model: Model) -> Law:
        true = find(model)
        return Law(true.name, lambda rng, at: factor * true.draw(rng, at))

    return patch.object(Model, law, property(faulty))


@contextmanager
def _loud_noise() -> Iterator[None]:
    with _scaled("noise_law", 1.2), patch.object(draw, "noise_energy", lambda *given: 1.2**2 * noise_energy(*given)):
        yield


@contextmanager
def _large_matrix() -> Iterator[None]:
    def times(method: str, factor: float) -> AbstractContextManager[Any]:
        true = getattr(Gaussian, method)
        return patch.object(Gaussian, method, lambda *given: factor * true(*given))

    with _scaled("matrix_law", 1.1), times("correlations", 1.1), times("product", 1.1**2), times("complete", 1.1):
        yield


class _Wide(np.random.Generator):
    def standard_normal(self, *args: Any, **kwargs: Any) -> Any:
        return 1.1 * super().standard_normal(*args, **kwargs)


def _wide_normals() -> AbstractContextManager[Any]:
    own = vars(Sample)["rng"].fget
    return patch.object(Sample, "rng", property(lambda sample: _Wide(own(sample).bit_generator)))


def _early_stop() -> AbstractContextManager[Any]:
    """Every engine works toward less regularisation. This one stops 0.1% short, and still reports success."""
    fit = Draw.fit

    def faulty(self: Draw, requests: Parameters, **options: bool) -> Any:
        short = {
            key: one._replace(values=one.values + 1e-3 * one.program.direction * one.parameters(self.tau_star))
            for key, one in as_requests(requests).items()
        }
        return fit(self, short, **options)

    return patch.object(Draw, "fit", faulty)


FAULTS: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "the solver stops 0.1% short": _early_stop,
    "the noise is scaled by 1.2": _loud_noise,
    "the matrix sampler's entries are 10% too large": _large_matrix,
    "the experiments' normal sampler is 10% too wide": _wide_normals,
}


@dataclass(frozen=True)
class _Faulty:
    measure: Measure
    fault: str

    def __call__(self, at: Point, sample: Sample) -> Measured:
        with FAULTS[self.fault]():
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
