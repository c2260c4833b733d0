"""What every engine is asked, and what it answers.

Engines work in error coordinates: with y = A·x₀ + η·z they solve for h = (x − x₀)/η, and never form y when η is tiny.
Plain data (A, y) is the case x₀ = 0, η = 1, z = y.
"""

from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.int64]


class Uncertified(ArithmeticError):
    """A solve that failed its optimality test. The message says what would help.

    `solve` and `loss_curves` raise it in place of returning a number that may be wrong.

    >>> import numerics
    >>> try:
    ...     numerics.solve([[1.0, 2.0]], [1e-200], "qp", 1e-201, gauge="l2")
    ... except Uncertified as failure:
    ...     print(str(failure).split(";")[0])
    qp at λ = 1e-201 failed its optimality test
    """


@dataclass(frozen=True)
class SparseSolution:
    """A minimiser on the entries that were drawn. On all others of the N, both x and x₀ are 0.

    The arrays are aligned and hold whole groups. Entries keep their places, unless the gauge is blind to places.
    """

    x: Array
    x0: Array
    error: Array  # x − x₀, as the solver found it: subtracting would lose it when η is tiny
    eta: float
    N: int

    @property
    def h(self) -> Array:
        """(x − x₀)/η."""
        return self.error / self.eta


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
    solutions: NDArray[Any] | None = None  # a SparseSolution or None for each parameter, if asked for

    @classmethod
    def blank(cls, count: int, N: int | None = None, *, solutions: bool = False) -> Self:
        """Uncertified entries for an engine to fill in, with room for x if its length N is given."""
        numbers = ("loss", "error", "prediction", "residual", "gauge", "support", "slack")
        return cls(
            **{name: np.full(count, np.nan) for name in numbers},
            certified=np.zeros(count, dtype=bool),
            infeasible=np.zeros(count, dtype=bool),
            x=None if N is None else np.full((count, N), np.nan),
            solutions=np.full(count, None) if solutions else None,
        )
