"""Choosing a program. Nobody knows the best parameter in practice, so tolerance counts before risk."""

import math
from collections.abc import Mapping

from checks.advice.tuning import Tuning
from checks.grid import number
from numerics.formulations import PROGRAMS

FORGIVING = 1.5  # the least ratio of the ends of a tolerance that can be hit without knowing x₀
WORTHWHILE = 0.9  # the share of another program's risk below which a change pays
_PREFERENCE = ("qp", "bp", "ls")  # QP is always feasible, and LS needs f(x₀)


def recommend(programs: Mapping[str, Tuning]) -> tuple[str, str]:
    """The first forgiving program that no other clearly beats or, if none forgives, the widest; and the reason."""
    forgiving = [name for name in _PREFERENCE if programs[name].span >= FORGIVING]
    unbeaten = (name for name in forgiving if not any(_beats(programs[other], programs[name]) for other in forgiving))
    chosen = next(unbeaten, max(_PREFERENCE, key=lambda name: programs[name].span))
    own = programs[chosen]
    sentences = [f"{chosen.upper()} reaches a risk of {number(own.risk)}, and {leeway(chosen, own)}."]
    for name in (name for name in _PREFERENCE if name != chosen):
        other = programs[name]
        if name not in forgiving:
            verdict = f"but {leeway(name, other)}"
        elif _beats(own, other):
            verdict = "which is clearly worse"
        else:
            verdict = "which is no better" if other.risk >= own.risk else "which is not clearly better"
        sentences.append(f"{name.upper()} reaches {number(other.risk)}, {verdict}.")
    return chosen, " ".join(sentences)


def margins(tuning: Tuning) -> tuple[float, float]:
    """The shares by which the parameter may fall short of its best value, which must be positive, and exceed it."""
    low, high = tuning.tolerance_offsets
    above = math.inf if high is None else high - tuning.best_offset
    return (tuning.best_offset - low) / tuning.best_parameter, above / tuning.best_parameter


def percent(share: float) -> str:
    return f"{number(100 * share, 2)}%"


def leeway(name: str, tuning: Tuning) -> str:
    symbol, (low, high) = PROGRAMS[name].symbol, tuning.tolerance
    if high is None:
        return f"stays within twice that for every {symbol}" + (f" above {number(low)}" if low else "")
    if low == 0:
        return f"stays within twice that for every {symbol} up to {number(high)}" if high else f"only at {symbol} = 0"
    errors = zip(margins(tuning), ("too small", "too large"), strict=True)
    allowed = " or ".join(f"{percent(share)} {side}" for share, side in errors if share)
    return f"stays within twice that {'only ' * (tuning.span < FORGIVING)}if {symbol} is at most {allowed or 'exact'}"


def _beats(one: Tuning, other: Tuning) -> bool:
    high = one.risk_interval[1]
    return one.risk < WORTHWHILE * other.risk and high is not None and high < other.risk_interval[0]
