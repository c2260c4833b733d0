"""Why docs/bp-conjecture.md leaves the non-negative gauge out of the cusp."""

import numpy as np
import pytest
from scipy.optimize import linprog

from numerics import solve

N, m, s = 64, 50, 2  # as in the suite `gauges`


def greatest_stray_mass(gauge, eta, seed):
    """The greatest sum of the entries off the support, in units of η, among all minimisers of LS at τ = 1.1τ*.

    They share one fit Ax, so this is a linear program, in (x − x₀)/η for x split into its two signs.
    """
    rng = np.random.default_rng(seed)
    A, z, x0 = rng.standard_normal((m, N)) / np.sqrt(m), rng.standard_normal(m), 1.0 * (np.arange(N) < s)
    x = solve(A, A @ x0 + eta * z, "ls", 1.1 * s, gauge).x
    vertices = np.eye(N) if gauge == "nonnegative" else np.hstack([np.eye(N), -np.eye(N)])
    found = linprog(
        -vertices[s:].sum(axis=0),
        A_ub=np.ones((1, vertices.shape[1])),
        b_ub=0.1 * s / eta,
        A_eq=A @ vertices,
        b_eq=A @ (x - x0) / eta,
        bounds=[(-max(start, 0) / eta, None) for start in x0 @ vertices],
    )
    assert found.success
    return -found.fun


@pytest.mark.parametrize("seed", range(3))
def test_too_large_a_tau_leaves_every_nonnegative_minimiser_within_a_multiple_of_eta(seed):
    loud, quiet = (greatest_stray_mass("nonnegative", eta, seed) for eta in (1e-3, 1e-4))
    assert 0 < quiet == pytest.approx(loud, rel=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_without_the_sign_constraint_the_same_program_finds_the_cusp(seed):
    loud, quiet = (greatest_stray_mass("l1", eta, seed) for eta in (1e-3, 1e-4))
    assert quiet > 5 * loud > 0
