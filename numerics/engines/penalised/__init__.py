"""QP for the group norm and SLOPE by compiled loops on a working set. See docs/proximal-solver.md.

Importing numba takes a while, so nothing here does until it is called.
"""

import numpy as np

from numerics.gauges import FullGauge
from numerics.gauges.group import Group
from numerics.gauges.ordered import Slope
from numerics.problem import Array

LARGEST_GROUP = 32


def serves(gauge: FullGauge, N: int) -> bool:
    """Whether the gauge is one of the two, and makes minimisers sparse."""
    if isinstance(gauge, Slope):
        return bool(gauge.weights[-1] > 0)
    return isinstance(gauge, Group) and gauge.size <= min(LARGEST_GROUP, N - 1)


def curve(A: Array, u: Array, z: Array, lambdas: Array, gauge: FullGauge) -> tuple[Array, Array]:
    """A minimiser and its residual at y = Au + z for each of the falling λ, up to the first that is not solved."""
    from numerics.engines.compiled.jit import load
    from numerics.engines.compiled.matrix import storage
    from numerics.engines.penalised.rounds import follow

    load()
    y = z + A @ u if u.any() else z.copy()
    if isinstance(gauge, Slope):
        return follow(*storage(A), u, y, lambdas, 1, np.array(gauge.weights, dtype=float))
    assert isinstance(gauge, Group)
    return follow(*storage(A), u, y, lambdas, gauge.size, np.empty(0))
