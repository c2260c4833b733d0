"""Whatever users' code or a cluster does, the output stays clean and the exit status says what happened."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

import checks
from gaugecheck.errors import InputError

SEGFAULT = "__import__('ctypes').string_at(0)"
MEASURED = 'claim = "H <= 99"\ndraws = 40\n[measure]\nH = { python = "mine.py:f" }'


@pytest.fixture
def hook(tmp_path, empty_store):
    """Writes a conjecture whose file of code runs one statement when it is loaded, and another on each draw."""

    def write(on_load="", on_draw=""):
        code = f"import os, sys, time\n{on_load}\ndef f(draw):\n    {on_draw}\n    return draw.rng.random()"
        (tmp_path / "mine.py").write_text(code)
        (tmp_path / "c.toml").write_text(MEASURED)
        return tmp_path / "c.toml"

    return write


def test_what_a_hook_prints_stays_out_of_the_json(hook, start):
    prints = "print('a'); os.write(1, b'b\\n'); __import__('ctypes').CDLL(None).puts(b'buffered until exit')"
    out, err = start("run", hook(prints, prints), "--json", "--jobs=1").communicate()
    assert json.loads(out)["claims"][0]["verdict"] == "supported"
    assert "buffered until exit" in err


@pytest.mark.parametrize(("jobs", "fatal", "cause"), [(1, SEGFAULT, "signal 11"), (2, "os._exit(1)", "exit code 1")])
def test_a_hook_that_crashes_is_named_and_leaves_the_other_claims(hook, cli, jobs, fatal, cause):
    status, out, err = cli("run", hook(on_draw=fatal), "exponent-ceiling", f"--jobs={jobs}", "--json")
    assert (status, [claim["verdict"] for claim in json.loads(out)["claims"]]) == (2, ["inconclusive", "proved"])
    assert f"c: a worker died: its interpreter crashed with {cause}" in err
    assert "memory" not in err


@pytest.mark.parametrize(
    ("fatal", "cause"),
    [(SEGFAULT, 'mine.py", line 2'), ("os._exit(1)", "exit code 1"), ("os._exit(0)", "exit code 0")],
)
def test_a_crash_of_the_command_itself_has_a_message_and_status_2(hook, start, fatal, cause):
    process = start("show", hook(on_load=fatal))
    err = process.communicate()[1]
    assert (process.returncode, "gaugecheck: the interpreter crashed" in err, cause in err) == (2, True, True)


def test_a_crash_spares_the_python_session(hook):
    with pytest.raises(InputError, match="crashed with signal 11"):
        checks.check(hook(on_draw=SEGFAULT), jobs=1)


@pytest.mark.parametrize("command", [["run"], ["trust", "seeds"], ["trust", "faults"], ["trust", "statements"]])
def test_a_check_that_raises_never_gives_status_1(cli, tmp_path, monkeypatch, empty_store, command):
    model = '[model]\nN = 8\nm = 6\n[measure]\nR = { program = "ls", parameter = "tuned" }'
    (tmp_path / "c.toml").write_text(f'claim = "R = dim"\n{model}')
    monkeypatch.setattr("checks.experiment.batch.Batch.__call__", lambda batch: sys.exit(1))
    status, _, err = cli(*command, "c.toml", "--jobs=1")
    assert (status, "called sys.exit(1)" in err) == (2, True)


@pytest.mark.parametrize("error", [SystemExit(1), EOFError(), MemoryError(), ZeroDivisionError()], ids=repr)
def test_nothing_that_a_command_raises_gives_status_1(cli, monkeypatch, error):
    def replay(path):
        raise error

    monkeypatch.setattr("checks.report.counterexamples.replay", replay)
    status, _, err = cli("replay", "any.json")
    assert (status, bool(err)) == (2, True)


def test_a_replay_that_fails_does_not_say_that_the_violation_is_gone(cli, tmp_path, monkeypatch):
    model = '[model]\nN = 8\nm = 6\n[measure]\nR = { program = "ls", parameter = "tuned" }'
    (tmp_path / "c.toml").write_text(f'claim = "always(R <= mean(R)/2)"\ndraws = 40\n{model}')
    assert cli("run", "c.toml", "--jobs=1", "--out=out")[0] == 1
    monkeypatch.setattr("checks.execution.runner.perform", lambda task: 1 / 0)
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    assert cli("replay", "out/c.counterexample.json")[:2] == (2, "")


def test_a_reader_that_leaves_is_no_failure(start):
    reading, writing = os.pipe()
    os.close(reading)
    process = start("--version", stdout=writing)
    os.close(writing)
    assert (process.communicate()[1], process.returncode) == ("", 141)


@pytest.fixture
def cluster(tmp_path):
    """The address of a Dask scheduler on this machine, its process, and that of its one worker."""
    file, started = tmp_path / "scheduler.json", []
    common = ["--host=127.0.0.1", "--no-dashboard", f"--scheduler-file={file}"]
    for kind, *options in [
        ("scheduler", "--port=0", "--dashboard-address=127.0.0.1:0"),
        ("worker", "--no-nanny", "--nthreads=1", f"--local-directory={tmp_path}"),
    ]:
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *common, *options]
        started.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
    try:
        wait_for(file)
        yield json.loads(file.read_text())["address"], *started
    finally:
        for process in started:
            process.kill()
            process.wait()


def wait_for(file):
    deadline = time.monotonic() + 120
    while not (file.exists() and file.read_text()):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("victim", "cause"), [(1, "has gone"), (2, "has had no worker")], ids=["scheduler", "worker"])
def test_a_run_ends_and_says_why_when_its_cluster_dies(hook, cli, cluster, tmp_path, monkeypatch, victim, cause):
    monkeypatch.setattr("checks.execution.cluster.PATIENCE", 2)
    monkeypatch.setattr("checks.execution.cluster.TIMEOUT", 5)
    file = hook(on_draw=f"open({str(tmp_path / 'drawing')!r}, 'w').write('now'); time.sleep(0.5)")

    def kill():
        wait_for(tmp_path / "drawing")
        cluster[victim].send_signal(signal.SIGKILL)

    threading.Thread(target=kill, daemon=True).start()
    status, _, err = cli("run", file, "--scheduler", cluster[0])
    assert (status, "Traceback" in err) == (2, False)
    assert cause in err.splitlines()[-1]
    assert "--resume" in err.splitlines()[-1]


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_that_outlives_a_run_keeps_none_of_the_users_code(hook, cluster, tmp_path):
    file = hook(f"sys.path.append({str(tmp_path)!r}); from constants import LEVEL", "return LEVEL")
    for level in 1, 20:
        (tmp_path / "constants.py").write_text(f"LEVEL = {level}")
        assert checks.check(file, scheduler=cluster[0]).points[0].estimate == level
