"""The prover's budget. Work is counted and not timed, so a slow machine finds exactly what a fast one does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import RLock
from typing import TypeVar

from flint import ctx

STEPS = 1_500_000  # for one statement; a step is about one product of two monomials, or a few microseconds
BITS = 192  # the usual precision of balls: a margin of fourth order is still seen at a distance of 10⁻¹²

_Value = TypeVar("_Value")


class Stuck(Exception):
    """A method does not apply, or has used up its share of the budget. Nothing follows about the claim."""


class Undefined(Exception):
    """A formula is certainly not a real number."""


@dataclass
class _Meter:
    left: int = 0
    reserved: int = 0  # for the callers of the present attempt


_meter = _Meter()
_lock = RLock()  # flint has one precision for the whole process, so threads take turns


@contextmanager
def budget(steps: int = STEPS) -> Iterator[None]:
    """All of the prover's work is done inside this."""
    with _lock, ctx.workprec(BITS):
        before = _meter.left, _meter.reserved
        _meter.left, _meter.reserved = steps, 0
        try:
            yield
        finally:
            _meter.left, _meter.reserved = before


def spend(steps: int) -> None:
    if _meter.left - steps < _meter.reserved:
        _meter.left = _meter.reserved
        raise Stuck("the budget is used up")
    _meter.left -= steps


def attempt(method: Callable[[], _Value], share: float = 1, most: int = STEPS) -> _Value | None:
    """The result of a method that may use a share of what is left, or None if it gets stuck."""
    reserved = _meter.reserved
    _meter.reserved = _meter.left - min(int(share * (_meter.left - reserved)), most)
    try:
        return method()
    except (Stuck, RecursionError):
        return None
    finally:
        _meter.reserved = reserved


def if_defined(method: Callable[[], _Value], share: float = 1, most: int = STEPS) -> _Value | None:
    """As `attempt`, and also None if a formula on the way is undefined."""
    with suppress(Undefined):
        return attempt(method, share, most)
    return None
