"""Conjectures judged on a table of the user's own."""

import numpy as np
import pytest

import checks
from gaugecheck.errors import InputError


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("N,R\n1,2\n1,\n", "no number in data row 2"),
        ("N,s,R\n1,1,2\n1,2,3\n", "add it to `by`"),
        ("n,R\n1,2\n", "did you mean 'n'"),
    ],
)
def test_bad_data(tmp_path, rows, cause):
    (tmp_path / "runs.csv").write_text(rows)
    with pytest.raises(InputError, match=cause):
        checks.check({"claim": "R <= 9", "data": str(tmp_path / "runs.csv"), "by": ["N"]})


def data_file(folder, **columns):
    names, table = ",".join(columns), np.column_stack(list(columns.values()))
    np.savetxt(folder / "runs.csv", table, delimiter=",", header=names, comments="")
    return str(folder / "runs.csv")


def test_rows_are_not_pooled_over_a_hidden_coordinate(tmp_path):
    noise = np.random.default_rng(0).uniform(0.9, 1.1, 400)
    table = {
        "claim": "R <= delta",
        "data": data_file(tmp_path, delta=np.repeat([1, 100], 200), R=np.repeat([5, 1], 200) * noise),
    }
    with pytest.raises(InputError, match="delta looks like a coordinate"):
        checks.check(table)
    assert checks.check(table | {"by": ["delta"]}).verdict == "refuted"
    for claim in ("R/delta <= 1", "R <= 4"):
        with pytest.raises(InputError, match="delta looks like a coordinate"):
            checks.check(table | {"claim": claim})


def test_a_column_named_like_a_model_key_is_not_rounded(tmp_path):
    s = np.repeat([0.2, 0.4], 50)
    data = data_file(tmp_path, s=s, R=s * np.random.default_rng(0).uniform(0.9, 1.1, 100))
    assert checks.check({"claim": "R <= 0.3", "where": "s < 0.3", "data": data}).verdict == "supported"


def test_a_short_flat_line_keeps_a_limit_undecided(tmp_path):
    N, s = np.repeat(10.0 ** np.r_[2:9, 5:9], 50), np.repeat([1] * 7 + [2] * 4, 50)
    R = np.where(s == 1, np.sqrt(N), 1) * np.random.default_rng(0).uniform(0.9, 1.1, len(N))
    table = {"claim": "R -> oo", "as": "N -> oo", "by": ["N", "s"], "data": data_file(tmp_path, N=N, s=s, R=R)}
    assert checks.check(table).verdict == "inconclusive"
    assert checks.check(table | {"where": "s = 1"}).verdict == "supported"


def test_fitted_intervals_cover_when_there_are_more_points_than_draws(tmp_path):
    N, hits = np.repeat(np.logspace(2, 8, 60), 25), []
    for seed in range(10):
        R = np.sqrt(N) * np.random.default_rng(seed).uniform(1, 2, len(N))
        (fit,) = checks.check({"as": "N -> oo", "data": data_file(tmp_path, N=N, R=R)}).findings[0].fits
        hits.append(fit.p.low < 0.5 < fit.p.high and fit.adequate)
    assert sum(hits) >= 9


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("R,Q\n" + "1.5,2.5\n,\n1.25,2.25\n" * 30, "R has no number in data row 2"),
        ("R,Q\n" + "1.5,2.5\n" * 60 + ",\n" * 30, "R has no number in data row 61"),
        ("R\n" + "1.5\n\n1.25\n" * 30, "R has no number in data row 2"),
        ("R\n" + "1.5\n" * 60 + "\n" * 30, "R has no number in data row 61"),
        ("run,R\nok,1.5\n#a,100\nok,2.5\n", "line 3 may be a comment or a row"),
    ],
)
def test_failed_draws_are_never_dropped(tmp_path, rows, cause):
    (tmp_path / "runs.csv").write_text(rows)
    with pytest.raises(InputError, match=cause):
        checks.check({"claim": "always(R <= 9)", "data": str(tmp_path / "runs.csv")})


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("median(R) <= 2", "supported"),
        ("median(R) >= 2", "refuted"),
        ("prob(R > 2) <= 0.2", "supported"),
        ("always(R <= 2)", "refuted"),
        ("always(R >= 0.5)", "supported"),
        ("R <= 2", "refuted"),
    ],
)
def test_an_infinite_draw_is_a_value(tmp_path, claim, verdict):
    R = np.r_[np.random.default_rng(0).uniform(0.9, 1.1, 200), np.inf]
    assert checks.check({"claim": claim, "data": data_file(tmp_path, R=R)}).verdict == verdict


def test_an_infinite_row_does_not_hide_ends_that_cross(tmp_path):
    R = np.r_[np.random.default_rng(0).uniform(0.9, 1.1, 200), np.inf]
    claim = {"claim": "median(R) <= 3"}
    assert checks.check(claim | {"data": data_file(tmp_path, R_low=R, R_high=R + 1)}).verdict == "supported"
    with pytest.raises(InputError, match="R_low exceeds R_high"):
        checks.check(claim | {"data": data_file(tmp_path, R_low=R + 1, R_high=R)})


def test_words_are_coordinates_and_long_notes_are_ignored(tmp_path):
    R = np.random.default_rng(0).uniform(0.9, 1.1, 200) * np.tile([1, 3], 100)
    rows = [f"{'bp' if value < 2 else 'ls'},{value},{'x' * 12_000 * (i == 7)}" for i, value in enumerate(R)]
    (tmp_path / "runs.csv").write_text("\n".join(["program,R,note", *rows]))
    table = {"claim": "R <= 2.5", "data": str(tmp_path / "runs.csv")}
    assert checks.check(table | {"by": ["program"]}).verdict == "refuted"
    assert checks.check(table | {"by": []}).verdict == "supported"
