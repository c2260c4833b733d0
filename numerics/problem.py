"""What every engine is asked, and what it answers.

Engines work in error coordinates: with y = A·x₀ + η·z they solve for h = (x − x₀)/η, and never form y when η is tiny.
Plain data (A, y) is the case x₀ = 0, η = 1, z = y.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from gaugecheck.errors import unknown

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.int64]

Program: TypeAlias = Literal["ls", "ls_offset", "qp", "bp", "sqrt"]
"""Parameters are τ, τ − f(x₀), λ, σ and ν, exactly as they stand in the programs."""

_PROGRAMS = get_args(Program)

Requests: TypeAlias = Mapping[Program, Array]
"""The parameters wanted of each program, in any order. One call serves them all, so that work is shared."""


def check_programs(requests: Iterable[object]) -> None:
    """Raise InputError for the first name that is not a program's."""
    for program in requests:
        if program not in _PROGRAMS:
            raise unknown("program", str(program), _PROGRAMS)


class Uncertified(ArithmeticError):
    """A solve that failed its optimality test. The message says what would help."""


@dataclass(frozen=True)
class Fits:
    """One program's minimisers on one draw, with an entry for each parameter. LS takes the minimiser of least gauge.

    Where `certified` is false, every number is NaN.
    """

    loss: Array  # ‖x − x₀‖²/η²; NaN if η = 0
    error: Array  # ‖x − x₀‖
    prediction: Array  # ‖A(x − x₀)‖²/η²; NaN if η = 0
    residual: Array  # ‖y − Ax‖
    gauge: Array  # f(x)
    support: Array  # the gauge's own parts of x: entries, groups, rank or jumps
    certified: Mask
    infeasible: Mask  # BP with σ below the least residual; never certified
    slack: Array  # τ − f(x) where the LS constraint is not active, so that there may be other minimisers; else 0
    x: Array | None = None  # a row for each parameter, if asked for

    @classmethod
    def blank(cls, count: int, N: int | None = None) -> Self:
        """Uncertified entries for an engine to fill in, with room for the minimisers if their length N is given."""
        numbers = ("loss", "error", "prediction", "residual", "gauge", "support", "slack")
        return cls(
            **{name: np.full(count, np.nan) for name in numbers},
            certified=np.zeros(count, dtype=bool),
            infeasible=np.zeros(count, dtype=bool),
            x=None if N is None else np.full((count, N), np.nan),
        )
