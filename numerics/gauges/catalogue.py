"""Gauges by name."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from gaugecheck import arrays, hooks
from gaugecheck.arithmetic import calculate
from gaugecheck.errors import InputError, blaming
from gaugecheck.names import look_up
from numerics.gauges.base import FullGauge, Gauge
from numerics.gauges.custom import self_test
from numerics.gauges.group import Euclidean, Group
from numerics.gauges.l1 import L1Family
from numerics.gauges.nuclear import Nuclear
from numerics.gauges.ordered import KSupport, Maximum, Slope
from numerics.problem import Array

MAX_STORED = 10**8
"""The largest N for a gauge that needs an array of N entries before any signal is drawn."""


def make_gauge(spec: str | Gauge, N: int) -> FullGauge:
    """The gauge on N entries that `spec` stands for.

    Args:
        spec: A name such as "group(size=4)", "file.py:MyGauge", or an object with `value` and `prox`.
        N: The length of the vectors that it measures.

    Returns:
        The gauge, with its projection, polar and own kind of signal. A user's own is first put through `self_test`.

    >>> make_gauge("group(size=2)", 4).value(np.array([3.0, 4.0, 0.0, 1.0]))
    6.0
    """
    if isinstance(spec, str) and not hooks.is_hook(spec):
        name, arguments = _parsed(spec)
        with blaming(f"gauge {name}"):
            return CATALOGUE[name](N, **arguments)
    found = hooks.load(spec) if isinstance(spec, str) else spec
    gauge = _instance(found) if isinstance(found, type) else found
    if isinstance(gauge, FullGauge):
        return gauge
    return self_test(gauge, _stored(N))


@cache
def _instance(kind: type) -> Gauge:
    try:
        return kind()
    except Exception as error:
        raise InputError(f"cannot call {kind.__name__}(): {error}; name an instance of it instead") from error


@cache
def _parsed(spec: str) -> tuple[str, dict[str, str]]:
    return look_up("gauge", spec, CATALOGUE)


def _stored(N: int) -> int:
    if N > MAX_STORED:
        raise InputError(f"N = {N} is too large for a gauge that stores every entry; the limit is {MAX_STORED:.0e}")
    return N


def _count(key: str, text: str, N: int, *, divides: bool = False) -> int:
    value = float(calculate(text, {"N": N}))
    count = round(value)
    if not math.isclose(value, count, rel_tol=1e-12) or not 1 <= count <= N:
        raise InputError(f"{key} must be a whole number from 1 to N = {N}, not {value:g}")
    if divides and N % count:
        raise InputError(f"N = {N} is not a multiple of {key} = {count}")
    return count


def _weights(text: str, N: int) -> Array:
    if not arrays.is_array_file(text):
        return calculate(text, {"j": np.arange(1.0, _stored(N) + 1), "N": N}) * np.ones(N)
    weights = arrays.read_vector(text)
    if weights.size != N:
        raise InputError(f"{text} has {weights.size} weights, but N = {N}")
    return weights


def _weighted(N: int, weights: str) -> FullGauge:
    w = _weights(weights, N)
    if not (w > 0).all():
        raise InputError(f"weights must be positive, but weight {w.argmin() + 1} is {w.min():g}")
    return L1Family(w)


def _slope(N: int, weights: str = "sqrt(log(2*N/j))") -> FullGauge:
    w = _weights(weights, N)
    if not (w[0] > 0 and w[-1] >= 0 and (np.diff(w) <= 0).all()):
        raise InputError("weights must start positive, never increase and never be negative")
    return Slope(w)


def _nuclear(N: int, rows: str | None = None) -> FullGauge:
    if rows is None and math.isqrt(N) ** 2 != N:
        raise InputError(f"N = {N} is not a square; take N = {round(math.sqrt(N)) ** 2}, or write nuclear(rows=…)")
    return Nuclear(math.isqrt(N) if rows is None else _count("rows", rows, N, divides=True))


def _variation(N: int) -> FullGauge:
    # Imported on demand, since numba is slow to load.
    from numerics.gauges.variation import TotalVariation

    return TotalVariation()


CATALOGUE: dict[str, Callable[..., FullGauge]] = {
    "l1": lambda N: L1Family(),
    "nonnegative": lambda N: L1Family(nonnegative=True),
    "weighted": _weighted,
    "group": lambda N, size: Group(_count("size", size, N, divides=True)),
    "nuclear": _nuclear,
    "l2": lambda N: Euclidean(N),
    "linf": lambda N: Maximum(np.eye(1, _stored(N))[0]),
    "slope": _slope,
    "tv": _variation,
    "ksupport": lambda N, k: KSupport(_count("k", k, N)),
}
"""Each builder takes N and the text of the gauge's arguments."""
