import numpy as np
import pytest
from scipy import special

from checks.papers.berk.numerics.benchmark import limiting_loss, missed_spike
from numerics.geometry import cone_distance


def test_the_limiting_loss_of_denoising_is_a_projection_on_the_cone() -> None:
    x0 = np.pad([1.0, 3, 2], (0, 9))
    for z in np.random.default_rng(0).standard_normal((20, 12)):
        assert limiting_loss(np.eye(12), x0, z) == pytest.approx(cone_distance(z, 3) ** 2)


@pytest.mark.parametrize(("n", "m"), [(6, 3), (100, 10)])
def test_the_missed_spike_matches_the_posterior_mean_on_real_matrices(n: int, m: int) -> None:
    rng, size, draws = np.random.default_rng(0), 2.0, 4000
    A = rng.standard_normal((draws, m, n)) / np.sqrt(m)
    y = size * A[:, :, :1] + rng.standard_normal((draws, m, 1))
    posterior = special.softmax(-((y - size * A) ** 2).sum(axis=1) / 2, axis=1)
    risk = size**2 * ((posterior - np.eye(1, n)) ** 2).sum(axis=1).mean()
    assert missed_spike(rng, n, m, size, draws).mean() == pytest.approx(risk, rel=0.05)
