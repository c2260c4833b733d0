"""The same numbers, whatever happens to a run."""

import errno
import json
import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

import checks
from gaugecheck.errors import InputError

CONJECTURE = """
claim = "R <= 99"
draws = 120
[model]
N = [40, 80]
m = 30
gauge = "mine.py:L1"
matrix = "mine.py:matrix"
[measure]
R = { program = "qp", parameter = 0.5 }
"""
HOOKS = """
import os, time
import numpy as np

class L1:
    def value(self, x): return np.abs(x).sum()
    def prox(self, v, t): return v - np.clip(v, -t, t)

def matrix(rng, at):
    with open(os.environ["CALLS"], "a") as log:
        print(os.getpid(), file=log)
    time.sleep(float(os.environ.get("PAUSE", 0)))
    return rng.standard_normal((at["m"], at["N"])) / np.sqrt(at["m"])
"""


class Study:
    def __init__(self, folder):
        self.file, self.hooks, self.log = folder / "c.toml", folder / "mine.py", folder / "calls"
        self.file.write_text(CONJECTURE)
        self.hooks.write_text(HOOKS)
        self.log.touch()

    def calls(self):
        return [int(pid) for pid in self.log.read_text().split()]

    def run(self, **options):
        """The estimates, and how many matrices had to be drawn for them."""
        before = len(self.calls())
        points = checks.check(self.file, **{"jobs": 1} | options).points
        return [point.estimate for point in points], len(self.calls()) - before


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def study(tmp_path, monkeypatch, empty_store):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    return Study(tmp_path)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CALLS", str(folder / "calls"))
        return Study(folder).run()[0]


def test_any_number_of_jobs_gives_the_same_numbers_and_another_seed_does_not(study, undisturbed):
    assert study.run(jobs=3) == (undisturbed, 240)
    assert study.run(seed=1)[0] != undisturbed


def test_the_store_follows_the_code_and_not_the_wording(study, undisturbed):
    study.run()
    study.file.write_text(
        CONJECTURE.replace('claim = "R <= 99"', 'title = "Other"\nid = "other"\nclaim = "median(R) >= 0"')
    )
    assert study.run()[1] == 0
    study.hooks.write_text(HOOKS.replace('/ np.sqrt(at["m"])', '/ np.sqrt(2 * at["m"])'))
    changed, calls = study.run()
    assert calls == 240
    assert changed[:2] != undisturbed


IMPORTS = {
    "at the top": "from constants import LEVEL\ndef f(draw): return LEVEL",
    "in the function": "def f(draw):\n    import constants\n    return constants.LEVEL",
    "through a package": "import tools.deep\ndef f(draw): return tools.deep.LEVEL",
    "by a call": "import importlib\ndef f(draw): return importlib.import_module('constants').LEVEL",
    "by its path": "import runpy\ndef f(draw): return runpy.run_path(str(HERE / 'constants.py'))['LEVEL']",
}


@pytest.fixture
def importing(tmp_path, monkeypatch, empty_store):
    """A function that writes a hook beside the files that it may import, and gives the folder."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(code, name="study", level=1):
        (folder := tmp_path / name).joinpath("tools").mkdir(parents=True)
        (folder / "constants.py").write_text(f"LEVEL = {level}")
        (folder / "tools/deep.py").write_text("from .deeper import LEVEL")
        (folder / "tools/deeper.py").write_text("from constants import LEVEL")
        opening = "import pathlib, sys\nHERE = pathlib.Path(__file__).parent\nsys.path.insert(0, str(HERE))\n"
        (folder / "hook.py").write_text(opening + code)
        return folder

    return write


def level_in(folder):
    return checks.check({"draws": 2, "measure": {"R": {"python": f"{folder}/hook.py:f"}}}, jobs=1).points[0].estimate


@pytest.mark.parametrize("how", IMPORTS)
def test_the_store_follows_what_a_hook_imports(importing, how):
    folder = importing(IMPORTS[how])
    assert level_in(folder) == 1
    (folder / "constants.py").write_text("LEVEL = 2")
    assert level_in(folder) == 2


def test_a_law_follows_what_its_hook_imports(importing):
    folder = importing("from constants import LEVEL\ndef f(rng, at): return [LEVEL, 0]\ndef g(draw): return draw.x0[0]")
    model = {"N": 2, "m": 2, "signal": f"{folder}/hook.py:f"}
    conjecture = {"draws": 2, "model": model, "measure": {"R": {"python": f"{folder}/hook.py:g"}}}
    for level in 1, 2:
        (folder / "constants.py").write_text(f"LEVEL = {level}")
        assert checks.check(conjecture, jobs=1).points[0].estimate == level


def test_hooks_in_two_folders_keep_their_own_imports(importing):
    assert [level_in(importing(IMPORTS["at the top"], f"study{level}", level)) for level in (1, 2)] == [1, 2]


def test_an_import_edited_during_the_run_stops_it_and_is_not_stored(importing, empty_store):
    folder = importing("import constants\ndef f(draw): return (HERE / 'constants.py').write_text('LEVEL = 22')")
    with pytest.raises(InputError, match=r"constants\.py was edited during the run"):
        level_in(folder)
    assert not list(empty_store.rglob("*.npz"))


def test_the_pilots_for_best_run_once_whatever_the_workers_and_the_seed(study, monkeypatch, tmp_path):
    text = CONJECTURE.replace("parameter = 0.5", 'parameter = "best"').replace('gauge = "mine.py:L1"', "")
    study.file.write_text(text.replace("draws = 120", "draws = 8"))
    numbers, calls = study.run(jobs=2)
    assert calls > 16
    assert study.run(jobs=2, seed=1)[1] == 16
    monkeypatch.setenv("GAUGECHECK_CACHE", str(tmp_path / "another"))
    assert study.run() == (numbers, calls)


def test_the_store_follows_the_solver(study, monkeypatch):
    study.run()
    monkeypatch.setattr("checks.fingerprint.solvers", lambda: "edited")
    assert study.run()[1] == 240


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data[: len(data) // 3] + bytes(8) + data[len(data) // 3 + 8 :],
    ],
)
def test_a_damaged_store_file_is_drawn_again(study, empty_store, undisturbed, damage):
    study.run()
    for file in empty_store.rglob("*.npz"):
        file.write_bytes(damage(file.read_bytes()))
    assert study.run() == (undisturbed, 240)


def test_a_store_that_cannot_be_written_costs_nothing_but_time(study, empty_store, undisturbed):
    empty_store.write_text("a file where the folder should be")
    assert study.run()[0] == undisturbed


def test_a_full_disk_leaves_the_earlier_report_whole(study, cli, tmp_path, monkeypatch):
    assert cli("run", "c.toml", "--jobs=1", "--out=out")[0] == 0
    before = {path: path.read_bytes() for path in (tmp_path / "out").glob("*.*") if path.is_file()}
    write = Path.write_bytes

    def full(path, content):
        if path.name == "index.html":
            write(path, content[:100])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", full)
    status, _, err = cli("run", "c.toml", "--jobs=1", "--out=out", "--seed=1")
    assert (status, {path: path.read_bytes() for path in before}) == (2, before)
    assert "No space left" in err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_keeps_its_finished_batches(
    study, start, empty_store, undisturbed, monkeypatch, stop
):
    with monkeypatch.context() as patch:
        patch.setenv("PAUSE", "0.01")
        process = start("run", "c.toml", "--jobs=2", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: any(empty_store.rglob("*.npz")))
    children = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    wait_until(lambda: not any(map(alive, children)))
    numbers, calls = study.run()
    assert numbers == undisturbed
    assert calls < 240


def test_two_runs_at_once_in_one_folder(study, start, tmp_path, undisturbed):
    processes = [start("run", "c.toml", "--jobs=1", "--out=out") for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    (claim,) = json.loads((tmp_path / "out/results.json").read_text())["claims"]
    assert [point["estimate"] for point in claim["points"]] == undisturbed


def test_a_claim_that_kills_its_worker_leaves_the_others(study, cli, tmp_path, undisturbed):
    (tmp_path / "fatal.py").write_text("import os\ndef f(draw): os._exit(9)")
    (tmp_path / "fatal.toml").write_text('draws = 1\n[measure]\nR = { python = "fatal.py:f" }')
    status, out, err = cli("run", "fatal.toml", "c.toml", "--jobs=2", "--json")
    assert (status, [point["estimate"] for point in json.loads(out)["claims"][1]["points"]]) == (2, undisturbed)
    assert "a worker died" in err


@pytest.mark.filterwarnings("ignore")
def test_dask_gives_the_same_numbers_though_a_worker_is_killed(study, start, undisturbed, monkeypatch, tmp_path):
    from distributed import LocalCluster

    monkeypatch.setenv("PAUSE", "0.01")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        process = start("run", "c.toml", "--json", "--scheduler", cluster.scheduler_address)
        wait_until(lambda: len(set(study.calls())) == 2 and len(study.calls()) > 20)
        os.kill(study.calls()[-1], signal.SIGKILL)
        out, err = process.communicate()
    assert process.returncode == 0, err
    assert [point["estimate"] for point in json.loads(out)["claims"][0]["points"]] == undisturbed
    assert process.pid not in study.calls()
