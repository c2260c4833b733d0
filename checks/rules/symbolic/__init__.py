"""Statements with nothing to measure. A symbolic answer counts only where high-precision numbers agree with it."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import sympy as sp

from checks.grid import describe
from checks.results import Finding, Verdict, weakest
from checks.rules.explicit import SCATTERED, scatter
from checks.rules.symbolic.comparison import Tried, compare
from checks.rules.symbolic.domain import Domain
from checks.rules.symbolic.limit import follow
from gaugecheck.errors import InputError
from theory import text
from theory.formula import substitute
from theory.statement import Comparison, Relation
from theory.symbols import Abbreviation, expand_definitions


@lru_cache(maxsize=256)
def prove(relation: Relation, conditions: tuple[sp.Basic, ...], cases: tuple[sp.Dict, ...]) -> Finding:
    """Each case gives some symbols exact values. Any other is positive, unless the hypotheses give it another range."""
    findings: list[Finding] = []
    tried: list[Tried] = []
    for case in cases or (sp.Dict(),):
        written, *hypotheses = (substitute(_written_out(part), dict(case)) for part in (relation, *conditions))
        if sp.false in hypotheses:
            continue
        fixed = {name.name: float(value) for name, value in case.items() if value.is_number and relation.has(name)}
        if written.has(sp.nan, sp.zoo) or any(side.is_extended_real is False for side in written.args[:2]):
            raise InputError(f"{text(relation)} is undefined at {describe(fixed)}")
        if written.has(sp.Float):
            findings.append(Finding(Verdict.INCONCLUSIVE, "Its numbers are too long for exact arithmetic."))
        elif isinstance(written, Comparison):
            faces = Domain.faces(written, hypotheses, set(), fixed)
            findings.append(_throughout([compare(written, face, tried) for face in faces]))
        else:
            for toward in written.trends:
                faces = Domain.faces(written, hypotheses, {toward.symbol}, fixed)
                findings.append(_throughout([follow(written, toward, face) for face in faces]))
    if not findings:
        raise InputError("no point meets the condition in `where`")
    finding = replace(weakest(findings), lasting=True)
    if finding.verdict == Verdict.PROVED and len(findings) > 1:
        finding = replace(finding, reason=f"{finding.reason[:-1]}; so it is in all {len(findings)} cases.")
    if len(tried) < 2:
        return finding
    left, right, broken = np.array(tried)[np.unique(np.linspace(0, len(tried) - 1, SCATTERED).astype(int))].T
    return replace(finding, plot=scatter(relation, left, right, broken > 0))


def _throughout(findings: list[Finding]) -> Finding:
    """From the findings on an open range and on the parts of its boundary."""
    finding = weakest(findings)
    if finding.verdict != Verdict.PROVED or len(findings) == 1:
        return finding
    return replace(finding, reason=f"{finding.reason[:-1]}; the ends of the range are proved apart.")


def _written_out(expression: sp.Basic) -> sp.Basic:
    return expand_definitions(expression).replace(lambda e: isinstance(e, Abbreviation), lambda e: e.formula(*e.args))
