"""Users' own code, named as `file.py:object`. This is the only place where it is loaded."""

import sys
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from gaugecheck import imports
from gaugecheck.errors import InputError, unknown
from gaugecheck.files import Ages, edited, local


class _Loaded(NamedTuple):
    source: bytes
    module: ModuleType
    imported: Ages


_loaded: dict[str, _Loaded] = {}


def is_hook(text: str) -> bool:
    return text.lower().endswith(".py") or text.lower().rpartition(":")[0].endswith(".py")


def load(reference: str) -> Any:
    """The object that `file.py:name` names."""
    file, _, name = reference.rpartition(":")
    if not file.lower().endswith(".py"):
        raise InputError(f"name the object in {reference!r}, as in file.py:name")
    module = _current(file).module
    if not hasattr(module, name):
        raise unknown(f"name in {Path(file).name}:", name, (key for key in vars(module) if not key.startswith("_")))
    return getattr(module, name)


def imported(file: str | Path) -> Ages:
    """The user's other Python files on which this one depends, as they were when it was run."""
    return _current(str(file)).imported


def _current(file: str) -> _Loaded:
    """Run anew after any edit, and from the source, so that an edit is never hidden by old bytecode."""
    try:
        source = local(file).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    if (known := _loaded.get(file)) and known.source == source and not edited(known.imported):
        return known
    module = ModuleType(f"gaugecheck_hook_{sha256(source).hexdigest()[:16]}")
    module.__file__ = file
    sys.modules[module.__name__] = module
    with imports.watching(local(file).resolve()) as seen:
        try:
            exec(compile(source, file, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise InputError(f"{file} fails to load: {type(error).__name__}: {error}") from error
    _loaded[file] = _Loaded(source, module, seen)
    return _loaded[file]
