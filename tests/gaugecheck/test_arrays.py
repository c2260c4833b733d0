import io
import pickle
import sys
from pathlib import Path

import h5py
import hdf5storage
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal, assert_equal
from scipy import sparse
from scipy.io import savemat

from gaugecheck.arrays import is_array_file, read_matrix, read_table, read_vector, split
from gaugecheck.errors import InputError

A = np.array([[1.5, -2, 3], [4, 0.25, -6]])
X = np.array([0, 1.5, -2.25])
RUNS = {"N": [100, 200], "program": ["bp", "ls"], "R": [0.5, 1.25]}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name="f.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def refusal(read, reference):
    with pytest.raises(InputError) as caught:
        read(reference)
    message = str(caught.value)
    assert message.startswith(reference)
    assert "\n" not in message
    return message


def same(array, expected):
    assert_array_equal(array, np.asarray(expected, dtype=float), strict=True)


@pytest.fixture(params=["5", "7.3"])
def save_mat(request):
    def save(**variables):
        if request.param == "5":
            savemat("f.mat", variables)
        else:
            hdf5storage.savemat("f.mat", variables, store_python_metadata=False, truncate_existing=True)
        return "f.mat"

    return save


@pytest.mark.parametrize(
    ("reference", "file", "variable"),
    [
        ("A.MAT:B", "A.MAT", "B"),
        ("a.csv", "a.csv", None),
        (r"C:\data\a.npz:x", r"C:\data\a.npz", "x"),
        ("12:30.csv", "12:30.csv", None),
        ("a.csv:time: s", "a.csv", "time: s"),
    ],
)
def test_references(reference, file, variable):
    assert is_array_file(reference)
    assert split(reference) == (Path(file), variable)


@pytest.mark.parametrize("text", ["gaussian", "law.py:draw", "correlated(rho=0.5)", "1/j", ""])
def test_other_settings_are_not_files(text):
    assert not is_array_file(text)


MATRICES = {
    "plain": "1.5,-2,3\n4,0.25,-6",
    "byte-order mark, CRLF": "\ufeff1.5,-2,3\r\n4,0.25,-6\r\n",
    "Python's csv on Windows": "1.5,-2,3\r\r\n4,0.25,-6\r\r\n",
    "comments": "1.5,-2,3\n# 7,8,9\n4,0.25,-6\n",
    "savetxt with a footer": "# a b c\n1.5 -2 3\n4 0.25 -6\n# made from seed 3\n",
    "Octave": "# Created by Octave\n# name: A\n# type: matrix\n# rows: 2\n# columns: 3\n 1.5 -2 3\n 4 0.25 -6\n\n\n",
    "Matrix Market": "%%MatrixMarket matrix array real general\n% note\n2 3\n1.5\n4\n-2\n0.25\n3\n-6",
    "CR": "1.5,-2,3\r4,0.25,-6\r",
    "UTF-16": "1.5\t-2\t3\r\n4\t0.25\t-6\r\n".encode("utf-16"),
    "Windows title": "Größen\n1.5,-2,3\n4,0.25,-6\n".encode("cp1252"),
    "semicolons": "1.5;-2;3\n4;0.25;-6\n",
    "decimal commas": "1,5;-2;3\n4;0,25;-6\n",
    "decimal commas, tabs": "1,5\t-2\t3\n4\t0,25\t-6\n",
    "decimal commas, quoted": '"1,5",-2,3\n4,"0,25",-6\n',
    "quoted": '"1.5","-2","3"\n"4","0.25","-6"\n',
    "padded": " 1.5, -2 , 3\n4, 0.25, -6 \n",
    "typeset minus": "1.5,−2,3\n4,0.25,−6\n",
    "trailing delimiters": "1.5,-2,3,\n4,0.25,-6,\n",
    "blank rows": "\n1.5,-2,3\n\n \n4,0.25,-6\n,,\n \n",
    "margins": ",,,\n,1.5,-2,3\n,4,0.25,-6\n",
    "header": "a,b,c\n1.5,-2,3\n4,0.25,-6\n",
    "title and header": "Run 3 of 5,,\n\na,b,c\n1.5,-2,3\n4,0.25,-6\n",
    "title over spaces": "Run 3 of 5\n1.5 -2 3\n4 0.25 -6\n",
    "Excel's hint": "sep=;\n1,5;-2;3\n4;0,25;-6\n",
    "pandas": ",0,1,2\n0,1.5,-2.0,3.0\n1,4.0,0.25,-6.0\n",
    "pandas twice": ",Unnamed: 0,a,b,c\n0,0,1.5,-2,3\n1,1,4,0.25,-6\n",
    "R write.csv": '"","V1","V2","V3"\n"1",1.5,-2,3\n"2",4,0.25,-6\n',
    "R write.csv2": '"";"V1";"V2";"V3"\n"p";1,5;-2;3\n"q";4;0,25;-6\n',
    "R write.table": '"V1" "V2" "V3"\n"1" 1.5 -2 3\n"2" 4 0.25 -6\n',
    "savetxt": "# 2 by 3\n1.500e+00 -2.000e+00 3.000e+00\n4.000e+00 2.500e-01 -6.000e+00\n",
    "MATLAB -ascii": "   1.5000000e+00  -2.0000000e+00   3.0000000e+00\n   4.0e+00   2.5e-01  -6.0e+00\n",
}


@pytest.mark.parametrize("content", MATRICES.values(), ids=MATRICES)
def test_matrix_as_people_save_it(content):
    same(read_matrix(saved(content)), A)


@pytest.mark.parametrize(
    "content",
    [
        "0.0\n1.5\n-2.25\n",
        "0,1.5,-2.25\n",
        "x0\n0\n1.5\n-2.25\n",
        "Results\n\nx\n0\n1.5\n-2.25\n",
        "my signal\n0\n1.5\n-2.25\n",
        "My run of 3 May\nx\n0\n1.5\n-2.25\n",
        "x\r\r\n0\r\r\n1.5\r\r\n-2.25\r\r\n",
        "My run of 3 May\n\n0.0\n1.5\n-2.25\n\n \n",
        "# x\n0\n1.5\n-2.25\n",
        ",0\n0,0.0\n1,1.5\n2,-2.25\n",
        '"","x"\n"1",0\n"2",1.5\n"3",-2.25\n',
        '"x"\n"1" 0\n"2" 1.5\n"3" -2.25\n',
        "0;1,5;-2,25\n",
        'x\n"0,0"\n"1,5"\n"-2,25"\n',
    ],
)
def test_vector_as_people_save_it(content):
    same(read_vector(saved(content)), X)


@pytest.mark.parametrize(
    "content",
    [
        "N,program,R\n100,bp,0.5\n200,ls,1.25\n",
        " N , program , R \n100, bp ,0.5\n200, ls, 1.25\n",
        "Results\n\nN;program;R;\n100;bp;0,5;\n\n200;ls;1,25;\n",
        ",N,program,R\n3,100,bp,0.5\n7,200,ls,1.25\n",
        '"N" "program" "R"\n"1" 100 "bp" 0.5\n"2" 200 "ls" 1.25\n',
        "# N program R\n100 bp 0.5\n200 ls 1.25\n",
        "# N,program,R\n100 bp 0.5\n200 ls 1.25\n",
        "program\tN\tR\nbp\t100\t0.5\nls\t200\t1.25\n",
    ],
)
def test_table_as_people_save_it(content):
    assert_equal(read_table(saved(content)), RUNS)


def test_kinds_of_column():
    table = read_table(saved('R,true,tag,note\n,TRUE,1_2,"two\n\nlines"\nNA,false,3_4,"a,b"\n2,True,5_6,\n'))
    same(table["R"], [np.nan, np.nan, 2])
    same(table["true"], [1, 0, 1])
    assert table["tag"].tolist() == ["1_2", "3_4", "5_6"]
    assert table["note"].tolist() == ["two\n\nlines", "a,b", ""]


def test_rows_and_columns_keep_their_shape():
    same(read_matrix(saved("1,2,3\n")), [[1, 2, 3]])
    same(read_matrix(saved("1\n2\n3\n")), [[1], [2], [3]])
    same(read_matrix(saved("1,2,3\n4,5,6\n")), [[1, 2, 3], [4, 5, 6]])
    same(read_matrix(saved("0,1\n1,0\n")), [[0, 1], [1, 0]])
    same(read_vector(saved("0\n0\n1.5\n")), [0, 0, 1.5])


def test_matrix_signal_is_read_row_by_row(save_mat):
    same(read_vector(saved(MATRICES["plain"])), A.ravel())
    same(read_vector(save_mat(X=A)), A.ravel())


def test_column_is_picked_by_name():
    name = saved("i,x,note\n1,0,3\n2,1.5,failed\n3,-2.25,4\n")
    same(read_vector(f"{name}:x"), X)
    assert "did you mean 'x'" in refusal(read_vector, f"{name}:X")


@pytest.mark.parametrize(
    ("read", "content", "cause"),
    [
        (read_matrix, "", "is empty"),
        (read_matrix, "a,b\n", "no data"),
        (read_matrix, "1,2\n".encode("utf-16-le"), "CSV UTF-8"),
        (read_matrix, "1,2\n\n3,4\n5,6,7\n8,9,1\n", "line 4 has 3 cells, but line 1 has 2"),
        (read_matrix, "1,2,3\n4,5\n", "line 2 has 2 cells"),
        (read_matrix, "1,,3\n4,5,6\n", "line 1, column 2: the cell is empty"),
        (read_matrix, "oops,2,3\n4,5,6\n", "line 1, column 1: 'oops' is not a number"),
        (read_matrix, "1,2\n3,inf\n", "line 2, column 2: 'inf'"),
        (read_matrix, "1+2i,3-1i\n4+0i,5+1i\n", "complex"),
        (read_matrix, "1,234;5\n6;7,500\n", "line 1, column 1: '1,234' has two readings"),
        (read_matrix, "1.234;5\n6;7.500\n", "'1.234' has two readings"),
        (read_matrix, "1.234;5\n6;7,5\n", "decimal comma"),
        (read_matrix, '"1,234.5",2\n3,4\n', "thousands separator"),
        (read_matrix, "0,1,2\n1.5,-2.0,3.0\n", "pandas"),
        (read_matrix, "0,1\n1.5,-2.0\n", "pandas"),
        (read_matrix, "0,1.5,2\n1,3,4\n2,5,6\n", "like an index"),
        (read_matrix, "id,a\n1,1.5\n2,3\n3,5\n", "like an index"),
        (read_matrix, "a,b\n1,5,2,5\n3,5,4,5\n", "2 cells, but line 2 has 4"),
        (read_matrix, "x\n1,5\n2,25\n", "decimal point"),
        (read_matrix, "1,05\n-0,25\n", "two numbers or one"),
        (read_vector, "0\n1,5\n0\n", "decimal point"),
        (read_vector, "0\n0.0\n1.5\n", "pandas"),
        (read_vector, "#DIV/0!\n1\n2\n", "line 1, column 1: '#DIV/0!'"),
        (read_vector, "about 3\n1\n2\n", "line 1 has 2 cells, but line 2 has 1"),
        (read_vector, 'x\n1\n""\n2\n', "line 3, column 'x': the cell is empty"),
        (read_vector, "x\nfailed\n1\n2\n", "lines 1 and 2"),
        (read_vector, "1,5\n-2,25\n3,0\n", "two numbers or one"),
        (read_vector, "i,x\n1,0.5\n2,0.25\n", "as in ':x'"),
        (read_vector, "0\t0.5\n1\t0.25\n", "index"),
        (read_vector, "3 0.5\n17 0.25\n40 1\n", "index"),
        (read_table, "100,0.5\n200,1\n", "needs a header"),
        (read_table, "N,R\n1,2\n\n2,failed\n3,4\n", "line 4, column 'R': 'failed' is not a number"),
        (read_table, "N,R\n1,2\nN,R\n3,4\n", "line 3"),
        (read_table, "N,R\n1,2\n#2,3\n3,4\n", "line 3"),
        (read_table, "N,R\nrows,loss\n1,2\n", "lines 1 and 2"),
        (read_table, "N,R,R\n1,2,3\n", "2 columns are named 'R'"),
        (read_table, "N,,R\n1,2,3\n", "column 2 has no name"),
        (read_table, ",R\n0.5,2\n", "column 1 has no name"),
        (read_table, 'N,R\n"1,000",0.5\n', "'1,000' has two readings"),
        (read_table, 'N,note\n1,a\n2,"b\n3,c\n4,d\n', "line 3 has a stray or unclosed quotation mark"),
    ],
)
def test_text_refusals_name_the_cause(read, content, cause):
    assert cause in refusal(read, saved(content))


def test_fault_far_down_a_file_is_found():
    assert "line 30002" in refusal(read_table, saved("N,R\n" + "1,2.5\n" * 30_000 + "1,2,5\n" + "1,2\n" * 50))


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
@pytest.mark.parametrize("shape", [(1, 3000), (3000, 1), (30, 400)])
def test_savetxt_round_trips_exactly(delimiter, shape):
    array = np.random.default_rng(0).standard_normal(shape)
    np.savetxt("f.TXT", array, delimiter=delimiter)
    same(read_matrix("f.TXT"), array)


@settings(max_examples=300, deadline=None, database=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text('012,;. \t\n"#-ex', max_size=30), st.sampled_from([read_matrix, read_vector, read_table]))
def test_any_text_gives_arrays_or_one_line(content, read):
    try:
        result = read(saved(content))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert (
            len({len(column) for column in result.values()}) == 1 if read is read_table else np.isfinite(result).all()
        )


def test_paths_are_literal():
    saved("9,9\n", "a1.csv")
    same(read_matrix(saved("1,2\n", "a[1].csv")), [[1, 2]])
    assert "no such file" in refusal(read_matrix, "a*.csv")
    Path("folder.csv").mkdir()
    assert "not a file" in refusal(read_matrix, "folder.csv")
    assert "no known file type" in refusal(read_matrix, "a.xlsx")


def test_mat_matrix_is_as_saved(save_mat):
    name = save_mat(A=A, x=X[:, None], note="hello", run={"B": 2 * A})
    same(read_matrix(f"{name}:A"), A)
    same(read_matrix(f"{name}:run.B"), 2 * A)
    same(read_matrix(f"{name}:x"), X[:, None])
    same(read_vector(f"{name}:x"), X)
    assert "several variables" in refusal(read_matrix, name)
    assert "holds text" in refusal(read_matrix, f"{name}:note")
    assert "did you mean 'A'" in refusal(read_matrix, f"{name}:a")


def test_mat_bytes_do_not_overflow(save_mat):
    B = read_matrix(save_mat(B=np.array([[20, 1], [3, 30]], dtype=np.uint8)))
    same(B.T @ B, [[409, 110], [110, 901]])


def test_mat_refusals(save_mat):
    assert "complex" in refusal(read_matrix, save_mat(A=A + 1j))
    assert "empty" in refusal(read_matrix, save_mat(A=np.empty((0, 3))))
    assert "3 dimensions" in refusal(read_matrix, save_mat(A=np.ones((2, 3, 4))))
    assert "cell array" in refusal(read_matrix, save_mat(A=np.array([A, "x"], dtype=object)))


def test_mat_table(save_mat):
    columns = {"N": np.array([100, 200]), "program": np.array(["bp", "ls"], dtype=object), "R": np.array([0.5, 1.25])}
    assert_equal(read_table(save_mat(**columns, eta=0.1)), RUNS | {"eta": [0.1, 0.1]})
    assert_equal(read_table(save_mat(runs=columns, A=A) + ":runs"), RUNS)


def test_sparse_matrices():
    stored = sparse.csc_array(A * (A > 0))
    savemat("old.mat", {"A": stored})
    sparse.save_npz("f.npz", stored)
    hdf5storage.savemat("new.mat", {"other": 1.0})
    with h5py.File("new.mat", "a") as file:
        group = file.create_group("A")
        group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(2))
        group.update(data=stored.data, ir=stored.indices.astype("u8"), jc=stored.indptr.astype("u8"))
    for reference in ("old.mat", "f.npz", "new.mat:A"):
        same(read_matrix(reference), A * (A > 0))


def test_missing_extra_is_named(monkeypatch):
    hdf5storage.savemat("f.mat", {"A": A})
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert "gaugecheck[matlab]" in refusal(read_matrix, "f.mat")


def test_numpy_arrays():
    np.save("f.npy", A > 0)
    same(read_matrix("f.npy"), [[1, 0, 1], [1, 1, 0]])
    np.savez("f.npz", A=np.asfortranarray(A), x=X, bad=[1, np.nan], extra=np.array([{}]))
    same(read_vector("f.npz:A"), A.ravel())
    same(read_matrix("f.npz:x"), [X])
    assert "entry 2 is nan" in refusal(read_vector, "f.npz:bad")
    assert "without a name" in refusal(read_matrix, "f.npy:A")


def test_numpy_tables():
    np.savez("f.npz", **RUNS)
    np.save("f.npy", np.array([(100, b"bp", 0.5), (200, b"ls", 1.25)], [("N", "i4"), ("program", "S2"), ("R", "f4")]))
    assert_equal(read_table("f.npz"), RUNS)
    assert_equal(read_table("f.npy"), RUNS)
    same(read_vector("f.npy:R"), RUNS["R"])
    np.savez("f.npz", N=[1, 2], R=[1, 2, 3])
    assert "'N' has 2 entries, but 'R' has 3" in refusal(read_table, "f.npz")
    np.save("f.npy", A)
    assert "no column names" in refusal(read_table, "f.npy")


class Toucher:
    def __reduce__(self):
        return Path.touch, (Path("touched"),)


def test_pickles_are_never_loaded():
    np.save("f.npy", np.array([Toucher()]))
    assert "pickled" in refusal(read_matrix, "f.npy")
    assert "not a NumPy file" in refusal(read_matrix, saved(pickle.dumps(Toucher()), "g.npy"))
    assert not Path("touched").exists()


@pytest.mark.parametrize(
    ("name", "save"), [("f.npy", np.save), ("f.npz", np.savez), ("f.mat", lambda file, A: savemat(file, {"A": A}))]
)
def test_truncated_files(name, save):
    save(buffer := io.BytesIO(), A)
    assert "damaged" in refusal(read_matrix, saved(buffer.getvalue()[:-20], name))
