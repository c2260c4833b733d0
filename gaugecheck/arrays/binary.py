"""Matrices and tables from the variables in NumPy, MATLAB and Matrix Market files."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaugecheck.arrays import matlab, matrix_market
from gaugecheck.errors import InputError, blaming, unknown

Variables = dict[str, Any]  # arrays, dense or sparse

_KINDS = {".npy": "NumPy file", ".npz": "NumPy file", ".mat": "MATLAB file (save it with -v7 or -v7.3)"}
_SPARSE_INDICES = {"indptr", "row", "coords", "offsets"}  # scipy.sparse.save_npz writes one of these


def single(path: Path, variable: str | None) -> Any:
    """The one array that is meant, still sparse if it was saved so."""
    variables = _variables(path, variable)
    if len(variables) > 1:
        names = list(variables)
        listed = ", ".join(names[:12]) + ", …" * (len(names) > 12)
        raise InputError(f"holds several variables ({listed}); choose one, as in {path.name}:{names[0]}")
    return next(iter(variables.values()))


def matrix(path: Path, variable: str | None, as_vector: bool = False, keep_sparse: bool = False) -> NDArray[np.float64]:
    array = single(path, variable)
    if keep_sparse and hasattr(array, "tocsc") and array.ndim == 2:
        return array
    array = _dense(array)
    array = _real(array.squeeze() if as_vector else array)
    if array.ndim > 2:
        raise InputError(f"has {array.ndim} dimensions ({_shape(array)}), but a matrix has two")
    if not array.size:
        raise InputError("holds an empty array")
    if not (finite := np.isfinite(array)).all():
        at = np.unravel_index(finite.argmin(), array.shape)
        place = f"row {at[0] + 1}, column {at[1] + 1}" if array.ndim == 2 else f"entry {finite.argmin() + 1}"
        raise InputError(f"{place} is {array[at]}, but every entry must be finite")
    return np.atleast_2d(array)


def table(path: Path, variable: str | None) -> Variables:
    columns = {}
    for name, saved in _variables(path, variable).items():
        array = _dense(saved)
        if not name or array.squeeze().ndim > 1:
            what = f"{name!r} is {_shape(array)}" if name else "its array has no column names"
            raise InputError(f"{what}, but a table needs one named vector for each column")
        with blaming(f"variable {name!r}"):
            column = array.ravel()
            # MATLAB pads the rows of a character matrix with spaces.
            columns[name] = np.char.strip(_words(column)) if column.dtype.kind in "SU" else _real(column)
    longest = max(columns, key=lambda name: len(columns[name]))
    rows = len(columns[longest])
    for name, column in columns.items():
        if not len(column):
            raise InputError(f"variable {name!r} is empty")
        if len(column) not in (1, rows):
            raise InputError(f"{name!r} has {len(column)} entries, but {longest!r} has {rows}")
    # The fields of a single struct go by their own names.
    struct = "".join(longest.rpartition(".")[:2])
    prefix = struct if all(name.startswith(struct) for name in columns) else ""
    # A scalar saved beside the columns is a setting that all rows share.
    return {name.removeprefix(prefix): column.repeat(rows // len(column)) for name, column in columns.items()}


def _variables(path: Path, wanted: str | None) -> Variables:
    """The variable `wanted`, or its fields if it is a struct, or else all. An array without a name is called ''."""
    suffix = path.suffix.lower()
    kind = _KINDS.get(suffix, "Matrix Market file")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # what the readers warn of, they also leave unread, and we refuse
            if suffix in (".npy", ".npz"):
                found = _numpy(path, wanted)
            else:
                found = matlab.load(path) if suffix == ".mat" else matrix_market.load(path)
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # a damaged file can make these readers raise anything
        cause = " ".join(str(error).split())[:120]
        raise InputError(f"is damaged, or is not a {kind}: {cause}") from error
    if not found:
        raise InputError("holds no variables")
    if wanted is None:
        return found
    if chosen := {name: array for name, array in found.items() if f"{name}.".startswith(f"{wanted}.")}:
        return chosen
    if "" in found:
        raise InputError(f"holds one array, without a name; leave out ':{wanted}'")
    raise unknown("variable", wanted, found)


def _numpy(path: Path, wanted: str | None) -> Variables:
    with path.open("rb") as file:
        if not zipfile.is_zipfile(file) or path.suffix.lower() == ".npy":
            file.seek(0)
            return _fields("", _without_pickle(file))
        with zipfile.ZipFile(file) as archive:
            members = {member.removesuffix(".npy"): member for member in archive.namelist()}
            if {"format", "shape", "data"} <= members.keys() and members.keys() & _SPARSE_INDICES:
                from scipy import sparse

                return {"": sparse.load_npz(path)}
            found: Variables = {}
            for name in [wanted] if wanted in members else members:
                with archive.open(members[name]) as member:
                    found |= _fields(name, _without_pickle(member))
            return found


def _without_pickle(file: Any) -> NDArray[Any]:
    """The array in an .npy stream, provided that it needs no pickle, since loading one runs code."""
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise InputError("holds pickled Python objects, which could run code; save plain numbers or text") from error


def _fields(name: str, array: NDArray[Any]) -> Variables:
    if not array.dtype.names:
        return {name: array}
    return {(f"{name}." if name else "") + field.strip(): array[field] for field in array.dtype.names}


def _dense(array: Any) -> NDArray[Any]:
    return array.toarray() if hasattr(array, "toarray") else array


def _real(array: NDArray[Any]) -> NDArray[np.float64]:
    if array.dtype.kind not in "biuf":
        kinds = {"c": "complex numbers", "S": "text", "U": "text", "O": "a cell array, table or other object"}
        raise InputError(f"holds {kinds.get(array.dtype.kind, array.dtype)}, but real numbers are needed")
    return np.asarray(array, dtype=np.float64, order="C")


def _words(column: NDArray[Any]) -> NDArray[np.str_]:
    return np.char.decode(column, "utf-8", "backslashreplace") if column.dtype.kind == "S" else column


def _shape(array: NDArray[Any]) -> str:
    return "×".join(map(str, array.shape))
