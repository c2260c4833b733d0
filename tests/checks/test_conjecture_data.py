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
