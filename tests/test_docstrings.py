"""The examples in the source's docstrings."""

import doctest
import inspect
from importlib import import_module
from pathlib import Path

import pytest

import gaugecheck as gc

ROOT = Path(__file__).parent.parent
MODULES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for package in ("gaugecheck", "theory", "numerics", "checks")
    for file in sorted((ROOT / package).rglob("*.py"))
    if ">>> " in file.read_text("utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testmod(import_module(name))
    assert tried and not failed


@pytest.mark.parametrize("name", gc.__all__)
def test_a_name_of_the_front_door_has_an_example(name):
    assert ">>> " in inspect.getdoc(getattr(gc, name))
