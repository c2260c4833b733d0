"""The text in a file, which may be compressed, and whether that text is in delimited rows."""

import gzip
import re
import zlib
from pathlib import Path

from gaugecheck.errors import InputError

TEXT = (".csv", ".tsv", ".txt", ".gz")

_OCTAVE_TYPE = re.compile(r"# name: .*\s+# type: ([\w ]+)")


def is_delimited(path: Path) -> bool:
    """A Matrix Market file is known by its first line, whatever it is called."""
    return path.suffix.lower() in TEXT and b"%%matrixmarket" not in _content(path, 40).lower()


def text(path: Path) -> str:
    import webencodings

    # Bytes that are not UTF-8 cannot be part of a number, and escaping them keeps different words different.
    decoded = webencodings.decode(_content(path), "utf-8", errors="backslashreplace")[0]
    if "\0" in decoded:
        raise InputError("has NUL bytes, so it is not plain text; save it as CSV UTF-8")
    # Octave's rows are those of the array only if the file holds a single, full matrix.
    if (types := _OCTAVE_TYPE.findall(decoded)) not in ([], ["matrix"], ["bool matrix"], ["scalar"]):
        raise InputError(f"is in Octave's own format ({', '.join(types[:3])}); save it with -v7 as a .mat file")
    return decoded


def _content(path: Path, size: int = -1) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return file.read(size)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"is damaged, or is not a gzip file: {error}") from error
