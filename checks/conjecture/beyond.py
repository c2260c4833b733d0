"""A conjecture's model far beyond its sweep: its formulas, `dim`, and the risks that have a closed form as η → 0."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp
from mpmath import mp

from checks.conjecture import plans
from checks.conjecture.schema import Measure
from checks.conjecture.values import Scope, formula
from checks.experiment.facts import BeyondTransition, Lookup, OutOfReach
from checks.grid import Grid
from checks.inference import far
from numerics.asymptotics.low_noise import SparseCone, sparse_cone
from numerics.cones import magnitudes_of
from numerics.formulations import LS, QP
from numerics.models.part import as_part
from numerics.specification import PARTS
from theory.symbols import inputs

LOW_NOISE = 100  # the least amplitude, in units of η, at which the noise is taken to vanish
_GAP = 1  # dim lies about this far below min D, at most
_FINITE_SIZE = 3  # the risk's relative error is about this many times 1/dim + 1/(m − dim)


@dataclass(frozen=True)
class Beyond:
    """The `Continuation` of a conjecture. `scopes` has the symbols at each point of the grid."""

    grid: Grid
    scopes: Sequence[Scope]
    measures: Mapping[str, Measure]
    where: sp.Basic | None

    @property
    def closed(self) -> Collection[str]:
        return {"dim", *self.measures, *(f"{name}.predicted" for name in self.measures)}

    @cached_property
    def _places(self) -> dict[tuple[Any, ...], Scope]:
        return {self._place(self.grid.point(row)): scope for row, scope in enumerate(self.scopes)}

    def _place(self, point: Mapping[str, Any]) -> tuple[Any, ...]:
        return tuple(point[axis] for axis in self.grid.axes)

    def along(self, points: Sequence[Mapping[str, Any]], axis: str, value: Any, *, shifted: bool = False) -> Lookup:
        near = [self._places[self._place(point)] for point in (points[0], points[-1])]
        if axis not in near[0].chosen:
            raise OutOfReach
        scope = _FarScope({**near[0].chosen, axis: value}, near, shifted=shifted)
        if "N" in scope.chosen and scope["N"] < 1:  # which also tries whether N can be computed here
            raise OutOfReach
        conditions = () if self.where is None else sp.And.make_args(self.where)
        # A condition on the axis alone only says where the sweep is to stop.
        if not all(far.evaluate(test, scope.__getitem__) for test in conditions if inputs(test) != {axis}):
            raise OutOfReach

        def lookup(name: str) -> Any:
            measure = self.measures.get(name.removesuffix(".predicted"))
            return scope[name] if measure is None else _risk(measure, scope)

        return lookup


class _FarScope(Scope):
    """The symbols in arbitrary precision. The gauge and the laws are those of `near`, the two ends of the line."""

    def __init__(
        self, chosen: Mapping[str, Any], near: list[Scope], parent: "_FarScope | None" = None, *, shifted: bool
    ) -> None:
        super().__init__(chosen, near[0].context, parent)
        self.near, self.shifted = near, shifted

    def _work_out(self, name: str) -> Any:
        if name == "dim":
            return self.cone.dimension - _GAP * self.shifted
        if name == "tau_star":
            return self["amplitude"] * self.cone.s
        if isinstance(choice := self.chosen[name], sp.Expr):
            choice = far.evaluate(choice, self.__getitem__)
        if not isinstance(choice, mp.mpf):
            raise OutOfReach
        return mp.nint(choice) if name in self.context.whole else choice

    def __getitem__(self, name: str) -> Any:
        if name not in self.chosen and name not in ("dim", "tau_star"):
            raise OutOfReach
        return super().__getitem__(name)

    @cached_property
    def cone(self) -> SparseCone:
        first, last = (magnitudes_of(scope.signal.f) if scope.signal.own else None for scope in self.near)
        if (
            first is None
            or first != last
            or not self.near[0].signal.block
            or not 0 < self["s"] * first.size <= self["N"]
        ):
            raise OutOfReach
        return sparse_cone(first, self["N"] / first.size, self["s"])


def _risk(measure: Measure, shared: _FarScope) -> Any:
    """The mean loss or error of tuned LS, or of QP at any λ, with a Gaussian matrix or the identity."""
    scope = shared
    if given := plans.overrides(tuple(measure.given().items())):
        near = [Scope(given, end.context, end) for end in shared.near]
        scope = _FarScope(given, near, shared, shifted=shared.shifted)
    if measure.python or measure.program not in (LS, QP) or not measure.quantity.predictable:
        raise OutOfReach
    at, other_end = (end.plain() for end in scope.near)
    if at["noise"] != other_end["noise"]:  # its arguments move along the line, and so may its tail
        raise OutOfReach
    matrix, noise = (as_part(at[key], PARTS[key], at) for key in ("matrix", "noise"))
    lawful = noise.gaussian if matrix.identity else matrix.gaussian and noise.unit_variance
    if not lawful or at.get("misfit") or at.get("observe") not in (None, "linear"):
        raise OutOfReach
    cone, m, eta = scope.cone, mp.inf if matrix.identity else scope["m"], scope["eta"]
    if m <= cone.dimension:
        raise BeyondTransition if m < cone.dimension * (1 - far.NEGLIGIBLE) else OutOfReach
    try:
        t = _threshold(measure, scope, m)
    except ArithmeticError as error:
        raise OutOfReach from error
    distance = cone.distance(t)
    noise_gain = 1 / (1 - distance / m)
    _require_low_noise(scope, t * mp.sqrt(noise_gain))
    risk = distance * noise_gain * (1 - scope.shifted * _FINITE_SIZE * (1 / distance + 1 / (m - distance)) / 2)
    if risk <= 0:
        raise OutOfReach
    return measure.quantity.from_loss(risk, eta)


def _threshold(measure: Measure, scope: _FarScope, m: Any) -> Any:
    cone = scope.cone
    if measure.parameter == "best":
        if measure.program == LS:
            raise OutOfReach
        return cone.t
    parameter = formula(measure.parameter)
    if measure.program == LS:
        if not parameter.is_Symbol or parameter.name not in ("tuned", "tau_star"):
            raise OutOfReach
        return cone.t
    tuned = scope["eta"] * cone.t * mp.sqrt(1 - cone.dimension / m)
    lam = far.evaluate(parameter, lambda name: tuned if name == "tuned" else scope[name]) / scope["eta"]
    return lam if m == mp.inf else cone.threshold(m, lam)


def _require_low_noise(scope: _FarScope, threshold: Any) -> None:
    """A large, constant amplitude/η stands for η → 0 taken first. One that moves must stay far above the threshold."""
    ratio, near = scope["amplitude"] / scope["eta"], scope.near[0]
    constant = ratio < 1e300 and math.isclose(ratio, near["amplitude"] / near["eta"], rel_tol=1e-9)
    if ratio < LOW_NOISE * (1 if constant else threshold):
        raise OutOfReach
