"""The variables in a .mat file, shaped as MATLAB shows them. A struct's fields are called `struct.field`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaugecheck.errors import InputError

Named = Iterator[tuple[str, Any]]  # arrays, dense or sparse

_NUMERIC = {"double", "single", "logical", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))}
_OBJECT = np.array(None)  # stands for what holds no plain array, and is refused only if it is asked for


def load(path: Path) -> dict[str, Any]:
    from scipy.io import matlab

    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] < 2:
            # Not mat_dtype=True, which drops imaginary parts.
            saved = {name: value for name, value in matlab.loadmat(file).items() if not name.startswith("__")}
            return dict(pair for name, value in saved.items() for pair in _classic(name, value))
        try:
            import h5py
        except ImportError:
            raise InputError(
                "is a MATLAB 7.3 file, which needs the extra 'gaugecheck[matlab]' (or pip install h5py); "
                "or save it with -v7"
            ) from None
        with h5py.File(file, "r") as root:
            return dict(pair for name in root if not name.startswith("#") for pair in _hdf5(name, root[name]))


def _classic(name: str, value: Any) -> Named:
    if hasattr(value, "toarray"):
        yield name, value
    elif type(value) is not np.ndarray:
        yield name, _OBJECT
    elif value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _classic(f"{name}.{field}", value[field].item())
    elif value.dtype.kind in "OV":
        yield name, _OBJECT if value.dtype.names else _cell_of_words(list(value.flat), value.shape)
    else:
        yield name, value


def _hdf5(name: str, node: Any) -> Named:
    kind = np.bytes_(node.attrs.get("MATLAB_class", b"")).decode()
    if "MATLAB_sparse" in node.attrs:
        yield name, _sparse(node)
    elif node.attrs.get("MATLAB_empty"):  # the data are then the dimensions, not entries
        yield name, np.empty(0, dtype=str if kind == "char" else float)
    elif kind == "struct":
        for field in node:
            yield from _hdf5(f"{name}.{field}", node[field])
    elif kind in _NUMERIC:
        yield name, _entries(node).T  # HDF5 lists MATLAB's dimensions in reverse
    elif kind == "char":
        yield name, np.array(["".join(map(chr, row)) for row in node[()].T])
    elif kind == "cell":
        links = node[()].T
        cells = [array for link in links.flat for _, array in _hdf5(name, node.file[link])]
        yield name, _cell_of_words(cells, links.shape) if len(cells) == links.size else _OBJECT
    else:
        yield name, _OBJECT


def _entries(dataset: Any) -> NDArray[Any]:
    array = dataset[()]
    return array["real"] + 1j * array["imag"] if array.dtype.names else array


def _sparse(group: Any) -> Any:
    from scipy import sparse

    starts = group["jc"][()].astype(np.int64)
    shape = int(group.attrs["MATLAB_sparse"]), len(starts) - 1
    if "data" not in group:
        return np.zeros(shape)
    stored = sparse.csc_array((_entries(group["data"]), group["ir"][()].astype(np.int64), starts), shape=shape)
    stored.check_format()
    return stored


def _cell_of_words(cells: list[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if all(isinstance(cell, np.ndarray) and cell.dtype.kind == "U" and cell.size <= 1 for cell in cells):
        return np.array(["".join(cell.flat) for cell in cells], dtype=str).reshape(shape)
    return _OBJECT
