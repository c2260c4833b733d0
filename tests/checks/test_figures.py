"""The figures: their numbers against independent ones, every entry once, and the command."""

import csv
import json
from functools import cache
from math import inf, log, nan, sqrt

import numpy as np
import pytest
from scipy import stats
from scipy.interpolate import Rbf
from scipy.linalg import null_space
from scipy.optimize import brentq
from sklearn.linear_model import LassoLars
from typer.testing import CliRunner

import numerics
from checks import figures
from checks.cli import app
from checks.execution import runner
from checks.execution.settings import Settings
from checks.experiment.batch import batch_at
from checks.figures import gallery, one_point, simulate
from checks.papers.berk.figures import assertions, draws, haar, rbf
from checks.papers.berk.figures import exhibits as berk
from checks.papers.berk.figures.curves import NormalisedCurve, Study
from checks.papers.berk.figures.draws import Setting
from checks.papers.stojnic.figures import exhibits as stojnic
from gaugecheck.errors import InputError
from numerics.formulations import BP, LS, QP

SMALL = Setting(2, 40, 100, 0.1, 3, 41)


@pytest.fixture(autouse=True, scope="module")
def one_store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAUGECHECK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def drawn(measure, plan):
    return runner.run([simulate([one_point(SMALL.name, measure, plan)], 0)], Settings(jobs=1).pool)[0][0]


def problem():
    design, noise = draws.problem(SMALL, batch_at(one_point(SMALL.name, draws.losses, SMALL), 0, 0).sample(0))
    return design.A, noise


@pytest.fixture(scope="module")
def study():
    return Study(SMALL, drawn(draws.losses, SMALL), {})


@cache
def made(name):
    return runner.run([gallery.installed()[name].make("quick", 0)], Settings(jobs=1).pool)[0]


def test_qp_losses_are_those_of_another_solver(study):
    (A, noise), curve = problem(), study.curves[QP]
    for column in 5, 20, 35:
        lasso = LassoLars(curve.best * curve.rho[column] / SMALL.m, fit_intercept=False)
        x = lasso.fit(A, A @ SMALL.x0 + SMALL.eta * noise[1]).coef_
        assert curve.losses[1, column] == pytest.approx(np.sum((x - SMALL.x0) ** 2) / SMALL.eta**2, rel=1e-6)


@pytest.mark.parametrize("program", [LS, BP])
def test_the_cloud_lies_on_the_programs_own_curve(study, program):
    (A, noise), (rho, loss) = problem(), study.cloud(program)
    parameters = {program.name: rho[:20] * study.curves[program].best}
    assert numerics.loss_curves(A, SMALL.x0, SMALL.eta, noise[0], parameters)[program.name][0] == pytest.approx(
        loss[:20]
    )


def test_an_interpolant_attains_the_bound_on_the_farthest_minimiser(study):
    (A, noise), curve, x0 = problem(), study.curves[LS], SMALL.x0
    nearest = x0 + SMALL.eta * np.linalg.pinv(A) @ noise[0]
    null = np.pad(null_space(A[:, : SMALL.m + 1])[:, 0], (0, SMALL.N - SMALL.m - 1))
    columns = np.flatnonzero(curve.tied & np.isfinite(curve.losses[0]))
    assert len(columns) > 10
    for column in columns[::10]:
        tau = curve.best * curve.rho[column]
        step = brentq(lambda t, tau: np.abs(nearest + t * null).sum() - tau, 0, 2 * tau, args=(tau,))
        assert np.sum((nearest + step * null - x0) ** 2) / SMALL.eta**2 >= curve.losses[0, column]


def test_a_bound_never_sets_the_best_parameter():
    arrays = {
        "ls grid": np.arange(1.0, 5)[None],
        "ls loss": np.array([[9.0, 4, 9, 1]]),
        "ls slack": 1e-3 * np.eye(4)[3:],
    }
    curve = Study(Setting(1, 4, 9, 1, 1, 4, programs=(LS,)), arrays, {}).curves[LS]
    assert (curve.best, curve.exact.least) == (2, 4)


def test_a_snapshot_shows_the_first_draw(study):
    found = drawn(draws.solutions, (SMALL, {program: [curve.best] for program, curve in study.curves.items()}))
    for program, curve in study.curves.items():
        assert SMALL.loss(found[program.name]) == pytest.approx(curve.first_draw().at(1))


def test_the_triangular_factor_has_the_law_of_a_tall_matrix():
    rng = np.random.default_rng(0)
    factors, tall = [draws.gaussian(rng, 7, 4) for _ in range(2000)], rng.normal(size=(2000, 7, 4)) / sqrt(7)
    ours, theirs = (np.linalg.svd(matrices, compute_uv=False) for matrices in (factors, tall))
    assert stats.ks_2samp(ours, theirs).pvalue.min() > 1e-6


@pytest.mark.parametrize("epsilon", [1e-6, 1e-3, 0.05, 100])
def test_the_shortcuts_keep_the_rbf_fit_whether_it_interpolates_or_is_flat(epsilon):
    rng = np.random.default_rng(0)
    x, at = np.repeat(rng.uniform(0.5, 2, 1100), 2), np.linspace(0.6, 1.9, 50)
    y = 10 + 100 * np.log(x) ** 2 + rng.normal(size=len(x))
    assert rbf.smoothed(x, y, at, epsilon, 0.9) == pytest.approx(Rbf(x, y, epsilon=epsilon, smooth=0.9)(at), rel=2e-3)


@pytest.mark.parametrize("program", draws.PROGRAMS)
def test_the_rbf_kernel_acts_on_the_parameter_and_not_on_rho(study, program):
    (rho, loss), curve = study.cloud(program), study.curves[program]
    unit = SMALL.eta if program == QP else 1
    theirs = Rbf(rho * curve.best / unit, loss, epsilon=0.05, smooth=1)(study.arrays[f"{program.name} grid"][0] / unit)
    ours = Study(SMALL, study.arrays, {program: (0.05, 1)}).fits[program]
    inside = np.isfinite(ours)
    assert inside.sum() > 20 and ours[inside] == pytest.approx(theirs[inside], rel=2e-3)


def test_haar_transforms():
    image, x = haar.phantom(80), np.random.default_rng(0).normal(size=(2, 64))
    assert haar.images(haar.coefficients(image)[None], 80)[0] == pytest.approx(image, abs=1e-12)
    assert (berk.QUIET_IMAGE.N, berk.QUIET_IMAGE.m) == (6418, 2888)  # as printed in the paper
    assert haar.waves(x) @ haar.waves(x).T == pytest.approx(x @ x.T)
    assert haar.waves(np.eye(4)[1:2])[0] == pytest.approx([0.5, 0.5, -0.5, -0.5])


def test_width_and_slope_of_a_known_curve():
    rho = np.geomspace(0.1, 10, 201)
    losses, untied = np.maximum(rho**2, 1 / rho)[None], np.zeros(201, bool)
    whole = NormalisedCurve(1, rho, losses, untied)
    assert whole.width == pytest.approx((1.5 * log(2),) * 2)
    assert whole.slope(1.5, 3) == pytest.approx(2)
    assert NormalisedCurve(1, rho[90:], losses[:, 90:], untied[90:]).width == pytest.approx(
        (log(2) / 2 - log(rho[90]), inf)
    )
    low, high = NormalisedCurve(1, rho, losses, rho > 1.2).width
    assert low < 1.5 * log(2) < high < inf


def test_assertions_can_fail(study):
    assert [assertions.narrowest(study, name).holds for name in (LS, QP, BP)] == [True, False, False]
    assert not assertions.narrowest(study, LS, factor=1e9).holds
    for values in {"a": 2, "b": 1}, {"a": 1, "b": nan}:
        assert not figures.rising("", values).holds
        assert not figures.greatest("", "b", values).holds
        assert not figures.between("", 0, 1.5, values).holds


@pytest.mark.parametrize(("last", "limit", "holds"), [(3.0, 2.0, True), (3.0, 2.8, False), (nan, 2.0, False)])
def test_agreement_needs_the_limit_inside_the_interval(last, limit, holds):
    draws = np.append(np.linspace(1, 3, 40), last)[:, None]
    trial = stojnic.ContourPoint({"alpha": 0.5}, {"w_norm": limit}, {"w_lasso": draws})
    assert [found.holds for found in stojnic.agreement([trial], ["w_lasso"])] == [holds]


@pytest.mark.parametrize("name", gallery.installed())
def test_every_entry_has_a_picture_data_and_assertions(name):
    result = made(name)
    assert result.rows and result.draw().axes
    assert result.assertions or name == "berk-12"
    assert json.loads(json.dumps({"settings": result.settings}, allow_nan=False))["settings"]
    assert not any(setting.get("uncertified") for setting in result.settings)


MAY_FAIL = {  # words of an assertion, and the figures in which docs/figures.md says that it fails at quick scale
    "RBF fits": {f"berk-{number}" for number in (1, 5, 6, 7, 9, 11)},
    "scatter most for BP, in log ρ": {"berk-5"},
    "That fall steepens": {"berk-2"},
    "LS goes farther than BP": {"berk-10", "berk-11"},
}


@pytest.mark.parametrize("name", gallery.installed())
def test_the_assertions_hold_except_where_the_docs_say_otherwise(name):
    excused = [words for words, names in MAY_FAIL.items() if name in names]
    failed = [found for found in made(name).assertions if not found.holds]
    assert [found for found in failed if not any(words in found.statement for words in excused)] == []


@pytest.mark.parametrize("name", ["stojnic-table-1", "stojnic-table-3"])
def test_tables_simulate_in_the_papers_units(name):
    for row in made(name).rows:
        for quantity, (limit, _, _) in stojnic.QUANTITIES.items():
            assert 1 / 2 < row[f"{quantity}_median"] / row[limit] < 2


def test_names_and_globs():
    assert [entry.name for entry in gallery.select(["berk-1?", "berk-12"])] == [f"berk-{n}" for n in range(10, 16)]
    assert len(gallery.select([])) == 15 + 2 + 4
    with pytest.raises(InputError, match="did you mean 'stojnic-table-1'"):
        gallery.select(["stojnic-tabel-1"])


def test_the_command_writes_what_it_lists_and_spares_other_files(tmp_path):
    command = ["figures", "berk-2", "stojnic-table-1", "--jobs", "1", "--out", str(tmp_path), "--json"]
    result = CliRunner().invoke(app, command)
    record, page = json.loads((tmp_path / "figures.json").read_text()), (tmp_path / "index.html").read_text("utf-8")
    assert result.exit_code == 0 and json.loads(result.stdout) == record
    starts = {"pdf": b"%PDF", "png": b"\x89PNG", "tex": b"\\begin{table}", "csv": b"s"}
    for name in (name for figure in record["figures"] for name in figure["files"]):
        assert (tmp_path / name).read_bytes().startswith(starts[name[-3:]]) and f'href="{name}"' in page
    best = min(csv.DictReader((tmp_path / "berk-2.csv").read_text().splitlines()), key=lambda row: float(row["loss"]))
    assert float(best["rho"]) == 1
    assert "Reconstruction" in (tmp_path / "stojnic-table-1.tex").read_text()

    (tmp_path / "berk-2.csv").write_text("mine")
    assert isinstance(CliRunner().invoke(app, command).exception, InputError)
    assert (tmp_path / "berk-2.csv").read_text() == "mine"
