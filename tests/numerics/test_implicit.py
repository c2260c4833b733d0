"""The engines that form no matrix, against dense matrices and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.random import SeedSequence
from scipy import stats

from numerics import programs
from numerics.engines import amp, choice
from numerics.engines.gaussian import Gaussian
from numerics.engines.wishart import Exhausted, Wishart
from numerics.formulations import QP
from numerics.gauges import L1Family
from numerics.model import Model, Sample
from numerics.requests import ScaledProgram, as_requests

QUANTITIES = ("loss", "error", "prediction", "residual", "gauge")


def sample(index=0):
    return Sample(SeedSequence(2, spawn_key=(index + 1,)), SeedSequence(2))


def tuned_requests(model, factors=(1.0,)):
    factors, steps = np.array(factors), np.log2(factors)
    return {
        "ls_offset": -3 * model.eta * steps,
        "qp": model.tuned("qp") * factors,
        "bp": model.eta * np.sqrt(model.m - model.dim + 2 * steps * np.sqrt(model.m)),
        "sqrt": model.tuned("sqrt") * np.sqrt(factors),
    }


@pytest.fixture
def alone(monkeypatch):
    """No dense matrix comes to the rescue."""
    monkeypatch.setattr(choice, "_COMFORT", 0)


def test_a_wishart_matrix_keeps_its_law_under_adaptive_queries():
    rng, degrees, gram = np.random.default_rng(0), 6, []
    for _ in range(1500):
        W = Wishart(degrees, rng, 10**6)
        W.extend(3)
        first = W.product(np.array([[1.0, 1, 0], [2, 2, 0]]))
        W.extend(1)
        W.swap(np.array([0, 3]), np.array([3, 0]))
        query = np.array([[1, *np.maximum(first[0], 0)]])
        second, B = W.product(query), W.complete()
        gram.append(B.T @ B)
        assert np.allclose(query @ gram[-1], second)
        assert np.allclose((gram[-1] @ [0, 1, 0, 1])[[3, 1, 2]], first[0])
    for direction in *np.eye(4), np.array([0, 1, 0, 1]) / np.sqrt(2), np.array([1, -1, 1, 1]) / 2:
        assert stats.kstest(np.array(gram) @ direction @ direction, "chi2", (degrees,)).pvalue > 1e-3


def test_nearly_dependent_queries_get_consistent_answers():
    rng = np.random.default_rng(0)
    W = Wishart(500, rng, 10**8)
    W.extend(60)
    queries = rng.standard_normal(60) + np.logspace(0, -14, 45)[:, None] * rng.standard_normal((45, 60))
    answers = np.vstack([W.product(block) for block in np.split(queries[::-1], 5)])
    B = W.complete()
    assert np.abs(answers - queries[::-1] @ B.T @ B).max() < 1e-9 * np.abs(answers).max()


def test_a_wishart_matrix_stays_within_its_memory():
    W = Wishart(10**6, np.random.default_rng(0), 10**5)
    W.extend(1000)
    with pytest.raises(Exhausted):
        W.product(np.eye(20, 1000))


@pytest.mark.parametrize("block", [1, 3])
def test_the_tail_and_the_rest_make_up_a_normal_vector(block):
    rng, rows = np.random.default_rng(0), []
    for _ in range(1200):
        matrix = Gaussian(2, 6 * block, block, rng, 10**6)
        matrix.keep(0.2)
        matrix.place(2)
        matrix.keep(0.5)
        rows.append(matrix.complete()[0] * np.sqrt(2))
    assert stats.kstest(np.ravel(rows), "norm").pvalue > 1e-3
    for lengths in np.sum(np.reshape(rows, (-1, 6, block)) ** 2, axis=2).T:
        assert stats.kstest(lengths, "chi2", (block,)).pvalue > 1e-4


@pytest.mark.parametrize("N", [10**10, 10**18])
def test_the_tail_has_the_right_number_of_columns(N):
    rng, counts = np.random.default_rng(0), []
    for _ in range(2000):
        matrix = Gaussian(100, N, 1, rng, 10**6)
        matrix.keep(20 / N)
        counts.append(np.sum(np.abs(matrix.g) > stats.norm.isf(5 / N)))
    assert (np.mean(counts), np.var(counts)) == pytest.approx((10, 10), rel=0.12)
    assert np.mean(counts) == pytest.approx(10, abs=0.3)


@pytest.mark.usefixtures("alone")
@pytest.mark.parametrize(
    ("engine", "gauge", "eta"),
    [
        *(("tail", "l1", eta) for eta in (1.0, 1e-3, 1e-100)),
        *(("tail", gauge, 1e-3) for gauge in ("nonnegative", "group(size=4)")),
        *(("matrix-free", gauge, 1e-3) for gauge in ("l1", "nuclear", "slope", "tv", "weighted(weights=1+j/N)")),
    ],
)
def test_answers_are_those_of_the_completed_matrix(engine, gauge, eta):
    """Two models share one matrix, which is then drawn in full and solved by the dense engine."""
    spike = Model(144, 300, 2, eta=eta, amplitude=4, gauge=gauge, force_engine=engine)
    one, requests = sample(), tuned_requests(spike, (0.8, 1.0, 2.0))
    draws = [one.draw(replace(spike, s=1)), one.draw(spike)]
    for draw, lazy in [(draw, draw.fit(requests)) for draw in draws]:
        assert draw.omission <= (12e-9 if engine == "tail" else 0)
        for program, dense in draw._fit_in_full(as_requests(requests), keep_x=False).items():
            for name in QUANTITIES:
                assert getattr(lazy[program], name) == pytest.approx(getattr(dense, name), rel=1e-4, abs=0)


@pytest.mark.usefixtures("alone")
def test_the_square_root_lasso_converges_near_the_phase_transition():
    model = Model(2000, 1000, 270, eta=1000**-0.5, amplitude=100 / 2000**0.5, force_engine="matrix-free")
    draw, requests = sample().draw(model), {"sqrt": np.array([1.1, 1.3]) / 1000**0.5}
    lazy = draw.fit(requests)["sqrt"]
    assert lazy.loss == pytest.approx(draw._fit_in_full(as_requests(requests), keep_x=False)["sqrt"].loss, rel=1e-4)


def test_a_curve_at_a_moderate_size_is_solved_on_the_same_matrix_in_full():
    model = Model(2000, 280, 10, eta=1e-3)
    draw, curve = sample().draw(model), {"qp": model.tuned("qp") * np.geomspace(1, 4, 16)}
    one = draw.solve("qp", curve["qp"][0])
    assert draw.fit(curve)["qp"].loss[0] == pytest.approx(one.loss[0], rel=1e-4)
    assert choice.quicker_in_full(model, as_requests(curve))
    for other in replace(model, force_engine="tail"), replace(model, N=10**4, m=2500):
        assert not choice.quicker_in_full(other, as_requests(curve))


def bias(engine, draws):
    """For each program, the z-score of lazy losses against dense ones with the same Aᵀz and ‖z‖."""
    model, rng = Model(150, 1000, 4, eta=1e-6, force_engine=engine), np.random.default_rng(0)
    requests, ratios = tuned_requests(model), []
    for index in range(draws):
        draw = sample(index).draw(model)
        requests["bp"] = model.eta * np.sqrt([draw.energy - model.dim])
        lazy = draw.fit(requests)
        draw._gaussian.place(model.N)
        A = np.vstack([draw._gaussian.g, rng.standard_normal((model.m - 1, model.N))]) / np.sqrt(model.m)
        dense = programs.fit(programs.Design(A), draw._x0, model.eta, draw._z[None], requests, L1Family())[0]
        ratios.append([np.log(lazy[program].loss[0] / dense[program].loss[0]) for program in requests])
    return np.abs(stats.ttest_1samp(ratios, 0).statistic)


@pytest.mark.usefixtures("alone")
@pytest.mark.parametrize("engine", ["tail", "matrix-free"])
def test_lazy_and_dense_draws_agree_in_law(engine):
    assert bias(engine, 400).max() < 3.5


@pytest.mark.usefixtures("alone")
def test_that_comparison_catches_a_sampler_with_a_bias_of_three_percent(monkeypatch):
    # The loss scales as the inverse square of W.
    monkeypatch.setattr("numerics.engines.gaussian.Wishart", lambda n, *rest: Wishart(round(n / 1.03**0.5), *rest))
    assert bias("tail", 400).min() > 3.5


def test_the_omission_bound_covers_the_columns_that_do_enter():
    rng, m, N, u, bounds, entered = np.random.default_rng(0), 400, 300, np.array([1e6]), [], []
    for _ in range(300):
        matrix = Gaussian(m, N, 1, rng, 10**8)
        matrix.place(1)
        matrix.keep(0.08)
        problem = amp.GramProblem(matrix.product, matrix.correlations(m), m, m, L1Family(), u, 1)
        (found,) = amp.solve(problem, [ScaledProgram(QP, 2.2)])
        bounds.append(matrix.omission(found, m))
        residual = np.sqrt(m) * np.eye(1, m)[0] - np.vstack([matrix.g, matrix.wishart.complete()]) @ found.h / np.sqrt(
            m
        )
        # The dropped columns, drawn by rejection.
        columns = rng.standard_normal((2 * N, m))
        dropped = columns[np.abs(columns[:, 0]) < matrix.cut][: matrix.dropped] / np.sqrt(m)
        entered.append(np.abs(dropped @ residual).max() > found.multiplier)
    bounds, entered = np.array(bounds), np.array(entered)
    assert entered.any()
    assert 50 < np.sum(bounds < 0.5) < 300
    assert entered[bounds < 0.5].sum() <= bounds[bounds < 0.5].sum()


@pytest.mark.usefixtures("alone")
def test_a_cut_that_is_too_high_is_lowered_on_the_same_matrix(monkeypatch):
    monkeypatch.setattr("numerics.engines.forecast.Forecast.share", lambda *_: 1e-4)
    for s in 0, 3:
        draw = sample().draw(Model(600, 2000, s, eta=1e-3, force_engine="tail"))
        requests = {"bp": 1e-3 * np.sqrt([1800.0]), "qp": np.array([2e-3]), "ls_offset": np.array([2e-3])}
        lazy = draw.fit(requests)
        for program, dense in draw._fit_in_full(as_requests(requests), keep_x=False).items():
            assert lazy[program].loss == pytest.approx(dense.loss, rel=1e-4)


@pytest.mark.parametrize(("N", "gauge"), [(10**6, "l1"), (10**10, "l1"), (10**16, "l1"), (10**10, "group(size=4)")])
def test_tuned_least_squares_has_the_risk_of_its_cone(N, gauge):
    model = Model(N, N // 4, 5, eta=1e-6, gauge=gauge)
    losses = [sample(i).draw(model).solve("ls_offset", 0).loss[0] for i in range(400)]
    assert np.mean(losses) == pytest.approx(model.m * model.dim / (model.m - model.dim), abs=3.5 * stats.sem(losses))


def test_what_is_out_of_reach_is_flagged():
    model = Model(10**10, 25 * 10**8, eta=1e-6)
    draw = sample().draw(model)
    fits = draw.fit({"qp": np.array([0, 1e-9, model.tuned("qp")]), "bp": np.array([0.0]), "ls": np.array([-1.0, 2.0])})
    assert [fit.certified.tolist() for fit in fits.values()] == [[False, False, True], [False], [False, False]]
    assert np.isnan(fits["ls"].loss).all()
    assert np.isnan(draw.farthest_loss(1.0)).all()
    assert draw._gaussian.width < 1000


def test_a_small_matrix_is_completed_to_serve_the_rest():
    fits = sample().draw(Model(200, 60, eta=0.1, force_engine="tail")).fit({"bp": np.array([0.0, 0.7])})["bp"]
    assert fits.residual == pytest.approx([0.0, 0.7], abs=1e-5)
    assert fits.support[0] == 60


@pytest.mark.usefixtures("alone")
def test_a_tall_matrix_has_slack_and_infeasibility():
    draw = sample().draw(Model(50, 10**9))
    fits = draw.fit({"ls_offset": np.array([1000.0]), "qp": np.zeros(1), "bp": np.ones(1)})
    assert fits["ls_offset"].loss == pytest.approx(np.sum(draw._gaussian.g**2), rel=1e-3)
    assert fits["qp"].loss == pytest.approx(fits["ls_offset"].loss, rel=1e-4)
    assert fits["ls_offset"].slack == pytest.approx(1001 - fits["qp"].gauge, rel=1e-4)
    assert fits["bp"].infeasible.all()


@pytest.mark.parametrize("gauge", ["l1", "nonnegative", "group(size=4)", "slope"])
@pytest.mark.parametrize("noise", ["gaussian", "student(df=3)"])
def test_the_identity_engine_agrees_with_a_stored_identity(gauge, noise):
    model = Model(60, 60, 2, eta=0.01, gauge=gauge, noise=noise, matrix="identity")
    requests = tuned_requests(replace(model, noise="gaussian"), (0.5, 1.0, 2.0)) | {"ls": np.array([0.0, 1000.0])}
    one = sample()
    lazy, dense = (one.draw(replace(model, needs_arrays=arrays)).fit(requests) for arrays in (False, True))
    for program in requests:
        for name in *QUANTITIES, "slack":
            assert getattr(lazy[program], name) == pytest.approx(getattr(dense[program], name), rel=1e-4, abs=1e-6)


def test_denoising_a_million_entries_is_soft_thresholding():
    draw = sample().draw(Model(10**6, 10**6, 3, eta=0.1, matrix="identity"))
    x0, y = np.arange(10**6) < 3, (np.arange(10**6) < 3) + 0.1 * draw._z
    expected = [np.sum((np.sign(y) * np.maximum(np.abs(y) - lam, 0) - x0) ** 2) / 0.01 for lam in (0.3, 0.5)]
    assert draw.solve("qp", [0.3, 0.5]).loss == pytest.approx(expected, rel=1e-9)


def test_a_long_iteration_leaves_the_matrix_with_the_spectrum_of_a_gaussian_one():
    """The image of the newest basis vector lies mostly in the span of the basis, which compounds any rounding."""
    rng, degrees, size = np.random.default_rng(0), 2400, 300
    W = Wishart(degrees, rng, 10**8)
    W.extend(size)
    query = rng.standard_normal((1, size))
    for _ in range(100):
        W.product(query)
        query = W.product(W._basis[W.rank - 1 : W.rank])
    extremes = np.linalg.svd(W.complete(), compute_uv=False)[[0, -1]]
    assert extremes == pytest.approx(np.sqrt(degrees) + np.array([1, -1]) * np.sqrt(size), abs=1.0)


@pytest.mark.parametrize(
    ("engine", "gauge"),
    [(engine, gauge) for engine in ("dense", "identity", "matrix-free") for gauge in ("nuclear", "tv", "group(size=4)")]
    + [("tail", "group(size=4)")],
)
def test_support_counts_the_gauges_own_parts(engine, gauge):
    """Far above the noise, λ leaves the signal's rank and groups. Its jumps may spread to a neighbour."""
    matrix = {"matrix": "identity", "m": 100} if engine == "identity" else {"m": 20_000}
    model = Model(N=100, s=2, eta=1e-3, gauge=gauge, force_engine=engine, **matrix)
    draw = Sample(SeedSequence(1), fixed=SeedSequence(0)).draw(model)
    assert 2 <= draw.solve("qp", 0.05).support[0] <= (8 if gauge == "tv" else 2)
