"""The store stays within its cap, and deletes nothing that is not its own."""

import os
from hashlib import sha256

import numpy as np
import pytest

from checks.execution.store import Store

ENTRY = {"x": np.zeros(12_500)}  # 100 kB


def key(number):
    return sha256(bytes([number])).hexdigest()


@pytest.fixture
def others(empty_store):
    """Files of the user's, in the folder that they named as the store."""
    names = ["thesis.tex", "data.npz", "ab/results.npz", f"ab/{'cd' * 32}.npz", f"ab/{'ab' * 32}.txt"]
    paths = [empty_store / name for name in [*names, f"deep/ab/{'ab' * 32}.npz", f"ab/{'ab' * 32}.npz/notes"]]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(200_000))
        os.utime(path, (0, 0))
    return set(paths)


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_past_the_cap_the_entries_unused_for_longest_go(empty_store, others, monkeypatch):
    monkeypatch.setenv("GAUGECHECK_CACHE_GB", "0.00035")  # room for three
    store = Store()
    for number in range(3):
        store.put(key(number), ENTRY)
        os.utime(next(empty_store.rglob(f"{key(number)}.npz")), (number + 1, number + 1))
    store.get(key(0))
    store.put(key(3), ENTRY)
    assert [store.get(key(number)) is not None for number in range(4)] == [True, False, True, True]
    assert others < files_in(empty_store)


def test_a_run_ends_within_the_cap(cli, empty_store, tmp_path, monkeypatch):
    monkeypatch.setenv("GAUGECHECK_CACHE_GB", "1e-6")
    assert cli("run", "descent-cone-width", "--jobs=1")[0] == 0
    assert sum(path.stat().st_size for path in files_in(empty_store)) <= 1000


def test_the_command_shows_the_store_and_clears_only_its_own_files(cli, empty_store, others):
    for number in range(3):
        Store().put(key(number), ENTRY)
    assert cli("store") == (0, f"{empty_store}\n0.3 MB in 3 files; the cap is 2 GB\n", "")
    (empty_store / "ab" / f"{'ab' * 32}.{'0' * 32}").write_text("half written by a run that was killed")
    assert cli("store", "--clear")[:2] == (0, f"{empty_store}\n0.0 MB in 0 files; the cap is 2 GB\n")
    assert files_in(empty_store) == others


def test_a_store_that_does_not_exist_yet_is_empty(cli, empty_store):
    assert "0 files" in cli("store", "--clear")[1]
    assert not empty_store.exists()


@pytest.mark.parametrize("cap", ["2GB", "-1", "nan"])
def test_a_cap_that_is_no_size_is_refused(cli, monkeypatch, cap):
    monkeypatch.setenv("GAUGECHECK_CACHE_GB", cap)
    status, _, err = cli("store")
    assert (status, "GAUGECHECK_CACHE_GB must be a number" in err) == (2, True)
