from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog, minimize, minimize_scalar

from checks.papers.berk.numerics.supports import (
    capped_support,
    effectively_sparse_direction,
    effectively_sparse_support,
    hull_gauge,
    normal_sparse_support,
    sparse_support,
)

RNG = np.random.default_rng(0)
VECTORS = [RNG.standard_normal(30), np.ones(9), np.array([3, -3, 3, 1, 1, 0.0]), np.eye(5)[2], np.zeros(4)]


@pytest.mark.parametrize("s", [1, 3, 4])
@pytest.mark.parametrize("g", VECTORS)
def test_sparse_support_is_the_greatest_norm_on_any_support(g, s):
    assert sparse_support(g, s) == pytest.approx(np.linalg.norm(list(combinations(g, s)), axis=1).max())


@pytest.mark.parametrize("s", [1, 7, 50])
def test_normal_sparse_support_has_the_quantiles_of_whole_vectors(s):
    rng, levels = np.random.default_rng(s), [0.1, 0.5, 0.9]
    whole = np.quantile(sparse_support(rng.standard_normal((10_000, 50)), s), levels)
    assert np.quantile(normal_sparse_support(rng, 50, s, 10_000), levels) == pytest.approx(whole, rel=0.02)


@pytest.mark.parametrize("s", [0.5, 1, 2, 3, 4.5, 9, 100])
@pytest.mark.parametrize("g", VECTORS)
def test_effectively_sparse_support_is_the_least_dual_value(g, s):
    def dual(t):
        return np.sqrt(s) * t + np.linalg.norm(np.maximum(np.abs(g) - t, 0))

    found = minimize_scalar(dual, bounds=(0, 4), method="bounded", options={"xatol": 1e-12})
    assert effectively_sparse_support(g, s) == pytest.approx(min(found.fun, dual(0), dual(np.abs(g).max())), rel=1e-7)


@pytest.mark.parametrize("s", [1, 2, 4.5, 100])
def test_effectively_sparse_direction_is_feasible_and_attains_the_support(s):
    g = VECTORS[0]
    x = effectively_sparse_direction(g, s)
    assert np.linalg.norm(x) == pytest.approx(1)
    assert np.abs(x).sum() <= np.sqrt(s) + 1e-12
    assert g @ x == pytest.approx(effectively_sparse_support(g, s))


@pytest.mark.parametrize("shape", [(4, 9), (8, 5)])
@pytest.mark.parametrize("r", [0.05, 0.6, 1.2, 10])
def test_capped_support_closely_brackets_a_general_solver(shape, r):
    rng = np.random.default_rng(1)
    A, z = rng.standard_normal(shape), rng.standard_normal(shape[0])
    vertices = np.hstack([A, -A])
    found = minimize(
        lambda weights: -z @ vertices @ weights,
        np.zeros(2 * shape[1]),
        bounds=[(0, 1)] * 2 * shape[1],
        constraints={
            "type": "ineq",
            "fun": lambda weights: [1 - weights.sum(), r**2 - np.sum((vertices @ weights) ** 2)],
        },
        method="SLSQP",
        tol=1e-12,
    )
    (low,), (high,) = capped_support(A, z, np.array([r]))
    assert low - 1e-6 <= -found.fun <= high + 1e-6
    assert high <= 1.02 * low


def test_hull_gauge_is_the_least_l1_norm_of_a_preimage():
    rng = np.random.default_rng(2)
    A, points = rng.standard_normal((3, 7)), rng.standard_normal((5, 3))
    least = [linprog(np.ones(14), A_eq=np.hstack([A, -A]), b_eq=q).fun for q in points]
    assert hull_gauge(A, points) == pytest.approx(least)
