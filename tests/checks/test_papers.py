"""Papers from outside: in a Python file, in an installed package, and live in a session."""

import json
import os
import sys
from dataclasses import replace

import pytest

from checks import catalogue, session
from checks.catalogue import plugins
from checks.execution import fingerprint
from checks.execution.settings import Settings
from checks.experiment import experiment
from checks.experiment.definition import DECLARED
from gaugecheck.errors import InputError
from theory import Claim
from theory.statement import AtMost
from theory.statistic import Mean
from theory.symbols import Named

HEAD = """
import numpy as np
from checks.experiment import experiment
from checks.grid import grid
from theory import Claim, Paper
from theory.statement import Always, AtMost
from theory.statistic import Mean
from theory.symbols import Named
X = Named("X")
"""
X = Named("X")


def paper(value='{"X": sample.rng.random()}', *, name="mine", statement="AtMost(Mean(X), 2)", before="", source=None):
    """The claim and its experiment share a name, as in the manual."""
    return f"""{HEAD}{before}
mine = Claim("{name}", "At most 2", {source}, {statement})

@experiment("{name}", grid(N=[2, 3]), draws=40)
def mine(at, sample):
    return {value}
"""


@pytest.fixture
def write(tmp_path):
    def file(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return file


@pytest.fixture(autouse=True)
def _forget_live_experiments():
    yield
    DECLARED[:] = [each for each in DECLARED if each.package in fingerprint.PACKAGES and each.module != __name__]


def verdict(target, experiments=(), **settings):
    return session.decide(catalogue.one(target, "quick", experiments), Settings(**{"jobs": 1} | settings)).verdict


def test_two_papers_keep_their_own_siblings_and_experiments_on_workers(cli, write):
    for name, level in ("low", 0), ("high", 5):
        write(f"{name}/helpers.py", f"LEVEL = {level}")
        source = "Paper('p').at('2', 'Theorem 1')" if level else None
        value = '{"X": helpers.LEVEL + sample.rng.random()}'
        write(f"{name}/paper.py", paper(value, name=name, before="import helpers", source=source))
    status, out, _ = cli("run", "low/paper.py", "high/paper.py", "--jobs=2", "--json")
    claims = json.loads(out)["claims"]
    assert (status, [claim["verdict"] for claim in claims]) == (1, ["supported", "refuted"])
    assert claims[1]["source"] == "p, Theorem 1"
    assert "helpers" not in sys.modules


def test_experiments_of_one_name_for_two_claims_share_no_draws(cli, write):
    second = paper('{"X": 5 + sample.rng.random()}', name="other").replace("mine = Claim", "other = Claim")
    write("paper.py", paper().replace("mine = Claim", "first = Claim") + second)
    claims = json.loads(cli("run", "paper.py", "--jobs=1", "--json")[1])["claims"]
    assert [claim["verdict"] for claim in claims] == ["supported", "refuted"]
    assert [line.split()[0] for line in cli("list", "paper.py")[1].splitlines()] == ["mine", "other"]
    assert cli("show", "paper.py:other")[1].startswith("other: At most 2")


def test_a_papers_draws_are_reused_only_on_resuming_and_never_after_an_edit(write):
    level, helpers = write("level.txt", "0"), write("helpers.py", "SHIFT = 0")
    value = f'{{"X": helpers.SHIFT + np.loadtxt({str(level)!r}) + sample.rng.random()}}'
    file = write("paper.py", paper(value, before="import helpers"))
    verdicts = [verdict(file)]
    level.write_text("5")
    verdicts += [verdict(file, resume=True), verdict(file)]
    helpers.write_text("SHIFT = -5")
    assert [*verdicts, verdict(file, resume=True)] == ["supported", "supported", "refuted", "supported"]


def test_a_counterexample_of_a_paper_replays_and_a_crash_is_an_error(cli, write, tmp_path):
    write("paper.py", paper(statement="Always(AtMost(X, 0.5))"))
    write("crash.py", paper("__import__('os')._exit(3)", name="crash"))
    status, _, err = cli("run", "paper.py", "crash.py", "--jobs=1", "--out=out")
    assert status == 2
    assert "crash: a worker died" in err
    assert cli("replay", "out/mine.counterexample.json")[1].startswith("Refuted again")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import absent", "fails to load: ModuleNotFoundError"),
        ("raise SystemExit", "fails to load: SystemExit"),
        (HEAD, "has no claim"),
        (paper().replace('experiment("mine"', 'experiment("mien"'), "did you mean 'mine'"),
        (paper().replace('@experiment("mine", grid(N=[2, 3]), draws=40)', "@experiment"), "give claim ids"),
        (paper().replace("draws=40", "paired='n'"), "unknown axis 'n'"),
        (paper().replace("draws=40", "draws=(9, 3)"), "draws must be"),
        (HEAD + "c = Claim('c', statement=Always(AtMost(X, 1)))", "needs draws, and has no experiment"),
        (HEAD + "c = Claim('ls-cusp', statement=AtMost(Mean(X), 1))", "needs draws, and has no experiment"),
        (paper(statement="Mean(X) <= 2"), "its statement must be"),
        (paper(before="c = Claim('mine')"), "two claims have the id 'mine'"),
        (paper("1 / 0"), "experiment mine: it raised ZeroDivisionError"),
        (paper("1.5"), "values by name"),
        (paper("{'X': np.ones(3)}"), r"X has shape \(3,\)"),
        (paper("{'X': None}"), "X must be a real number"),
        (paper("{'X': np.ones((3, 1)), 'Y': 1}"), "equally many draws"),
        (paper("{'X': 1} | {'Y': 1} if at.N == 3 else {'X': 1}"), "returns Y on some draws or points only"),
        (paper("{'x': 1}"), "needs X, but its experiment gives N, x"),
        (paper("{'x': 1}", statement="AtMost(X, 2)"), "needs X, but its experiment gives N, x"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_in_a_paper_is_named(text, message, write):
    with pytest.raises(InputError, match=message):
        verdict(write("paper.py", text))


def test_a_claim_without_a_statement_is_a_study(write):
    assert verdict(write("paper.py", paper(statement=None))) == "measured"


def test_a_folder_is_its_conjecture_files_in_order(write, tmp_path):
    for name in ("b.toml", "a.toml", "inner/c.toml", "pyproject.toml"):
        write(name, 'claim = "1 <= 2"')
    assert [check.claim.id for check in catalogue.resolve([tmp_path, tmp_path / "a.toml"], "quick")] == ["a", "b"]


def test_a_live_claim_gets_its_latest_experiments_and_never_a_built_in_ones(empty_store):
    claim = Claim("descent-cone-width", statement=AtMost(Mean(X), 2))
    built_in, functions = catalogue.claims()[claim.id], []
    own = catalogue.one(claim.id, "quick").experiments
    assert catalogue.one(built_in, "quick").experiments == own
    for level in 0, 5:

        @experiment(claim.id, draws=40)
        def uniform(at, sample, level=level):
            return {"X": level + sample.rng.random()}

        functions.append(uniform)
    assert len(catalogue.one(claim, "quick").experiments) == 1
    assert (verdict(claim, jobs=2), verdict(replace(claim, id="other"), functions[:1])) == ("refuted", "supported")
    assert catalogue.one(claim.id, "quick").experiments == own
    assert not list(empty_store.rglob("*.npz"))


@pytest.fixture
def install(write, tmp_path, monkeypatch):
    """Install a package, as far as importlib can tell."""

    def package(suite, files):
        for name, text in files.items():
            write(f"site/{suite}_package/{name}", text)
        write(f"site/{suite}-1.dist-info/METADATA", f"Name: {suite}\nVersion: 1")
        write(f"site/{suite}-1.dist-info/entry_points.txt", f"[gaugecheck.papers]\n{suite} = {suite}_package")
        monkeypatch.syspath_prepend(tmp_path / "site")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
        plugins.installed.cache_clear()

    yield package
    plugins.installed.cache_clear()


def test_an_installed_package_adds_a_suite(install, cli):
    install("extra", {"__init__.py": "", "paper.py": paper(), "hunch.toml": 'claim = "1 <= 2"'})
    claims = json.loads(cli("run", "extra", "--jobs=1", "--json")[1])["claims"]
    assert [(claim["id"], claim["verdict"]) for claim in claims] == [("mine", "supported"), ("hunch", "proved")]


def test_a_broken_plug_in_is_named_and_stops_only_what_may_need_it(install, cli, write):
    install("faulty", {"__init__.py": "1 / 0"})
    for target in ("faulty", "ls-*", "absent"):
        status, _, err = cli("list", target)
        assert status == 2
        assert "plug-in faulty (faulty_package) fails to load: ZeroDivisionError" in err
    assert cli("list", "berk", "ls-cusp", write("hunch.toml", 'claim = "1 <= 2"'))[0] == 0


@pytest.mark.parametrize("target", ["ls-cusp", "berk", "rival"])
def test_an_installed_claim_cannot_take_anothers_id(install, target):
    install("rival", {"__init__.py": paper(name="ls-cusp")})
    with pytest.raises(InputError, match="two claims have the id 'ls-cusp'"):
        catalogue.resolve([target], "quick")


def test_a_conjecture_file_imports_no_paper(write, monkeypatch):
    monkeypatch.delattr(plugins, "installed")
    assert verdict(write("hunch.toml", 'claim = "1 <= 2"')) == "proved"


def test_the_store_follows_all_the_code_that_measures_and_no_statement(monkeypatch, root):
    catalogue.resolve(["berk"], "quick")
    monkeypatch.setattr(fingerprint, "_digest", lambda files: " ".join(str(f.relative_to(root)) for f in files))
    monkeypatch.setattr(fingerprint, "sources", fingerprint.sources.__wrapped__)
    read = fingerprint.solvers() + fingerprint._module.__wrapped__("checks.papers.berk.deviation")
    for file in ("numerics/model.py", "berk/deviation.py", "berk/sweeps.py", "berk/numerics/caps.py"):
        assert file in read
    assert "theory/berk" not in read


def test_show_gives_the_tolerance(cli, write):
    file = write("paper.py", paper(statement="AtMost(Mean(X), 2), tolerance=0.025"))
    assert "Tolerance\n  2.5%" in cli("show", file)[1]


def test_a_module_beside_a_paper_that_has_a_name_of_ours_is_named(cli, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/numerics.py").touch()
    (tmp_path / "mine/paper.py").write_text("import numerics")
    status, _, error = cli("run", "mine/paper.py")
    assert status == 2 and "numerics.py shadows" in error
