"""Files that resemble another valid file. Each gives the numbers that were saved, or a refusal with the cause."""

import gzip
import logging
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmwrite, savemat

from gaugecheck.arrays import read_matrix, read_table, read_vector, shape_of
from gaugecheck.errors import InputError

MARKET = "%%MatrixMarket matrix coordinate real general\n3 4 3\n1 1 2.5\n3 2 4\n2 3 -1\n"
MARKET_MATRIX = [[2.5, 0, 0, 0], [0, 0, -1, 0], [0, 4, 0, 0]]
OCTAVE = "# name: {}\n# type: {}\n# rows: 3\n# columns: 2\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="f.csv"):
        content = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.lower().endswith(".gz") else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("400,410,420\n0.5,-1.25,2.5\n0.75,-3.5,1.5\n", "first row .400, 410, 420. looks like a header"),
        ('"1","2","3"\n0.5,-1.25,2.5\n0.75,-3.5,1.5\n', "like a header"),
        ('"1","2","3"\n0,1,1\n1,0,1\n', "like a header"),
        ("400.0,410.0,420.0\n0.5,-1.25,2.5\n", "like a header"),
        ("7;3\n0,5;1,5\n", "like a header"),
        ("0,1\n1.0,-1.0\n", "like a header"),
        ("0,1,2\n1,-1,1\n", "like a header"),
        ("400,410,420\n0,1,1\n1,0,1\n", "like a header"),
        ("1,2,3,4,5,6\n0,1,1,0,1,0\n1,0,1,1,0,0\n", "like a header"),
        ("id,g0,g1,g2\n1004,0.5,-1.25,2.5\n1009,0.75,-3.5,1.5\n", "first column .1004, 1009. looks like an index"),
        ("id,g0,g1\n1004,0,2\n1009,1,0\n", "like an index"),
        ("0,0.5,1.5\n1,2.5,3.5\n", "like an index"),
        ("9.0e+00 0.5\n4.0e+00 1.5\n7.0e+00 2.5\n", "like an index"),
        ("".join(f"{i},1,-1\n" for i in (2, 3, 5, 8, 9, 12)), "like an index"),
        ("V1 V2 V3\n3 0.5 -1.25 2.5\n8 0.75 -3.5 1.5\n", "no row names"),
        ("V1 V2\n3 0 1\n8 1 1\n", "no row names"),
        (OCTAVE.format("S", "sparse matrix") + "1 1 2.5\n3 1 4\n2 2 -1\n", "Octave.*sparse matrix.*-v7"),
        (OCTAVE.format("D", "diagonal matrix") + "2.5\n4\n", "Octave"),
        ("".join(OCTAVE.format(name, "matrix") + "0.5 1\n" * 3 for name in "AB"), "Octave"),
        ("1 1 2.5\n1 3 4\n2 2 -1\n", "sparse matrix"),
        ("1.5,2\n,\n2.5,3\n", "line 2, column 1: the cell is empty"),
        (",1.5,2\n", "column 1: the cell is empty"),
        ("1,5\n-2,25\n7,75\n", "two numbers or one"),
        ("1,5e-3\n4,2e-3\n", "two numbers or one"),
    ],
)
def test_what_may_not_be_entries_is_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_matrix(saved(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("None\n1.5\n2.5\n", "line 1, column 1: 'None' is missing"),
        ("?\n1.5\n2.5\n", "line 1"),
        ('""\n1.5\n2.5\n', "line 1, column 1: the cell is empty"),
        ("1.5\n\n2.5\n", "line 2, column 1: the cell is empty"),
        ("x\n\n1.5\n2.5\n", "line 2, column 'x': the cell is empty"),
        ("3\n0.5\n1.5\n2.5\n", "like a header"),
    ],
)
def test_a_vector_neither_gains_nor_loses_an_entry(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_vector(saved(text))


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
@pytest.mark.parametrize("values", [(0, 1), (-1, 1), (-1, 0, 1)])
def test_integer_designs_are_read(tmp_path, values, delimiter):
    rng = np.random.default_rng(0)
    for shape in [(2, 2), (2, 8), (8, 2), (9, 1), (1, 9), (5, 7)] * 3:
        design = rng.choice(values, shape)
        np.savetxt(tmp_path / "f.txt", design, fmt="%d", delimiter=delimiter)
        assert_array_equal(read_matrix(tmp_path / "f.txt"), design)


@pytest.mark.parametrize(
    "rows",
    [
        [[1, 2], [3, 4]],
        np.arange(1, 13).reshape(2, 6).tolist(),
        [[0.0, 1, 2], [0.5, 1.5, 2.5]],
        [[1.0, 0.5], [0.0, 1.0]],
        [[1], [0.5], [0.25]],
        [[0], [1], [2], [3]],
        [[0, 0, 1.5], [0, 2.5, 0]],
    ],
)
def test_integers_that_are_like_the_rest_are_entries(saved, rows):
    assert read_matrix(saved("\n".join(",".join(map(str, row)) for row in rows))).tolist() == rows


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", " "])
@pytest.mark.parametrize("mark", ["", "# "])
@pytest.mark.parametrize("failed", [0, 1, 2])
def test_a_row_of_missing_values_is_a_row(saved, delimiter, mark, failed):
    rows = [["" if i == failed else f"{i}.5"] * 2 for i in range(3)]
    table = read_table(saved(mark + "".join(delimiter.join(row) + "\n" for row in [["R", "Q"], *rows])))
    assert_array_equal(table["R"], [np.nan if i == failed else i + 0.5 for i in range(3)])


@pytest.mark.parametrize("text", ["R\n\n1.5\n\n2.5\n", 'R\n""\n1.5\n""\n2.5\n\n', "# R\n\n1.5\n \n2.5"])
def test_blank_cells_in_a_single_column_are_rows(saved, text):
    assert_array_equal(read_table(saved(text))["R"], [np.nan, 1.5, np.nan, 2.5])


def test_rows_without_numbers_are_rows(saved):
    table = read_table(saved("run,R\na,NA\nb,\nc,1.5\n"))
    assert table["run"].tolist() == ["a", "b", "c"]


@pytest.mark.parametrize(
    "text",
    [
        "run,R\nok,1.5\n#a,100\nok,2.5\n",
        "run,R\n\n#a,\nok,2.5\n",
        "run,R\nok,1.5\n#a,failed\n",
        "N R\n1 2\n# 3 4\n",
        "R\n1\n# 5\n2\n",
    ],
)
def test_a_row_is_not_taken_for_a_comment(saved, text):
    with pytest.raises(InputError, match="line 3 may be a comment or a row"):
        read_table(saved(text))


def test_comments_among_the_rows_are_skipped(saved):
    assert read_table(saved("N,R\n1,2\n# batch 2\n3,4\n# done, at last\n"))["R"].tolist() == [2, 4]


@pytest.mark.parametrize("name", ["f.mtx", "f.txt", "f.mtx.gz", "F.MTX.GZ"])
def test_matrix_market(saved, name):
    assert read_matrix(saved(MARKET, name)).tolist() == MARKET_MATRIX


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
@pytest.mark.parametrize("rows", [MARKET_MATRIX, [[1, 2], [2, 3]], [[0, 2.5], [-2.5, 0]], [[0.0, 0.0]]])
def test_matrix_market_as_scipy_writes_it(tmp_path, form, rows):
    mmwrite(tmp_path / "f.mtx", form(np.array(rows)))
    assert read_matrix(tmp_path / "f.mtx").tolist() == rows


@pytest.mark.parametrize(
    "text",
    [
        "coordinate real general\n2 2 1\n1 1 2,5\n",
        "coordinate real general\n2 2 1\n1 1 2.5D+01\n",
        "coordinate real general\n2 2 2\n1 1 2.5\n",
        "coordinate real general\n2 2 1\n3 1 2.5\n",
        "coordinate integer general\n2 2 1\n1 1 2.5\n",
        "coordinate pattern general\n2 2 1\n1 2 5",
        "coordinate real symmetric\n2 2 2\n1 2 3\n2 1 3\n",
        "array real symmetric\n2 2\n1\n2\n",
        "array real symmetric\n2 1\n1\n2\n3\n",
    ],
)
def test_matrix_market_that_contradicts_its_header(saved, text):
    with pytest.raises(InputError, match="damaged"):
        read_matrix(saved(f"%%MatrixMarket matrix {text}", "f.mtx"))


def test_compressed_text(saved):
    path = saved("a,b\n0.5,1\n2,3.5\n", "f.csv.gz")
    assert read_matrix(path).tolist() == [[0.5, 1], [2, 3.5]]
    assert read_vector(f"{path}:b").tolist() == read_table(path)["b"].tolist() == [1, 3.5]
    for damaged in (path.read_bytes()[:-12], b"1,2\n"):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="gzip"):
            read_matrix(path)


def test_arrays_that_are_named_as_in_a_sparse_matrix(tmp_path):
    np.savez(tmp_path / "f.npz", data=MARKET_MATRIX, shape=[3, 4], format="dense")
    assert read_matrix(f"{tmp_path}/f.npz:data").tolist() == MARKET_MATRIX
    with pytest.raises(InputError, match="several variables"):
        read_matrix(tmp_path / "f.npz")


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
def test_every_sparse_layout(tmp_path, layout):
    sparse.save_npz(tmp_path / "f.npz", sparse.coo_array(np.array(MARKET_MATRIX)).asformat(layout))
    assert read_matrix(tmp_path / "f.npz").tolist() == MARKET_MATRIX


def test_one_long_note_takes_the_memory_of_one(saved):
    path = saved("R,note\n" + "1.5,ok\n" * 5000 + "2.5," + "x" * 12_000 + "\n")
    read_table(path)  # the libraries are imported before memory is counted
    tracemalloc.start()
    table = read_table(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table["note"][-1] == "x" * 12_000
    assert peak < 10e6  # every note padded to the longest would take 240 MB


def test_shape_as_saved(saved, tmp_path):
    np.save(tmp_path / "x.npy", np.ones(16))
    savemat(tmp_path / "f.mat", {"X": np.ones((2, 8))})
    sparse.save_npz(tmp_path / "huge.npz", sparse.coo_array((10**7, 10**7)))
    assert shape_of(tmp_path / "x.npy") == (1, 16)
    assert shape_of(tmp_path / "f.mat") == (2, 8)
    assert shape_of(saved("0.5,1,2\n3,4,5\n")) == (2, 3)
    assert shape_of(tmp_path / "huge.npz") == (10**7, 10**7)


def test_the_shape_is_logged_once(saved, caplog):
    caplog.set_level(logging.INFO, "gaugecheck")
    for _ in range(2):
        read_matrix(saved("0.5,1,2\n3,4,5\n", "logged.csv"))
        read_vector(saved("0.5,1,2\n3,4,5\n", "logged.csv"))
        read_table(saved("N,R\n1,2\n", "logged.csv"))
    assert caplog.messages == [
        "Read logged.csv as a 2 × 3 matrix",
        "Read logged.csv as a vector of length 6, row by row from a 2 × 3 matrix",
        "Read logged.csv as a 1 × 2 table",
    ]
