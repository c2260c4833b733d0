import numpy as np
import pytest
from scipy import stats
from scipy.fft import dct

from gaugecheck.errors import InputError
from numerics import Model
from numerics.models.noise.standard import GaussianNoise


def matrix(spec, m, N):
    return Model(N, m, matrix=spec).matrix.draw(np.random.default_rng(0), m, N)


@pytest.mark.parametrize(
    ("spec", "kurtosis"),
    [("gaussian", 3), ("rademacher", 1), ("uniform", 1.8), ("sparse", 3), ("dct", 1.5), ("correlated(rho=0.5)", 3)],
)
def test_entries_have_mean_zero_and_variance_one_over_m(spec, kurtosis):
    entries = matrix(spec, 300, 1000) * np.sqrt(300)
    assert entries.shape == (300, 1000)
    assert [np.mean(entries**power) for power in (1, 2, 4)] == pytest.approx([0, 1, kurtosis], abs=0.015, rel=0.025)


def test_correlation_falls_geometrically_along_a_row():
    A = matrix("correlated(rho=-0.6)", 40_000, 5)
    assert A.T @ A == pytest.approx((-0.6) ** abs(np.arange(5) - np.arange(5)[:, None]), abs=0.03)


def test_dct_is_the_cosine_transform_up_to_the_signs_of_columns():
    A = matrix("dct", 12, 12)
    assert A * np.sign(A[0]) == pytest.approx(dct(np.eye(12), norm="ortho", axis=0), abs=1e-14)
    part = matrix("dct", 5, 12)
    assert part @ part.T == pytest.approx(12 / 5 * np.eye(5), abs=1e-14)


@pytest.mark.parametrize("spec", ["gaussian", "rademacher", "uniform", "student(df=12)"])
def test_a_long_energy_is_summed_over_all_its_pieces(spec):
    rng = np.random.default_rng(0)
    noise = Model(1, 1, noise=spec).noise
    assert noise.energy(rng, 200_001) == pytest.approx(200_001, abs=5 * np.sqrt(3 * 200_001))


@pytest.mark.parametrize("m", [10**10, 10**16])
def test_gaussian_energy_keeps_its_law_at_any_length(m):
    rng = np.random.default_rng(0)
    standard = [(GaussianNoise().energy(rng, m) - m) / np.sqrt(2 * m) for _ in range(3000)]
    assert stats.kstest(standard, "norm").pvalue > 1e-3


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("np.ones((3, 2))", "has 3×2 entries, but the model needs 2×3"),
        ("np.full((2, 3), np.nan)", "NaN"),
        ("np.ones((2, 3)) * 1j", "complex"),
        ("None", "array of real numbers"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_function_is_held_to_its_shape(tmp_path, body, message):
    (tmp_path / "own.py").write_text(f"import numpy as np\ndef f(rng, at): return {body}")
    with pytest.raises(InputError, match=message):
        matrix(f"{tmp_path}/own.py:f", 2, 3)
