"""The group norm and SLOPE by compiled loops on a working set.

Importing numba takes a while, so nothing here does until it is called.
"""

from collections.abc import Callable
from functools import cache

from numerics.engines.proximal.point import CertifiedPoint
from numerics.engines.proximal.system import DenseSystem
from numerics.gauges.base import FullGauge, Origin
from numerics.problem import Array
from numerics.requests import ScaledProgram

_LARGEST_GROUP = 32
_BATCH = 4  # draws, from which the gradient method gains by sharing its products with a large or tall matrix
_WIDE = 8  # columns for each row, beyond which a working set gains more


def solver(
    system: DenseSystem, z: Array, origin: Origin, gauge: FullGauge
) -> Callable[[ScaledProgram], CertifiedPoint | None]:
    """A solver for one curve. It answers nothing unless the gauge is one of the two, and makes minimisers sparse."""
    slope = gauge.ordered and gauge.weights is not None and gauge.weights[-1] > 0
    if not (slope or (not gauge.entrywise and 0 < gauge.group_size <= min(_LARGEST_GROUP, system.N - 1))):
        return lambda target: None

    @cache
    def started() -> Callable[[ScaledProgram], CertifiedPoint | None]:
        from numerics.engines.proximal.penalised.search import MultiplierSearch

        return MultiplierSearch(system, z, origin, gauge).solve

    # The square-root Lasso's ν barely depends on λ near interpolation, so no search for λ can serve it.
    return lambda target: None if target.program.pivotal else started()(target)


def preferred(system: DenseSystem, gauge: FullGauge) -> bool:
    """Whether these loops are likely to be quicker than the gradient method, even where that does not stall."""
    small = system.A.size < (2**18 if gauge.ordered else 2**21)
    return (small and not system.tall) or len(system.zz) < _BATCH or system.N > _WIDE * system.m
