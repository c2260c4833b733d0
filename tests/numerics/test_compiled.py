"""Compiled code follows its source, and needs no particular place to be writable."""

import os
import shutil
import subprocess
import sys

import pytest

CALLER = """
from numerics.compiled.jit import kernel, real
from numerics.engines.callee import scaled

@kernel(real)
def outer(x):
    return scaled(x) + 1
"""
CALLEE = """
from numerics.compiled.jit import inner
from numerics.engines.constants import FACTOR

@inner
def scaled(x):
    return FACTOR * x
"""


@pytest.fixture
def engines(root, tmp_path):
    """The engines' folder of a small installation, in which one kernel calls a loop that reads a constant."""
    folder = tmp_path / "site/numerics/engines"
    shutil.copytree(root / "numerics/compiled", folder.parent / "compiled", ignore=shutil.ignore_patterns("__py*"))
    folder.mkdir()
    for name, code in {"caller": CALLER, "callee": CALLEE, "constants": "FACTOR = 2"}.items():
        (folder / f"{name}.py").write_text(code)
    (folder.parent / "problem.py").write_text("Array = object")
    (folder.parent / "__init__.py").touch()
    return folder


def outer_of_ten(engines, **environment):
    """The kernel's value in a new process, and whether it had to be compiled."""
    code = "from numerics.engines import caller; from numerics.compiled import jit; jit.load();"
    code += "print(caller.outer(10.0))"
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    options = {"cwd": engines.parent.parent, "env": inherited | environment, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-B", "-c", code], **options)
    assert done.returncode == 0, done.stderr
    return float(done.stdout), "compiling" in done.stderr


def test_an_upgrade_of_what_a_kernel_calls_compiles_it_again(engines):
    assert outer_of_ten(engines) == (21, True)
    (engines / "constants.py").write_text("FACTOR = 30")
    assert outer_of_ten(engines) == (301, True)
    assert len(list(engines.parent.rglob("caller.outer*.nbi"))) == 1


def test_a_read_only_installation_and_home_compile_once(engines, tmp_path):
    """Permissions do not bind root, so files stand where the folders would be made."""
    for blocked in engines / "__pycache__", engines.parent / "compiled/__pycache__", tmp_path / "home":
        blocked.touch()
    places = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": "", "TMPDIR": str(tmp_path)}
    assert [outer_of_ten(engines, **places) for _ in range(2)] == [(21, True), (21, False)]
