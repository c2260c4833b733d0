"""Exact values for the statements of a conjecture that measure nothing."""

from collections.abc import Sequence, Set

import sympy as sp

from checks.conjecture.statements import Statements
from checks.conjecture.values import DERIVED, Scope
from gaugecheck.errors import InputError
from theory.language.parsing import substitute, symbol
from theory.statistic import Statistic
from theory.symbols import inputs


def exact(said: Statements, scopes: Sequence[Scope], free: Set[str] = frozenset()) -> tuple[sp.Dict, ...]:
    """A case for each point. A trend's symbol and the names in `free` stay free, as do formulas in them, and every
    name in a file that defines none. A name that rests on `dim` or `tau_star` has no exact value, and is left out."""
    trending, defined = said.trending, set(scopes[0])
    wanted = [inputs(statement) for statement in said.typed if not statement.has(Statistic)]
    needed = {name for names in wanted if not defined or names <= defined | trending | free for name in names}
    if needed and said.where is not None:
        needed |= inputs(said.where)

    def value(name: str, scope: Scope, depth: int = 0) -> sp.Expr:
        choice = scope.chosen.get(name)
        if not isinstance(choice, sp.Expr) or (name in trending and choice.is_number):
            return symbol(name)
        if name in trending:
            raise InputError(f"as: {name} is a formula; to decide this symbolically, follow the symbol that sets it")
        if depth > len(scope):
            raise InputError(f"the definition of {name} is circular")
        inner = {symbol(used): value(used, scope, depth + 1) for used in inputs(choice)}
        written = substitute(choice, inner, as_written=True)
        if written.free_symbols:
            return written
        rounded = scope[name]  # which also refuses a formula that is undefined here
        return sp.Integer(rounded) if name in scope.context.whole and not written.is_Integer else written

    found = [{symbol(name): value(name, scope) for name in needed} for scope in scopes]
    inexact = {name for case in found for name, written in case.items() if inputs(written) & set(DERIVED)}
    return tuple(dict.fromkeys(sp.Dict({name: case[name] for name in set(case) - inexact}) for case in found))
