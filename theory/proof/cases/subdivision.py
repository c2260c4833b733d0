"""Halving a box until each piece is settled. Unbounded sides are halved on a logarithmic scale."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import TypeVar

from flint import fmpq

from theory.exact.balls import Number
from theory.exact.budget import Stuck, spend
from theory.proof.cases.regions import Extent

FINEST = 700  # bits in a point of division: about 10^±200, or a width of 10⁻²⁰⁰
_Name = TypeVar("_Name", bound=str)


def subdivide(box: Mapping[_Name, Extent], settled: Callable[[Mapping[_Name, Extent]], bool]) -> int:
    """The number of pieces. They are taken largest first, and include their ends."""
    names = sorted(box)
    pending, pieces, open_ = deque([(dict(box), 0)]), 0, False
    while pending:
        spend(10)
        piece, turn = pending.popleft()
        if settled(piece):
            pieces += 1
            continue
        order = [names[(turn + step) % len(names)] for step in range(len(names))]
        name = next((name for name in order if not piece[name].is_point), None)
        if name is None or (point := middle(piece[name])).height_bits() > FINEST:
            open_ = True
            continue
        low, high, kind = piece[name]
        for half in (Extent(low, point, kind), Extent(point + (kind == "whole"), high, kind)):
            pending.append((piece | {name: half}, names.index(name) + 1))
    if open_:
        raise Stuck("subdivision does not end")
    return pieces


def middle(sides: Extent) -> Number:
    """A simple number inside the range; for integers, one below its upper end if there is one."""
    point = _middle(sides.low, sides.high)
    return fmpq(point.floor()) if sides.kind == "whole" else point


def _middle(low: Number | None, high: Number | None) -> Number:
    if low is None or low < 0:
        return fmpq(0) if high is None or high > 0 else -_middle(-high, None if low is None else -low)
    if high is None:
        return fmpq(1) if low < 1 else fmpq(2) ** (_bits(low) * 3 // 2 + 2)
    if low == 0:
        return fmpq(1) if high > 1 else fmpq(2) ** (_bits(high) * 3 // 2 - 2)
    if high > 16 * low:
        return fmpq(2) ** ((_bits(low) + _bits(high)) // 2)
    return simplest((3 * low + 2 * high) / 5, (2 * low + 3 * high) / 5)


def _bits(value: Number) -> int:
    """log₂, to within 1."""
    return value.p.bit_length() - value.q.bit_length()


def simplest(low: Number, high: Number) -> Number:
    """The fraction with the least denominator from low to high, by continued fractions."""
    quotients = []
    while (whole := fmpq(low.ceil())) > high:
        quotients.append(whole - 1)
        low, high = 1 / (high - whole + 1), 1 / (low - whole + 1)
    spend(1 + len(quotients))
    for quotient in reversed(quotients):
        whole = quotient + 1 / whole
    return whole
