"""A gauge that is known only through its prox, as an atom of the splitting solver."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from numerics.problem import Array
from numerics.splitting.atoms import Atom, Derivative, Path, lengths

_NUDGE = 1e-6  # relative, of the threshold; the slope that it gives only guides searches


@dataclass(frozen=True, eq=False)
class Opaque(Atom):
    gauge: Any  # a FullGauge

    @cached_property
    def _origin(self) -> Any:
        return self.gauge.origin(self.u)

    @property
    def level(self) -> float:
        return self._origin.value

    @cached_property
    def rounding(self) -> float:
        return self.gauge.rounding(self.u)

    def parts(self, blur: float) -> int:
        return self.gauge.parts(self.u, blur)

    def path(self, V: Array) -> Path:
        rows = [self.gauge.shrinkage(np.nan_to_num(v), self._origin) for v in V]

        def removed(t: Array) -> Array:
            return V - np.array([row.step(at) for row, at in zip(rows, t, strict=True)])

        def excess(t: Array) -> tuple[Array, Array]:
            nudge = _NUDGE * (t + 1e-3 * lengths(V)) + 100 * self.rounding + 1e-300
            beyond, value = (
                np.array([row.excess(at) for row, at in zip(rows, s, strict=True)]) for s in (t + nudge, t)
            )
            return value, np.maximum(value - beyond, 0) / nudge

        def derivative(t: Array) -> Derivative:
            t, eye = np.maximum(t, 1e-9 * lengths(V)), np.eye(len(self.u))
            J = rows[0].curvature(t[0], eye)
            return Derivative([eye - J], [], J @ removed(t)[0] / t[0])

        return Path(removed, excess, derivative)
