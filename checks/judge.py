"""One judge for every statement: built-in claims, their controls, and users' conjectures."""

from dataclasses import replace

import numpy as np
import sympy as sp

from checks.estimator import Estimator
from checks.grid import FEWEST_POINTS, Grid, number
from checks.results import Finding, Verdict, weakest
from checks.rules import explicit, exponents, limits, orders, symbolic
from checks.rules.sides import Sides
from checks.rules.trend import Trend
from checks.table import Table
from numerics.problem import Mask
from theory import Claim, evaluate, latex, text
from theory.statement import (
    Always,
    Asymptotic,
    Comparison,
    ForSome,
    Order,
    Relation,
    Statement,
    Toward,
    parts,
    relation_of,
    unwrap,
)
from theory.statistic import Statistic
from theory.symbols import inputs


class Judge:
    """Judges statements on the draws so far. `cases` give exact values to the symbols of one that needs no draws."""

    def __init__(self, claim: Claim, tables: list[Table], cases: tuple[sp.Dict, ...] = ()) -> None:
        self.claim, self.tables, self.cases = claim, tables, cases
        self._estimators: dict[tuple[Table, bytes, bool], Estimator] = {}

    def findings(self, statement: Statement) -> list[Finding]:
        """A finding for each conjunct, on each experiment that bears on it."""
        return [finding for part in parts(statement) for finding in self._part(part)]

    def estimator(self, table: Table, keep: Mask | None = None, pathwise: bool = False) -> Estimator:
        keep = np.ones(len(table.grid), dtype=bool) if keep is None else keep
        if (key := (table, keep.tobytes(), pathwise)) not in self._estimators:
            kept = table.select(keep)
            kept, wary = kept.pathwise() if pathwise else kept, self.claim.source is None
            self._estimators[key] = Estimator(kept, self.claim.rounding, wary=wary)
        return self._estimators[key]

    def _part(self, part: Statement) -> list[Finding]:
        bare, conditions = unwrap(part, self.claim.conditions)
        relation = relation_of(bare)
        unknown = {bare.args[1].name} if isinstance(bare, ForSome) else set()
        needed = inputs(sp.Tuple(relation.lhs, relation.rhs)) - unknown
        if not self._needs_numbers(relation, needed):
            return [replace(symbolic.prove(relation, tuple(conditions), self.cases), latex=latex(part))]
        pathwise = isinstance(bare, Always) and isinstance(relation, Asymptotic)
        estimators = [
            self.estimator(table, keep, pathwise)
            for table in self.tables
            if needed <= {*table.measured, *table.grid.values} and (keep := admitted(conditions, table.grid)).any()
        ]
        findings = []
        for toward, shown in by_trend(part):
            reason = f"No experiment has points that meet the hypotheses of {text(shown)}."
            findings += [
                replace(self._guarded(bare, estimator, toward), latex=latex(shown), experiment=estimator.table.name)
                for estimator in (estimators if toward is None else _following(estimators, toward.symbol.name))
            ] or [Finding(Verdict.INCONCLUSIVE, reason, latex(shown), lasting=True)]
        return findings

    def _needs_numbers(self, relation: Relation, needed: frozenset[str]) -> bool:
        """Whether it takes draws, or a setting that has no exact value, such as `dim`."""
        inexact = bool(self.cases) and not needed <= {name.name for name in self.cases[0]}
        return any(
            inexact or relation.has(Statistic) or needed & table.measured or not table.measured for table in self.tables
        )

    def _guarded(self, bare: Statement, estimator: Estimator, toward: Toward | None) -> Finding:
        """The rule's finding, unless it rests on rounding, a negative side or a constant that drifts. A built-in claim
        needs no such guard, since it states its own rounding and lists all its trends."""
        finding, relation = self._rule(bare, estimator, toward), relation_of(bare)
        if self.claim.source is not None or finding.verdict == Verdict.INCONCLUSIVE:
            return finding
        always = isinstance(bare, Always)
        if _may_cancel(relation, estimator.table) and not (always and finding.verdict.passes):
            blurred = self._rule(bare, estimator.blurred, toward)
            if blurred.verdict != finding.verdict:
                reason = (
                    f"It would be {finding.verdict}, but not once the values are allowed their relative accuracy of "
                    f"{number(estimator.rounding)}; if terms cancel, compare them directly, as in a <= b."
                )
                return Finding(Verdict.INCONCLUSIVE, reason, plot=finding.plot, lasting=estimator.table.exact)
            finding = blurred if always else finding  # whose counterexample is beyond rounding
        if not isinstance(relation, Order):
            return finding
        plain = relation.subs(bare.args[1], 0) if isinstance(bare, ForSome) else relation
        sides = Sides(estimator, plain.lhs, plain.rhs)
        doubt = orders.negative(plain, sides) or (orders.drifts(plain, sides) if finding.verdict.passes else None)
        return replace(finding, verdict=doubt.verdict, reason=doubt.reason, lasting=True) if doubt else finding

    def _rule(self, bare: Statement, estimator: Estimator, toward: Toward | None) -> Finding:
        relation, claim = relation_of(bare), self.claim
        if isinstance(relation, Comparison):
            if isinstance(bare, Always):
                return explicit.always(relation, estimator)
            return explicit.compare(relation, estimator, claim.tolerance)
        assert toward is not None
        trend = Trend(Sides(estimator, relation.lhs, relation.rhs), toward)
        if not isinstance(relation, Order):
            return limits.limit(trend, claim.tolerance)
        return exponents.for_some(bare, trend) if isinstance(bare, ForSome) else orders.order(type(relation), trend)


def _may_cancel(relation: Relation, table: Table) -> bool:
    """Whether a side could be small because large terms nearly cancel, as in a − b or log(a/b)."""
    sides = sp.Tuple(relation.lhs, relation.rhs)
    measured = inputs(sides) & table.measured
    return any(not measured or inputs(part) & measured for part in sides.atoms(sp.Add, sp.Function))


def admitted(conditions: list[sp.Basic], grid: Grid) -> Mask:
    """The points that meet every condition about the grid's symbols."""
    keep = np.ones(len(grid), dtype=bool)
    for condition in conditions:
        if inputs(condition) <= set(grid.values):
            keep &= evaluate(condition.lhs >= condition.rhs if isinstance(condition, Order) else condition, grid.values)
    return keep


def by_trend(part: Statement) -> list[tuple[Toward | None, Statement]]:
    """A conjunct once for each of its trends."""
    if not isinstance(relation := relation_of(part), Asymptotic):
        return [(None, part)]
    return [(t, part.xreplace({relation: relation.func(relation.lhs, relation.rhs, t)})) for t in relation.trends]


def _following(estimators: list[Estimator], name: str) -> list[Estimator]:
    """The experiments meant for a trend: those with a long enough sweep of its symbol, or else of what sets it.
    If there are none, any in which it varies, so that the rule can say what is lacking."""

    def merit(grid: Grid) -> int:
        if (driver := grid.driver(name)) is None:
            return 0
        return 1 if len(np.unique(grid.values[driver])) < FEWEST_POINTS else 2 + (driver == name)

    merits = [merit(estimator.table.grid) for estimator in estimators]
    return [estimator for estimator, value in zip(estimators, merits, strict=True) if 0 < value == max(merits)]


def overall(findings: list[Finding]) -> Finding:
    """The verdict on a conjunction, with one sentence."""
    deciding = weakest(findings)
    if deciding.verdict in (Verdict.REFUTED, Verdict.INCONCLUSIVE) or len(findings) == 1:
        return deciding
    reason = (
        deciding.reason[0].lower() + deciding.reason[1:]
        if deciding.reason.startswith(("It ", "The "))
        else deciding.reason
    )
    return replace(
        deciding,
        reason=f"{'Both' if len(findings) == 2 else f'All {len(findings)}'} checks pass; in the first, {reason}",
    )
