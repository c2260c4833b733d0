import numpy as np
from scipy import stats
from scipy.optimize import brentq

from checks.papers.berk.numerics.caps import Cap
from checks.papers.berk.numerics.supports import capped_support, effectively_sparse_support
from numerics import Model, Sample, solve


def noise_only(N, m, **settings):
    return Sample(np.random.SeedSequence(0), np.random.SeedSequence(1)).draw(Model(N, m, 0, **settings))


def test_bounds_from_fits_agree_with_those_from_arrays():
    draw, radii = noise_only(400, 200, needs_arrays=True), np.array([0.3, 0.4, 0.5])
    low, high = Cap.of(draw, radii).support(radii)
    least, most = capped_support(draw.A, draw.z, radii, steps=400)
    assert np.all((low <= most + 1e-9) & (least <= high + 1e-9) & (high <= 1.05 * low))


def test_orthogonal_columns_give_the_effectively_sparse_support():
    draw = noise_only(1000, 1000, matrix="identity", needs_arrays=True)
    low, high = Cap.of(draw, 1 / 5).support(1, dilation=5)
    assert low <= effectively_sparse_support(draw.z, 25) <= high <= 1.01 * low


def test_a_huge_matrix_is_bracketed_closely():
    low, high = Cap.of(noise_only(10**8, 10**7), 0.05).support(0.05)
    assert low <= high <= 1.002 * low


def test_meeting_chance_brackets_the_length_at_which_bp_leaves_the_polytope():
    m, dilation, radius = 200, 3, 3
    draw = noise_only(400, m, needs_arrays=True)

    def bp(length):
        return solve(draw.A, length * draw.z / np.linalg.norm(draw.z), "bp", np.sqrt(m))

    reach = brentq(lambda length: bp(length).gauge - dilation, np.sqrt(m), 2 * np.sqrt(m))
    assert np.linalg.norm(draw.A @ bp(reach).x) < radius
    low, high = Cap.of(draw, [0.2, 0.8]).meeting_chance(radius, dilation, m)
    assert low <= stats.chi2(m).cdf(reach**2) <= high <= low + 0.01
