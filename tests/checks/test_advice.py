import csv
import json
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.linear_model import Lasso

import numerics
from checks.advice.advice import conclude
from checks.advice.prediction import predict
from checks.advice.problem import pose
from checks.advice.recommendation import recommend
from checks.advice.search import draw_of, trace
from checks.advice.tuning import Tuning, tune
from checks.execution import runner
from checks.execution.settings import Settings
from checks.experiment.batch import Batch
from numerics.formulations import QP

A = np.random.default_rng(0).standard_normal((50, 100)) / math.sqrt(50)
SPARSE = np.pad([1.0, -2.0], (0, 98))
DENSE = np.random.default_rng(1).standard_normal(100)


def searches_of(problem, draws=24, jobs=1):
    return runner.run([trace(problem, 0, "quick", draws)], Settings(jobs=jobs).pool)[0]


def advice_on(problem, draws=24, jobs=1):
    return conclude(problem, searches_of(problem, draws, jobs), Settings())


@pytest.fixture
def saved(tmp_path):
    """A problem from files, which are overwritten at each call."""

    def problem(A, x0, eta=0.01, **settings):
        np.save(tmp_path / "A.npy", A)
        np.save(tmp_path / "x0.npy", x0)
        return pose(matrix=str(tmp_path / "A.npy"), signal=str(tmp_path / "x0.npy"), eta=eta, **settings)

    return problem


@pytest.mark.parametrize("gauge", ["l1", "group(size=2)"])
def test_each_draw_is_solved_once_at_each_parameter_and_keeps_its_row(gauge, monkeypatch, empty_store):
    solved, solve = [], Batch.__call__

    def counted(task):
        ((_, requests),) = task.calls[0][0].plans
        solved.extend((d, name, value) for d in task.draws for name, values in requests.items() for value in values)
        return solve(task)

    monkeypatch.setattr(Batch, "__call__", counted)
    problem = pose(40, 30, 2, eta=0.01, gauge=gauge)
    curve = searches_of(problem, draws=18)[QP].curve
    assert len(solved) == len(set(solved))
    for number in 0, 17:
        alone = draw_of(problem, 0, number).solve("qp", curve.parameters)
        assert curve.losses[number] == pytest.approx(alone.loss, rel=2 * problem.model.accuracy)


def test_prediction_matches_quadrature(cli):
    N, m, s, eta = 10**10, 2500, 10, 0.01

    def distance(t):
        return s * (1 + t * t) + 2 * (N - s) * stats.norm.expect(lambda g: (g - t) ** 2, lb=t, ub=t + 9, epsabs=0)

    least = optimize.minimize_scalar(distance, bounds=(4, 7))
    status, out, _ = cli("predict", "--N=1e10", "--m", m, "--s", s, "--eta", eta, "--json")
    found = json.loads(out)
    dim = found["statistical_dimension"]
    assert status == 0
    assert least.fun - 2 < dim < least.fun
    assert found["worst_case_risk"] == pytest.approx(m * dim / (m - dim))
    assert found["risk_at_amplitude"] == pytest.approx(found["worst_case_risk"], rel=0.01)
    assert found["lambda_over_eta"] == pytest.approx(least.x * math.sqrt(1 - dim / m), rel=1e-4)
    tuned = {
        "tau": s,
        "lambda": eta * found["lambda_over_eta"],
        "sigma": eta * (m - dim) ** 0.5,
        "nu": least.x / m**0.5,
    }
    assert found["tuned"] == pytest.approx(tuned, rel=1e-4)


def test_measurements_needed_are_the_fewest_that_reach_the_target():
    m = predict(1000, 10, 5, target_risk=60).measurements_needed
    assert predict(1000, m, 5).worst_case_risk <= 60 < predict(1000, m - 1, 5).worst_case_risk
    assert predict(1000, 10, 5, target_risk=20).measurements_needed is None


def test_nothing_is_tuned_beyond_the_phase_transition(cli):
    found = json.loads(cli("predict", "--N=1000", "--m=30", "--s=20", "--json")[1])
    assert found["phase"] == "failure"
    assert found["worst_case_risk"] is found["lambda_over_eta"] is found["sklearn_alpha"] is None
    assert "unbounded" in cli("predict", "--N=1000", "--m=30", "--s=20")[1]


def test_other_gauges_are_predicted_without_an_l1_scaling():
    found = predict(40, 39, 10, gauge="linf")
    assert found.statistical_dimension == 40 - 30 / 2
    assert found.sklearn_alpha is None


def test_other_libraries_find_the_same_fit():
    found = predict(100, 50, 2, eta=0.1)
    X = (A - A.mean(axis=0)) / A.std(axis=0) / math.sqrt(50)
    y = X @ SPARSE + 0.1 * DENSE[:50]
    x = numerics.solve(X, y, "qp", found.tuned["lambda"]).x
    fitted = Lasso(found.sklearn_alpha, fit_intercept=False, tol=1e-13, max_iter=10**5).fit(X, y).coef_
    assert x.any()
    assert fitted == pytest.approx(x, abs=1e-8)
    # glmnet minimises RSS/(2m) + lambda·‖β‖₁, by default on columns divided by their deviation (with 1/m).
    for lam, deviations in (found.glmnet_lambda, 1.0), (found.glmnet_lambda_standardized, X.std(axis=0)):
        slopes = (X / deviations).T @ (y - X @ x) / 50
        assert slopes[x != 0] == pytest.approx(lam * np.sign(x[x != 0]))
        assert abs(slopes[x == 0]).max() < lam


def test_predict_loads_nothing_slow():
    code = (
        "import sys; from checks.cli import app;"
        "app('predict --N 1e4 --m 2500 --s 10'.split(), standalone_mode=False);"
        "sys.exit(bool({'sympy', 'numba', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_an_orthogonal_matrix_has_the_risk_of_soft_thresholding(saved):
    def risk(t):
        return 10 * (1 + t * t) + 90 * 2 * ((1 + t * t) * stats.norm.sf(t) - t * stats.norm.pdf(t))

    least = optimize.minimize_scalar(risk, bounds=(0, 5))
    ends = [optimize.brentq(lambda t: risk(t) - 2 * least.fun, least.x, end) for end in (0, 9)]
    qp = advice_on(saved(3 * np.eye(100), np.repeat([1.0, 0.0], [10, 90])), draws=200).programs["qp"]
    assert qp.risk == pytest.approx(least.fun / 9, rel=0.1)
    assert qp.best_parameter == pytest.approx(0.03 * least.x, rel=0.15)
    assert qp.tolerance == pytest.approx(0.03 * np.array(ends), rel=0.15)


@pytest.mark.parametrize("eta", [0.1, 1e-9, 1e-60])
def test_risk_is_least_at_the_best_and_doubles_at_the_ends(saved, eta):
    problem = saved(A, SPARSE, eta)
    found = advice_on(problem)
    noise = [draw_of(problem, 0, number).z for number in range(found.draws)]
    for name, program in ("ls", "ls_offset"), ("qp", "qp"), ("bp", "bp"):
        tuning = found.programs[name]
        grid = [tuning.best_offset, *np.linspace(*tuning.tolerance_offsets, 100)]
        risks = numerics.loss_curves(A, SPARSE, eta, noise, {program: grid})[program].mean(axis=0)
        assert risks[0] == pytest.approx(tuning.risk)
        assert risks.min() == pytest.approx(tuning.risk, rel=0.01)
        assert risks[[1, -1]] == pytest.approx(2 * tuning.risk, rel=0.01)
    assert found.recommended == "qp"


@pytest.mark.parametrize("factor", [1000, 0.001])
@pytest.mark.parametrize("eta_too", [True, False])
def test_the_answer_scales_with_the_matrix(saved, factor, eta_too):
    eta = 1e-9 * factor**eta_too
    plain, scaled = advice_on(saved(A, SPARSE, 1e-9)), advice_on(saved(factor * A, SPARSE, eta))
    noise = eta / 1e-9
    for name, unit in ("ls", noise / factor), ("qp", noise * factor), ("bp", noise):
        one, other = plain.programs[name], scaled.programs[name]
        assert other.risk * factor**2 == pytest.approx(one.risk, rel=1e-3)
        assert np.divide(other.tolerance_offsets, unit * 1e-9) == pytest.approx(
            np.divide(one.tolerance_offsets, 1e-9), rel=0.01
        )


def test_a_dense_signal_and_a_tall_matrix_give_least_squares(saved):
    problem = saved(A.T, DENSE[:50], 1e-6)
    found = advice_on(problem)
    noise = np.array([draw_of(problem, 0, number).z for number in range(found.draws)])
    errors, squares, *_ = np.linalg.lstsq(A.T, noise.T, rcond=None)
    assert found.programs["qp"].risk == pytest.approx((errors**2).sum(axis=0).mean(), rel=0.03)
    assert found.programs["qp"].tolerance[0] == 0
    assert found.programs["ls"].tolerance[1] is None
    assert found.programs["bp"].tolerance[0] == pytest.approx(1e-6 * squares.max() ** 0.5, rel=0.003)
    assert any("infeasible" in note for note in found.notes)
    assert any("least gauge" in note for note in found.notes)


@pytest.mark.parametrize("size", [0, 1e-9])
def test_a_signal_lost_in_noise_is_best_estimated_by_zero(saved, size):
    found = advice_on(saved(A, size * SPARSE, 1.0))
    assert found.programs["qp"].risk == pytest.approx(5 * size**2, rel=1e-6, abs=0)
    assert found.programs["qp"].tolerance[1] is found.programs["bp"].tolerance[1] is None
    assert found.programs["ls"].tolerance[1] <= 10 * size
    assert found.recommended == "qp"


@pytest.mark.parametrize("matrix", [A, A[:, :10] @ A[:10]], ids=["wide", "rank-deficient"])
def test_without_recovery_the_best_parameter_is_at_the_scale_of_the_signal(saved, matrix):
    qp = advice_on(saved(matrix, DENSE, 1e-7), draws=4).programs["qp"]
    lambdas = abs(matrix.T @ matrix @ DENSE).max() * np.geomspace(1e-4, 1, 300)
    least = numerics.loss_curves(matrix, DENSE, 1e-7, np.zeros(50), {"qp": lambdas})["qp"].min()
    assert qp.risk == pytest.approx(least, rel=0.003)


def test_another_gauge_on_a_model_agrees_with_the_prediction():
    settings = {"eta": 1e-3, "gauge": "group(size=4)"}
    found = advice_on(pose(80, 80, 2, **settings), draws=4).programs["qp"]
    assert found.tolerance[0] < predict(80, 80, 2, **settings).tuned["lambda"] < found.tolerance[1]


def test_an_uncertified_end_is_not_taken_for_an_open_one(saved):
    curve = (search := searches_of(saved(A, SPARSE))[QP]).curve
    edge = 1.2 * curve.parameters[curve.best]
    search.curve = replace(curve, losses=np.where(curve.parameters > edge, np.nan, curve.losses))
    tuning = tune(QP, search, 0.0)
    assert tuning.tolerance[1] <= edge
    assert "optimality test" in tuning.notes[0]


@pytest.mark.parametrize(
    ("ls", "qp", "chosen"),
    [((1, 1.01), (5, 3), "qp"), ((1, 3), (5, 3), "ls"), ((4.9, 3), (5, 3), "qp"), ((5, 1.3), (1, 1.2), "ls")],
)
def test_tolerance_counts_before_risk(ls, qp, chosen):
    def tuning(risk, span):
        return Tuning(1.0, risk, (0.99 * risk, 1.01 * risk), (1.0, span), 0.0, 1.0, (1.0, span), [], [])

    assert recommend({"ls": tuning(*ls), "qp": tuning(*qp), "bp": tuning(9, 1.1)})[0] == chosen


def test_workers_do_not_change_the_numbers(saved, monkeypatch, tmp_path):
    problem = saved(A, SPARSE)
    alone = advice_on(problem, 8)
    monkeypatch.setenv("GAUGECHECK_CACHE", str(tmp_path / "other"))
    assert advice_on(problem, 8, jobs=2) == alone


def test_an_edited_file_is_not_answered_from_the_store(saved):
    before, after = (advice_on(saved(matrix, SPARSE), 8).programs["ls"].risk for matrix in (A, A[::-1]))
    assert before != pytest.approx(after, rel=1e-3)


def test_the_report_and_the_table(cli, tmp_path):
    name = "<b>[bold]$x$.csv"
    np.save(tmp_path / "A.npy", A)
    np.savetxt(tmp_path / name, SPARSE)
    command = "advise", "--matrix=A.npy", "--signal", name, "--eta=1e-9", "--draws=8", "--jobs=1", "--out=out"
    status, out, _ = cli(*command, "--json")
    found, html = json.loads(out), (tmp_path / "out/index.html").read_text("utf-8")
    assert status == 0
    assert found == json.loads((tmp_path / "out/advice.json").read_text())
    low, high = found["programs"]["ls"]["tolerance"]
    assert 3 - 1e-7 < low < found["programs"]["ls"]["best_parameter"] < high < 3 + 1e-7
    assert "&lt;b&gt;[bold]$x$.csv" in html
    assert html.count('class="plot"') == 4
    assert (tmp_path / "out/advice.pdf").read_bytes().startswith(b"%PDF")
    rows = csv.DictReader((tmp_path / "out/advice.csv").read_text().splitlines())
    assert min(float(row["risk"]) for row in rows if row["program"] == "bp") == found["programs"]["bp"]["risk"]
    table = cli(*command)[1]
    assert name in table
    assert "Use QP" in table


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("predict --N 10.5 --m 5 --s 1", "--N must be a whole number"),
        ("predict --N nan --m 5 --s 1", "--N must be a whole number"),
        ("predict --N 10 --s 1", "give --m"),
        ("predict --N 10 --m 5 --s 11", "s = 11"),
        ("predict --N 10 --m 5 --s 1 --eta -1", "--eta"),
        ("predict --N 1e10 --m 5 --s 1 --gauge nuclear", "N at most"),
        ("predict --N 100 --m 50 --s 1 --matrix A.npy", "use gaugecheck advise"),
        ("advise --N 1e10 --m 2500 --s 1", "use gaugecheck predict"),
        ("advise --matrix A.npy", "--s"),
        ("advise --matrix B.npy --s 1", "B.npy"),
        ("advise --matrix A.npy --signal short.npy", "short.npy has 3 entries"),
        ("advise --matrix A.npy --s 1 --m 7", "50×100"),
        ("advise --matrix zero.npy --s 1", "matrix is zero"),
        ("advise --matrix A.npy --s 1 --eta 0", "--eta"),
        ("advise --matrix A.npy --s 1 --eta 1e-200", "rescale"),
        ("advise --matrix A.npy --s 1 --draws 1", "--draws"),
    ],
)
def test_bad_input_is_one_line(cli, tmp_path, command, cause):
    for name, array in ("A", A), ("zero", 0 * A), ("short", np.ones(3)):
        np.save(tmp_path / name, array)
    status, out, err = cli(*command.split())
    assert (status, out) == (2, "")
    assert cause in err
    assert len(err.strip().splitlines()) == 1
