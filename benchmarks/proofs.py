"""The prover and sympy on the claims in tests/theory/symbolic_claims.csv. Run it from the project's root."""

import csv
import signal
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

import sympy as sp

from checks.conjecture.build import build
from theory.proof import decide
from theory.proof.cases.domain import Domain
from theory.statement import Asymptotic, AtLeast, BigO, BigOmega, Equal, Tends

PATIENCE = 2  # seconds of CPU time for sympy; its answers come in far less, or hardly ever


def ours(claim):
    return decide(claim.statement, claim.conditions).holds


def sympys(claim):
    """By its assumptions, `simplify` and `limit`, and for one real symbol by solving the inequality."""
    ranges = Domain.of(claim.statement, claim.conditions, {}).ranges
    symbols = {
        name: sp.Symbol(name, real=True, integer=r.kind == "whole" or None, positive=r.low is not None or None)
        for name, r in ranges.items()
    }

    def plain(formula):
        return formula.xreplace({s: symbols[s.name] for s in formula.free_symbols}).doit()

    relation, where = claim.statement, [plain(c) for c in claim.conditions if isinstance(c, sp.Rel | sp.Or)]
    lhs, rhs = plain(relation.lhs), plain(relation.rhs)
    if isinstance(relation, Asymptotic):
        return by_limit(relation, lhs, rhs, plain(relation.trends[0].symbol), where)
    margin = lhs - rhs if isinstance(relation, AtLeast) else rhs - lhs
    for form in (lambda e: e, sp.factor, sp.simplify):
        if (found := form(margin).is_zero if isinstance(relation, Equal) else form(margin).is_nonnegative) is not None:
            return found
    if len(symbols) != 1 or (x := next(iter(symbols.values()))).is_integer:
        return None
    domain = sp.Intersection(sp.Interval.open(0, sp.oo) if x.is_positive else sp.Reals, *(c.as_set() for c in where))
    failures = sp.solveset(sp.Ne(margin, 0) if isinstance(relation, Equal) else margin < 0, x, domain)
    return failures.is_empty


def by_limit(relation, lhs, rhs, x, where):
    if any(len(condition.free_symbols) > 1 for condition in where):
        return None  # it takes no uniform limits
    direct = isinstance(relation, Tends) and not rhs.has(x)
    limit = sp.limit(lhs if direct else lhs / rhs, x, relation.trends[0].args[1])
    if limit.has(sp.Limit, sp.nan):
        return None
    if isinstance(relation, Tends):
        wanted = rhs if direct else 1
        return limit == wanted or (False if limit.has(sp.AccumBounds) else sp.simplify(limit - wanted).is_zero)
    above, below = (
        isinstance(relation, BigOmega) or limit.is_finite,
        isinstance(relation, BigO) or limit.is_extended_positive,
    )
    return sp.core.logic.fuzzy_and([above, below])


def impatient(prover):
    def stop(*_):
        raise KeyboardInterrupt

    def run(claim):
        signal.signal(signal.SIGVTALRM, stop)
        signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
        try:
            return prover(claim)
        except (KeyboardInterrupt, Exception):
            return None
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    return run


def score(prover, rows):
    outcomes, seconds = Counter(), []
    for row in rows:
        table = {key: row[key] for key in ("claim", "where", "as") if row[key]}
        start = time.process_time()
        found = prover(
            build(table | {key: row[key].split() for key in ("integers", "reals") if row[key]}, "quick").claim
        )
        seconds.append(time.process_time() - start)
        outcomes["undecided" if found is None else "right" if found == (row["truth"] == "true") else "wrong"] += 1
    return f"{dict(outcomes)}, median {statistics.median(seconds):.2f} s, longest {max(seconds):.1f} s"


if __name__ == "__main__":
    with Path("tests/theory/symbolic_claims.csv").open(encoding="utf-8") as file:
        listed = list(csv.DictReader(file, delimiter=";"))
    for name in sys.argv[1:] or dict.fromkeys(row["set"] for row in listed):
        for label, method in (("sympy", impatient(sympys)), ("gaugecheck", ours)):
            print(name, label, score(method, [row for row in listed if row["set"] == name]), flush=True)
