"""A conjecture that measures nothing."""

import re
from dataclasses import replace

import sympy as sp

from checks.conjecture import cases, values
from checks.conjecture.schema import Conjecture
from checks.conjecture.statements import Statements
from checks.conjecture.values import Context, Keys, Scope
from checks.inquiry import Inquiry
from gaugecheck.errors import InputError, unknown
from gaugecheck.syntax import plain
from theory.statement import Always
from theory.statistic import Statistic
from theory.symbols import inputs


def symbolic(inquiry: Inquiry, conjecture: Conjecture, said: Statements, keys: Keys, context: Context) -> Inquiry:
    """Names that the file does not define are positive symbols, and the claim is about all their values."""
    for key, statement in said.keyed:
        if statement.has(Statistic, Always) or said.unknown:
            raise InputError(f"{key}: statistics, always(…) and for_some need a [measure] or `data`")
    exact = cases.exact(said, [Scope(chosen, context) for chosen in values.combinations(keys)])
    formulas = [option for name in keys for option in keys[name] if isinstance(option, sp.Expr)]
    context.used.update(*map(inputs, formulas))
    if keys and (stray := said.names.union(*map(inputs, formulas)) - set(keys) - {t.symbol.name for t in said.trends}):
        raise unknown("name", min(stray), keys)
    if not keys:
        _refuse_misread(said)
    given = [] if said.where is None else list(sp.And.make_args(said.where))
    return replace(inquiry, claim=replace(inquiry.claim, given=given), cases=exact)


def _refuse_misread(said: Statements) -> None:
    """Where every name is a free symbol, a slip would be proved or refuted as another claim."""
    bounded = frozenset() if said.where is None else inputs(said.where)
    for name in sorted(said.names - bounded - {toward.symbol.name for toward in said.trends}):
        if meant := "exp(1)" if name == "e" else "oo" if name.lower() in ("inf", "infty", "infinity") else None:
            raise InputError(f'claim: for {name} write {meant}; or, if it is any positive number, where = "{name} > 0"')
    written = set(re.findall(r"\w+", plain(" ".join(said.typed.values()))))
    if absent := next((toward.symbol for toward in said.trends if toward.symbol.name not in written), None):
        raise InputError(f"as: {absent} does not appear in the claim")
