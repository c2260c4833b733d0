"""Claims whose truth is known from a textbook or from the value named in the file's last column."""

import csv
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sympy as sp

from checks.conjecture.build import build
from theory import evaluate, text
from theory.exact.budget import spend
from theory.language.parsing import parse_formula
from theory.proof import decide
from theory.proof.comparisons.counterexamples import Search
from theory.proof.limits.asymptotics import LimitProver
from theory.proof.signs.goals import Prover
from theory.statement import AtLeast, AtMost, Below, Equal
from theory.stojnic.limits import SIGNED, UNSIGNED, beta, nu, psi
from theory.symbols import IsReal, Named, Q, inputs, phi

with (Path(__file__).parent / "symbolic_claims.csv").open(encoding="utf-8") as file:
    ROWS = list(csv.DictReader(file, delimiter=";"))


def decided(row, **budget):
    table = {key: row[key] for key in ("claim", "where", "as") if row[key]}
    claim = build(table | {key: row[key].split() for key in ("integers", "reals") if row[key]}, "quick").claim
    return decide(claim.statement, claim.conditions, **budget)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["claim"][:60])
def test_known_claims(row):
    decision = decided(row)
    assert decision.holds == (row["truth"] == "true"), decision.reason


def mislead(monkeypatch):
    """No point is ever examined, and the samples of a term that changes sign show only one of its signs."""
    seen = Prover.seen

    def one_sided(self, term, region):
        return {1} if (signs := seen(self, term, region)) >= {-1, 1} and len(term.text) % 4 else signs - {0}

    monkeypatch.setattr(Prover, "seen", one_sided)
    monkeypatch.setattr(Search, "examine", lambda self, point: setattr(self, "inhabited", True))
    monkeypatch.setattr(Search, "descend", lambda *_: None)
    monkeypatch.setattr(Search, "subdivide", lambda self: spend(10**9))
    monkeypatch.setattr(LimitProver, "_refutation", lambda self: self.inside.append({}))


def test_no_proof_rests_on_samples(monkeypatch):
    mislead(monkeypatch)
    false = [row for row in ROWS if row["truth"] == "false" and re.search(r"\b[xtpN]\b", row["claim"])]
    assert not any(decided(row, steps=40_000).holds for row in false[::3] if "->" not in row["claim"])
    assert decided(ROWS[0], steps=40_000).holds


def test_threads_find_what_one_thread_does():
    rows = ROWS[:24]
    with ThreadPoolExecutor(4) as pool:
        assert [decision.reason for decision in pool.map(decided, rows)] == [decided(row).reason for row in rows]


@pytest.mark.parametrize("limits", [UNSIGNED, SIGNED], ids=["unsigned", "signed"])
def test_definitions_derivatives_and_roots(limits):
    share = [beta > 0, beta < 1]
    distance = limits.distance(nu)
    assert decide(Equal(distance - limits.active(nu), nu * distance.diff(nu) / 2), share).holds
    assert decide(AtLeast(sp.Derivative(distance, nu, 2), 0), share).holds
    assert decide(Equal(limits.distance(limits.nu_star), limits.alpha_w), share).holds
    assert decide(Equal(distance, limits.active(nu)), share).holds is False


def test_a_built_in_claim_states_its_domain_among_its_hypotheses():
    t = Named("t")
    assert decide(Below(psi(t), phi(t))).holds
    assert decide(AtMost(Q(t), sp.S.Half)).holds
    assert decide(AtMost(Q(t), sp.S.Half), [IsReal(t)]).holds is False
    assert decide(Below(2 * t, 1 + t**2)).point == {"t": "1"}


def test_a_claim_as_written_prints_as_the_same_formula():
    sides = [side for row in ROWS[::2] for side in re.split(r"<=|>=|<~|>~|->|=|~", row["claim"]) if "oo" not in side]
    for side in [*sides, "x - (y - 2)", "-(x + y)^2", "x/(y/3)/2", "1/(1/x)", "(1/x)^y", "-x*-y"]:
        written = parse_formula(side, as_written=True)
        at = {name: 0.3 + index / 7 for index, name in enumerate(sorted(inputs(written), reverse=True))}
        assert evaluate(parse_formula(text(written), True), at) == pytest.approx(evaluate(written, at), nan_ok=True), (
            side
        )
