import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from numerics.geometry import cone_distance

G = np.random.default_rng(0).standard_normal(30)


@pytest.mark.parametrize("nonnegative", [False, True])
@pytest.mark.parametrize("s", [1, 7, 30])
@pytest.mark.parametrize("g", [G, -G])
def test_cone_distance_is_the_least_distance_to_a_dilated_subdifferential(g, s, nonnegative):
    def distance(t):
        nearest = np.append(np.full(s, t), np.clip(g[s:], -np.inf if nonnegative else -t, t))
        return np.linalg.norm(g - nearest)

    found = minimize_scalar(distance, bounds=(0, 4), method="bounded", options={"xatol": 1e-12})
    assert cone_distance(g, s, nonnegative=nonnegative) == pytest.approx(found.fun)
