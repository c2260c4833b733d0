"""Numbers that leave the range of double precision on the way to an ordinary result, as in log(binomial(1e10, 50))."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

_SMALLEST = np.finfo(float).tiny


class Wide(NamedTuple):
    """An array of which some entries have overflowed or underflowed, with the logarithm of each entry's size."""

    value: Any
    log: Any

    @property
    def sign(self) -> Any:
        return np.copysign(1, self.value)

    @property
    def lost(self) -> Any:
        """The entries that only their logarithm still describes."""
        return ~_ordinary(self.value) & np.isfinite(self.log)


def _ordinary(value: Any) -> Any:
    return (_SMALLEST <= (size := abs(value))) & (size < np.inf)


def narrowed(number: Any) -> Any:
    return number.value if isinstance(number, Wide) else number


def widened(number: Any) -> Wide:
    return number if isinstance(number, Wide) else Wide(number, np.log(np.abs(number, dtype=float)))


def plainly(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function to which an overflow is as good as ∞, and an underflow as good as 0."""
    return lambda *operands: function(*map(narrowed, operands))


def by_logs(
    function: Callable[..., Any], logs: Callable[..., tuple[Any, Any]], steep: bool = False
) -> Callable[..., Any]:
    """`logs` gives the result's sign and logarithm. Only a `steep` function is watched for leaving the range."""

    def apply(*operands: Any) -> Any:
        wide = [operand for operand in operands if isinstance(operand, Wide)]
        value = function(*(map(narrowed, operands) if wide else operands))
        if not wide and (not steep or _ordinary(value).all()):
            return value
        sign, log = logs(*map(widened, operands))
        doubtful = reduce(np.logical_or, (operand.lost for operand in wide), ~_ordinary(value) & np.isfinite(log))
        doubtful &= ~np.isnan(sign * log)
        result = Wide(np.where(doubtful, sign * np.exp(log), value), np.where(doubtful, log, widened(value).log))
        return result if result.lost.any() else result.value

    return apply


def log_of_sum(a: Wide, b: Wide) -> tuple[Any, Any]:
    ratio = a.sign * b.sign * np.exp(-abs(a.log - b.log))
    return np.where(a.log >= b.log, a.sign, b.sign), np.maximum(a.log, b.log) + np.log1p(ratio)


def log_of_power(base: Wide, exponent: Wide) -> tuple[Any, Any]:
    return np.power(base.sign, exponent.value), base.log * exponent.value
