"""The matrix in a Matrix Market file.

scipy reads it. Its reader trusts the file, and would take 2,5 for 2, so the entries are first held against the header.
"""

import io
from pathlib import Path
from typing import Any

import numpy as np

from gaugecheck.arrays import source


def load(path: Path) -> dict[str, Any]:
    from scipy.io import mminfo, mmread

    lines = [line for line in source.text(path).splitlines() if line.strip()]
    content = "\n".join([*lines, ""]).encode()
    rows, columns, count, layout, field, symmetry = mminfo(io.BytesIO(content))
    body = [line for line in lines if not line.lstrip().startswith("%")][1:]
    entries = np.loadtxt(body, ndmin=2, comments=None)
    width = 2 * (layout == "coordinate") + {"pattern": 0, "complex": 2}.get(field, 1)
    if layout == "array" and symmetry != "general":
        count = rows * (rows - 1 if symmetry == "skew-symmetric" else rows + 1) // 2
    if count and entries.shape != (count, width):
        raise ValueError(
            "the header announces {} × {} numbers, but {} × {} follow".format(count, width, *entries.shape)
        )
    if "integer" in field:
        np.loadtxt(body, dtype=np.int64, converters=int)
    if symmetry != "general" and rows != columns:
        raise ValueError(f"a {symmetry} matrix must be square")
    if count and symmetry != "general" and layout == "coordinate":
        places = entries[:, :2]
        if len(np.unique(np.sort(places), axis=0)) < len(np.unique(places, axis=0)):
            raise ValueError(f"a {symmetry} matrix must list only one triangle")
    return {"": mmread(io.BytesIO(content))}
