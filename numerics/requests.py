"""From the programs and parameters that a user names to what the solvers are asked."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gaugecheck.errors import unknown
from numerics.formulations import LS, PROGRAMS, Program
from numerics.gauges.base import EPSILON
from numerics.problem import Array

HUGE = 1e150  # stands in for a larger λ, σ or ν, which has the same minimiser if the gauge vanishes at it
_ROUNDING = 16 * EPSILON  # relative; two ways of computing f(x₀) agree this closely

ProgramName: TypeAlias = str
"""A key of `PROGRAMS`, whose parameter is as it stands in the program; or "ls_offset", for τ − f(x₀)."""


class ScaledProgram(NamedTuple):
    """A program at one offset, in units of η."""

    program: Program
    parameter: float


class Request(NamedTuple):
    """One program at several offsets from its origin, in any order.

    A τ that was given as such is kept so, and marked `absolute`: its offset would lose a τ far below f(x₀).
    """

    program: Program
    values: Array
    absolute: bool = False

    @property
    def symbol(self) -> str:
        """What the values are of, for messages."""
        return self.program.symbol + " − f(x₀)" * (self.program.limits_gauge and not self.absolute)

    def parameters(self, tau_star: float) -> Array:
        """The parameters as they stand in the program."""
        return self.values if self.absolute else self.values + self.program.origin(tau_star)

    def scaled(self, tau_star: float, eta: float) -> list[ScaledProgram]:
        """In units of η, or of 1 if η = 0."""
        program, offsets = self.program, self.values.tolist()
        if self.absolute:  # τ = f(x₀), computed another way, must not become an offset that dwarfs the noise
            offsets = [0.0 if abs(tau - tau_star) < _ROUNDING * tau_star else tau - tau_star for tau in offsets]
        unit, largest = float(eta or 1.0) ** program.noise_power, HUGE if program.direction > 0 else math.inf
        return [ScaledProgram(program, min(offset / unit, largest)) for offset in offsets]

    def targets(self, tau_star: float, eta: float) -> list[tuple[int, ScaledProgram]]:
        """The valid ones of those with their places, from the most regularised to the least."""
        origin, scaled = self.program.origin(tau_star), self.scaled(tau_star, eta)
        least = -origin * (1 + _ROUNDING) / float(eta or 1.0) if origin < math.inf else math.nan
        order = np.argsort(-self.program.direction * self.values).tolist()
        return [(i, scaled[i]) for i in order if scaled[i].parameter >= least]


Requests: TypeAlias = Mapping[Any, Request]
"""One call serves them all, so that work is shared. The answers come back under the same keys."""

Parameters: TypeAlias = Mapping[Any, ArrayLike | Request]
"""The parameters wanted of each `ProgramName`, or the offsets wanted of each `Program`."""


def as_request(key: ProgramName | Program, values: ArrayLike = ()) -> Request:
    """The one place where a program's name is read. Raises InputError for an unknown one."""
    if isinstance(key, Program):
        program = key
    elif key == "ls_offset":
        program = LS
    elif isinstance(key, str) and key in PROGRAMS:
        program = PROGRAMS[key]
    else:
        raise unknown("program", str(key), [*PROGRAMS, "ls_offset"])
    return Request(program, np.array(values, dtype=float, ndmin=1), program.limits_gauge and key == program.name)


def as_requests(given: Parameters) -> dict[Any, Request]:
    return {key: values if isinstance(values, Request) else as_request(key, values) for key, values in given.items()}
