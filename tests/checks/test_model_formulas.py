"""`tuned`, `dim`, `predicted` and `support` are right for the model at hand, or refused."""

import math

import numpy as np
import pytest
from numpy.random import SeedSequence
from scipy import optimize, stats

import checks
from checks.advice.prediction import predict
from gaugecheck.errors import InputError
from numerics import Model, Sample, make_gauge
from numerics.cones import descent_cone
from numerics.prediction import predicted_risk, tuned

HOOKS = """
import numpy as np
def three_point(rng, at): return rng.choice([-1.0, 0.0, 1.0], size=at["N"], p=[0.064, 0.872, 0.064])
def two_sizes(rng, at): return 1.0 * (np.arange(at["N"]) < rng.choice([2, 12]))
def constant(rng, at): return 1.0 * (np.arange(at["N"]) < 5)
def wide(rng, at): return np.outer([1, 2], np.arange(8))
def loud(rng, at): return 2 * rng.standard_normal(at["m"])
def fitful(rng, at): return rng.choice([0.1, 3]) * rng.standard_normal(at["m"])
def raw(rng, at): return rng.standard_normal((at["m"], at["N"]))
"""


@pytest.fixture
def hook(tmp_path):
    (tmp_path / "mine.py").write_text(HOOKS)
    return lambda name: f"{tmp_path / 'mine.py'}:{name}"


def check(claim, model, **measure):
    simulated = {"measure": measure, "draws": 200} if measure else {}
    return checks.check({"claim": claim, "model": model} | simulated, jobs=1)


def test_the_identity_has_its_own_tuned_parameters():
    def distance(t):
        return 80 * (1 + t * t) + 320 * 2 * ((1 + t * t) * stats.norm.sf(t) - t * stats.norm.pdf(t))

    t, model = optimize.minimize_scalar(distance, (0, 2)).x, Model(400, 400, 80, 1e-3, matrix="identity")
    residual = math.sqrt(400 - model.dim)
    assert [model.tuned(p) for p in ("qp", "bp", "sqrt")] == pytest.approx([1e-3 * t, 1e-3 * residual, t / residual])
    draws = [Sample(SeedSequence(i), SeedSequence(0)).draw(model) for i in range(100)]
    for program in "qp", "sqrt":
        risk = np.mean([draw.solve(program, model.tuned(program)).loss for draw in draws])
        assert risk == pytest.approx(distance(t), rel=0.04)


def test_formulas_are_refused_where_they_do_not_hold(hook):
    for settings in (
        {"matrix": hook("raw")},
        {"matrix": "dct"},
        {"matrix": "correlated(rho=0.5)"},
        {"matrix": "identity", "noise": "rademacher"},
        {"matrix": "sparse", "noise": hook("loud")},
        {"noise": hook("fitful")},
    ):
        model = Model(60, 60, 3, 0.01, **settings)
        with pytest.raises(InputError, match='use parameter = "best"'):
            model.tuned("qp")
        with pytest.raises(InputError, match="no prediction"):
            model.predicted("ls", 3)
        assert (model.tuned("ls"), model.dim) == (3, Model(60, 1, 3).dim)


@pytest.mark.parametrize("matrix", ["rademacher", "uniform", "sparse"])
def test_universality_keeps_the_formulas(matrix):
    model, gaussian = Model(60, 40, 3, matrix=matrix), Model(60, 40, 3)
    assert (model.tuned("qp"), model.predicted("qp", 1)) == (gaussian.tuned("qp"), gaussian.predicted("qp", 1))


def test_louder_noise_is_a_larger_eta(hook):
    loud, plain = Model(200, 120, 5, 0.01, noise=hook("loud")), Model(200, 120, 5, 0.02)
    assert loud.tuned("qp") == pytest.approx(plain.tuned("qp"), rel=0.005)
    assert loud.predicted("qp", 0.05) == pytest.approx(4 * plain.predicted("qp", 0.05), rel=0.01)


def test_a_random_signal_is_averaged_over(hook):
    """134.8 is the fixed point of state evolution for the prior itself."""
    model = Model(200, 128, eta=0.3577, signal=hook("three_point"))
    assert model.predicted("qp", 0.6)[0] == pytest.approx(134.8, rel=0.015)
    assert model.tau_star == pytest.approx(25.6, rel=0.01)


@pytest.mark.parametrize("gauge", ["l1", "slope", "linf"])
def test_dim_is_the_mean_over_the_signal(hook, gauge):
    sizes = [descent_cone(make_gauge(gauge, 24), 24, 0, 1.0 * (np.arange(24) < s)).dimension.estimate for s in (2, 12)]
    found = Model(24, 20, gauge=gauge, signal=hook("two_sizes")).cone.dimension
    assert found.estimate == pytest.approx(np.mean(sizes), rel=0.02)
    assert found.low < np.mean(sizes) * 1.005 and np.mean(sizes) * 0.995 < found.high


def test_a_parameter_takes_the_draws_own_tau_star_and_a_claim_the_mean(hook):
    model = {"N": 24, "m": 30, "eta": 1e-3, "signal": hook("two_sizes")}
    gauge = {"program": "ls", "parameter": "sqrt(tau_star)", "quantity": "gauge"}
    assert check("always(G^2 = T)", model, G=gauge, T={"python": lambda draw: draw.x0.sum()}).verdict == "supported"
    assert [check(claim, model).verdict for claim in ("tau_star <= 7.5", "tau_star <= 6.5")] == ["supported", "refuted"]
    assert check("tau_star = 5", model | {"signal": hook("constant")}).verdict == "supported"


def test_the_best_tau_is_one_for_all_signals(hook):
    model = {"N": 24, "m": 30, "eta": 1e-3, "signal": hook("two_sizes")}
    best = {"program": "ls", "parameter": "best", "ties": "least"}
    risks = [point.estimate for point in check(None, model, B=best, T=best | {"parameter": "tuned"}).points]
    assert risks[0] > 1.2 * risks[1]  # tuned LS knows each draw's f(x₀), which no single τ can


def test_a_matrix_signal_keeps_its_shape(hook, tmp_path):
    np.savetxt(tmp_path / "x.csv", signal := np.outer([1.5, 2.5], np.arange(8) - 0.5), delimiter=",")
    assert Model(16, 9, gauge="nuclear", signal=str(tmp_path / "x.csv")).tau_star == pytest.approx(
        np.linalg.norm(signal)
    )
    assert Model(16, 9, gauge="nuclear", signal=hook("wide")).tau_star == pytest.approx(math.sqrt(5 * 140))


def test_parts_too_faint_to_be_sampled_are_refused():
    with pytest.raises(InputError, match="too faint"):
        descent_cone(make_gauge("slope", 30), 30, 0, np.array([1, *[1e-11] * 10, *[0] * 19]))


@pytest.mark.parametrize(("gauge", "s"), [("l1", 4), ("group(size=4)", 3), ("nuclear", 2)])
def test_support_counts_the_gauges_own_parts(gauge, s):
    model = {"gauge": gauge, "matrix": "identity", "N": 100, "s": s, "eta": 0.01}
    assert (
        check("S = s", model, S={"program": "qp", "parameter": "10*eta", "quantity": "support"}).verdict == "supported"
    )


def test_support_is_refused_for_a_gauge_whose_parts_are_unknown(root):
    model = {"gauge": f"{root}/examples/elastic.py:Elastic", "N": 9, "m": 9}
    with pytest.raises(InputError, match="parts"):
        check("S = s", model, S={"program": "qp", "parameter": 1, "quantity": "support"})


@pytest.mark.parametrize("program", ["QP", "lad"])
def test_an_unknown_program_is_an_error_everywhere(program):
    model = Model(40, 30, 2, 0.01, gauge="l2")
    for call in (
        lambda: Sample(SeedSequence(0), SeedSequence(1)).draw(model).solve(program, 0.05),
        lambda: model.tuned(program),
        lambda: model.predicted(program, 0.05),
        lambda: model.candidates(program),
        lambda: tuned(program, model.cone, 30, 0.01),
        lambda: predicted_risk(model.signal_law.f, 40, 30, 2, 1, 0.01, program, 0.05),
    ):
        with pytest.raises(InputError, match="unknown program"):
            call()


def test_no_risk_is_predicted_without_rows_to_spare():
    assert predict(1, 1, 1).risk_at_amplitude is None
    assert np.isnan(Model(30, 30, 30).predicted("qp", 0))
