"""Identities and inequalities."""

from typing import TypeAlias

import mpmath
import sympy as sp

from checks.results import Finding, Verdict
from checks.rules.symbolic.domain import TRIED, Domain, Trial
from checks.rules.symbolic.steps import attempt, numeric, sign_of
from theory.statement import AtLeast, Below, Comparison, Equal

DIGITS = 80
Tried: TypeAlias = tuple[float, float, bool]  # the two sides, and whether they break the statement


def compare(comparison: Comparison, domain: Domain, tried: list[Tried]) -> Finding:
    """Look for a counterexample, and then for a proof. What is tried is added to the list."""
    lhs, rhs = (side.xreplace(domain.ranges) for side in comparison.args)
    sign, equality = -1 if isinstance(comparison, AtLeast) else 1, isinstance(comparison, Equal)
    margin, left, right = sign * (rhs - lhs), numeric(lhs, domain.free), numeric(rhs, domain.free)

    def violation(trial: Trial) -> sp.Expr | None:
        """Cancellation can fake a gap or hide one, which sympy's adaptive precision sees through."""
        exact = attempt(lambda: margin.evalf(20, subs=trial, strict=True, maxn=2000))
        return exact if exact is not None and exact.is_comparable and (exact != 0 if equality else exact < 0) else None

    with mpmath.workdps(DIGITS):
        trials, defined = domain.trials((TRIED[:2], TRIED[-2:], TRIED), 1000, {}), True
        for trial in trials:
            a, b = left(*trial.values()), right(*trial.values())
            gap = sign * (a - b) / (max(abs(a), abs(b)) or 1)
            defined &= not mpmath.isnan(gap)
            off = violation(trial) if not trial or (abs(gap) if equality else gap) > 1e-40 else None
            tried.append((float(a), float(b), off is not None))
            if off is not None:
                sides = f"The left side is {mpmath.nstr(a, 10)} and the right {mpmath.nstr(b, 10)}{domain.at(trial)}"
                return Finding(Verdict.REFUTED, f"{sides}, which is off by {sp.Float(abs(off), 3)}.")
    if equality:
        enough = {"zero"}
    else:
        enough = {"positive"} if isinstance(comparison, Below) else {"zero", "positive", "non-negative"}
    if trials and defined and (found := sign_of(margin)) in enough:
        agree = f", and {len(trials)} trial values agree" if domain.free else ""
        return Finding(Verdict.PROVED, f"In exact arithmetic the difference of the sides is {found}{agree}.")
    if not trials:
        outcome = "No trial value meets the hypotheses, of which only comparisons joined by `and` are sampled"
    elif not defined:
        outcome = "A side is undefined at some value that the hypotheses allow"
    else:
        outcome = f"No proof was found, and no counterexample among {len(trials)} trial values"
    return Finding(Verdict.INCONCLUSIVE, f"{outcome}; list values to check it on.")
