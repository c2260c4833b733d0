"""Limits and orders, for each fixed value of the other symbols."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import mpmath
import sympy as sp

from checks.grid import number
from checks.results import Curve, Finding, Plot, Verdict, finite
from checks.rules.symbolic.domain import TRIED, Domain
from checks.rules.symbolic.steps import attempt, numeric, sign_of
from theory import latex, text
from theory.statement import Asymptotic, BigO, BigOmega, Tends, Toward

FAR = (8, 16, 32, 64, 128, 256)  # a limit is checked at these powers of ten
_x = sp.Dummy("x", positive=True)


def follow(relation: Asymptotic, toward: Toward, domain: Domain) -> Finding:
    """Refuted by the limit at one trial value; proved by the limit in general, if every trial bears it out."""
    direction = 1 if toward.rising else -1
    lhs, rhs = (side.xreplace(domain.ranges).xreplace({toward.symbol: _x**direction}) for side in relation.args[:2])
    direct = isinstance(relation, Tends) and not rhs.has(_x)
    subject, wanted = (lhs, rhs) if direct else (lhs / rhs, sp.S.One)
    shown = relation.lhs if direct else relation.lhs / relation.rhs
    trials = domain.trials([TRIED[:6]], 36, {toward.symbol: sp.Integer(10) ** (direction * FAR[-1])})
    paths = [_approach(subject, trial) for trial in trials]
    curves = [Curve("", [*FAR], [finite(float(value)) for value in path]) for path in paths[:1]]
    plot = Plot("sweep", rf"|\log_{{10}} {latex(toward.symbol)}|", latex(shown), curves) if curves else None
    undecided = Finding(Verdict.INCONCLUSIVE, "", plot=plot)
    if not isinstance(relation, Tends) and any(not _approach(rhs, trial)[-1] > 0 for trial in trials):
        return replace(
            undecided, reason=f"The right side of an order must be positive, and {text(relation.rhs)} is not."
        )

    def holds(limit: sp.Expr, target: sp.Expr) -> bool | None:
        if isinstance(relation, Tends):
            return True if limit == target or sign_of(limit - target) == "zero" else (limit - target).is_zero
        above, below = not isinstance(relation, BigOmega), not isinstance(relation, BigO)
        if (above and limit == sp.oo) or (below and limit.is_extended_nonpositive):
            return False
        return bool((not above or limit.is_finite) and (not below or limit.is_extended_positive)) or None

    def tell(limit: sp.Expr, where: str, path: list[Any]) -> str:
        value = text(limit.xreplace({dummy: sp.Symbol(dummy.name) for dummy in domain.free}))
        return (
            f"{text(shown)} tends to {value} as {text(toward)}{where}, "
            f"and at 10^{FAR[-1]} it is {number(float(path[-1]))}."
        )

    general = None if _competes(subject) or _degenerates(subject) else _limit(subject)
    limits = [
        _limit(subject.xreplace(trial)) if general is None else general.xreplace(trial)
        for trial in trials[: 36 if general is not None else 6]
    ]
    confirmed = [limit is not None and _agrees(path, limit) for path, limit in zip(paths, limits, strict=False)]
    for trial, path, limit, sure in zip(trials, paths, limits, confirmed, strict=False):
        if sure and holds(limit, wanted.xreplace(trial)) is False:
            return Finding(Verdict.REFUTED, tell(limit, domain.at(trial), path), plot=plot)
    if any(
        condition.has(toward.symbol) and condition.free_symbols & set(domain.ranges) for condition in domain.conditions
    ):
        reason = (
            f"A hypothesis lets other symbols move with {toward.symbol}, and no limit is taken uniformly; "
            "give them formulas."
        )
        return replace(undecided, reason=reason)
    plain = [sure for trial, sure in zip(trials, confirmed, strict=False) if set(trial.values()) <= set(TRIED[:4])]
    if general is not None and plain and all(plain) and holds(general, wanted):
        each = f", for each fixed {' and '.join(map(str, domain.ranges))}" if domain.free else ""
        return Finding(Verdict.PROVED, tell(general, domain.at({}) + each, paths[0]), plot=plot)
    reason = (
        f"No limit of {text(shown)} as {text(toward)} was found that decides it "
        f"and that values up to 10^{FAR[-1]} bear out."
    )
    return replace(undecided, reason=reason)


def _competes(expression: sp.Expr) -> bool:
    """Whether a free symbol decides which term of a sum leads, as in xᵃ + x. sympy picks one without saying so."""

    def tunable(power: sp.Expr) -> bool:
        others = power.exp.free_symbols - {_x} or (power.exp.has(_x) and power.base.free_symbols - {_x})
        return bool(power.has(_x) and others)

    sums = expression.atoms(sp.Add, sp.Max, sp.Min)
    return any(tunable(power) for total in sums for power in total.atoms(sp.Pow, sp.exp))


def _degenerates(expression: sp.Expr) -> bool:
    """Whether some value of a free symbol removes the leading term of a sum that is divided by, or is inside a
    function, as a = 5 does in 1/((a − 5)·x + 1). sympy takes it that none does."""
    wrappers = [e for e in expression.atoms(sp.Pow, sp.Function) if not (e.is_Pow and e.exp.is_Integer and e.exp > 0)]
    for total in {total for wrapper in wrappers for total in wrapper.atoms(sp.Add) if total.has(_x)}:
        factors: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
        for factor, part in (term.as_independent(_x, as_Add=False) for term in total.args):
            factors[part] += factor
        frail = [part for part, c in factors.items() if c.free_symbols and "positive" not in map(sign_of, (c, -c))]
        rest = sp.Add(*(factor * part for part, factor in factors.items() if part not in frail))
        if any(rest == 0 or _limit(part / rest) != 0 for part in frail):
            return True
    return False


def _limit(expression: sp.Expr) -> sp.Expr | None:
    found = attempt(lambda: sp.limit(expression, _x, sp.oo))
    return None if found is None or found.has(sp.Limit, sp.AccumBounds, sp.nan, sp.zoo) else found


def _approach(expression: sp.Expr, trial: dict[sp.Dummy, sp.Rational]) -> list[Any]:
    function = numeric(expression, [_x, *trial])
    with mpmath.workdps(4 * FAR[-1]):
        values = attempt(lambda: [function(sp.Integer(10) ** power, *trial.values()) for power in FAR])
    return values or [mpmath.nan] * len(FAR)


def _agrees(path: list[Any], limit: sp.Expr) -> bool:
    """Whether the distance to the limit (of the inverse, if the limit is infinite) has vanished or keeps shrinking."""
    if not limit.is_comparable or any(mpmath.isnan(value) for value in path[-3:]):
        return False
    if limit.is_infinite:
        distances = [1 / abs(value) if value * sp.sign(limit) > 0 else mpmath.inf for value in path[-3:]]
    else:
        distances = [abs(value - mpmath.mpf(limit.evalf(20))) for value in path[-3:]]
        if distances[-1] <= 1e-12 * abs(float(limit)):
            return True
    return bool(distances[2] <= 0.95 * distances[1] <= 0.95**2 * distances[0] < mpmath.inf)
