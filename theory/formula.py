"""Users' formulas and claims as sympy objects."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy as sp
from sympy.core.alphabets import greeks
from sympy.printing.latex import tex_greek_dictionary

from gaugecheck.errors import InputError
from gaugecheck.syntax import MAX_EXPONENT, Algebra, interpret, plain
from theory.statement import (
    Always,
    Asymptotic,
    AtLeast,
    AtMost,
    BigO,
    BigOmega,
    BigTheta,
    Equal,
    Relation,
    Statement,
    Tends,
    Toward,
)
from theory.statistic import Inf, Mean, Median, Prob, Quantile, Sup, Variance
from theory.symbols import Named

CONSTANTS = {"oo": sp.oo, "pi": sp.pi}
_FORMS: dict[str, type[Relation]] = {
    "<~": BigO, ">~": BigOmega, "->": Tends, "<=": AtMost, ">=": AtLeast, "==": Equal, "=": Equal, "~": BigTheta,
}  # fmt: skip
_LARGEST_EXACT = 100  # a larger factorial is computed in floating point, which cannot hang


def symbol(name: str) -> Named:
    """The one symbol of that name. No name is special: N, E, I, gamma and lambda are symbols like any other."""
    head, *subscripts = re.split(r"[_.]", name)
    if subscripts == ["star"]:
        return Named(name, f"{_typeset(head)}^{{*}}")
    if not head or not all(subscripts):
        return Named(name, _typeset(name))
    return Named(name, _typeset(head) + (f"_{{{','.join(map(_typeset, subscripts))}}}" if subscripts else ""))


def _typeset(word: str) -> str:
    if word in greeks and word != "omicron":
        return rf"\{word}"
    escaped = word.replace("_", r"\_")
    return tex_greek_dictionary.get(word) or (word if word.isalnum() and len(word) == 1 else rf"\mathrm{{{escaped}}}")


def parse_formula(text: str) -> sp.Expr:
    return _number(_parse(text), text)


def parse_condition(text: str) -> sp.Basic:
    return _condition(_parse(text), text)


def parse_trend(text: str) -> Toward:
    """`N -> oo` or `eta -> 0`."""
    name, _, end = plain(text).partition("->")
    if not name.strip().isidentifier() or end.strip() not in ("0", "oo"):
        raise InputError(f"{text!r} is not a trend; write it like 'N -> oo' or 'eta -> 0'")
    return Toward(symbol(name.strip()), parse_formula(end))


def parse_claim(text: str, trends: Sequence[Toward] = ()) -> Statement:
    """A claim in one of the forms a = b, a <= b, a >= b, a <~ b, a >~ b, a ~ b, a -> b and always(…)."""
    text = plain(text)
    if match := re.fullmatch(r"always ?\((.*)\)", text):
        inner = parse_claim(match[1], trends)
        if not isinstance(inner, Equal | AtMost | AtLeast):
            raise InputError("always(…) takes a comparison with =, <= or >=")
        return Always(inner)
    signs = [
        sign
        for sign in re.finditer("|".join([*_FORMS, "<", ">"]), text)
        if text.count("(", 0, sign.start()) == text.count(")", 0, sign.start())
    ]
    if text.count("(") != text.count(")"):
        raise InputError(f"the brackets in {text!r} do not match")
    if len(signs) != 1 or signs[0][0] not in _FORMS:
        raise InputError(
            f"{text!r} needs exactly one of =, <=, >=, <~, >~, ~ and -> (measurements cannot tell < from <=)"
        )
    form = _FORMS[signs[0][0]]
    sides = parse_formula(text[: signs[0].start()]), parse_formula(text[signs[0].end() :])
    if not issubclass(form, Asymptotic):
        return form(*sides)
    if form is not Tends and sides[1].is_extended_nonpositive:
        raise InputError(f"the right side of an order must be positive, unlike that of {text!r}")
    if not trends:
        raise InputError(f'{text!r} is asymptotic, so it needs a key like as = "N -> oo"')
    return form(*sides, *trends)


def _parse(text: str) -> sp.Basic:
    def guarded(name: str, operation: Callable[..., Any]) -> Callable[..., Any]:
        kind = _condition if name in ("and", "or", "prob") else _number
        return lambda *operands: _in_range(operation(*(kind(operand, text) for operand in operands)), text)

    if {"prob", "oo"} <= set(re.findall(r"\w+", plain(text))):  # sympy would settle R < oo without the draws
        raise InputError(f"{text!r} compares draws with oo; compare them with a large number")
    operations = {name: guarded(name, operation) for name, operation in _OPERATIONS.items()}
    return interpret(text, Algebra(sp.Rational, lambda name: CONSTANTS.get(name) or symbol(name), operations))


def _number(value: sp.Basic, text: str) -> sp.Expr:
    if not isinstance(value, sp.Expr):
        raise InputError(f"{text!r} has a condition where a number should be")
    return value


def _condition(value: sp.Basic, text: str) -> sp.Basic:
    if isinstance(value, sp.Expr):
        raise InputError(f"{text!r} has a number where a condition such as a <= b should be")
    return value


def _in_range(value: sp.Basic, text: str) -> sp.Basic:
    if value.has(sp.nan, sp.zoo, sp.I, sp.AccumBounds) or (value.is_number and value.is_extended_real is False):
        raise InputError(f"the formula {text!r} is undefined")
    for number in (value.evalf(),) if value.is_number else value.atoms(sp.Number):
        if number.is_finite and number and not -MAX_EXPONENT <= sp.log(abs(number.evalf())) / 2.3026 <= MAX_EXPONENT:
            raise InputError(f"the formula {text!r} holds a number beyond the range of double precision")
    return value.xreplace({exact: exact.evalf(30) for exact in value.atoms(sp.Rational) if exact.q.bit_length() > 2000})


def _bounded(value: sp.Expr) -> sp.Expr:
    return value.evalf(30) if value.is_Rational and abs(value) > _LARGEST_EXACT else value


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """Exact, unless that would take a number of thousands of digits."""
    factor = base.as_coeff_Mul()[0] if not base.is_Pow else base.base
    bits = max(factor.p.bit_length(), factor.q.bit_length()) if factor.is_Rational and abs(factor) != 1 else 0
    return base ** (exponent.evalf(30) if exponent.is_Rational and bits * abs(exponent.p) > 20_000 else exponent)


def substitute(formula: sp.Basic, values: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """As `xreplace`, with the parser's guards against numbers that would take for ever to write out."""
    if formula in values or not formula.free_symbols & set(values):
        return values.get(formula, formula)
    operands = [substitute(argument, values) for argument in formula.args]
    if isinstance(formula, sp.factorial | sp.gamma | sp.binomial):
        operands[-1] = _bounded(operands[-1])
    result = _power(*operands) if formula.is_Pow else formula.func(*operands)
    if formula.is_Pow and result.is_Float and abs(sp.log(abs(result))) > 1e6:
        raise InputError("a power is far beyond the range of double precision")
    return result


def _quantile(value: sp.Expr, level: sp.Expr) -> Quantile:
    if level.is_number and not 0 < level < 1:
        raise InputError(f"the level of a quantile lies strictly between 0 and 1, unlike {level}")
    return Quantile(value, level)


def _over_sweep(extremum: type[Sup | Inf]) -> Callable[..., sp.Expr]:
    def reduce(value: sp.Expr, swept: sp.Expr) -> sp.Expr:
        if not swept.is_Symbol:
            raise InputError(f"the second argument of {extremum.__name__.lower()} is a swept symbol, unlike {swept}")
        return extremum(value, swept)

    return reduce


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "neg": operator.neg,
    "^": _power,
    "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge, "=": sp.Eq, "!=": sp.Ne, "and": sp.And, "or": sp.Or,
    "sqrt": lambda x: sp.sqrt(x), "log": sp.log, "ln": sp.log, "log2": lambda x: sp.log(x, 2),
    "log10": lambda x: sp.log(x, 10), "exp": sp.exp, "abs": sp.Abs, "sign": sp.sign,
    "min": lambda x, *rest: sp.Min(x, *rest), "max": lambda x, *rest: sp.Max(x, *rest),
    "Min": lambda x, *rest: sp.Min(x, *rest), "Max": lambda x, *rest: sp.Max(x, *rest),
    "floor": sp.floor, "ceil": sp.ceiling, "round": lambda x: sp.floor(x + sp.S.Half),
    "sin": sp.sin, "cos": sp.cos, "tan": sp.tan, "asin": sp.asin, "acos": sp.acos, "atan": sp.atan,
    "sinh": sp.sinh, "cosh": sp.cosh, "tanh": sp.tanh, "erf": sp.erf, "erfc": sp.erfc, "erfinv": sp.erfinv,
    "gamma": lambda x: sp.gamma(_bounded(x)), "factorial": lambda n: sp.factorial(_bounded(n)),
    "binomial": lambda n, k: sp.binomial(n, _bounded(k)),
    "mean": lambda x: Mean(x), "median": lambda x: Median(x), "var": lambda x: Variance(x),
    "std": lambda x: sp.sqrt(Variance(x)), "quantile": _quantile, "prob": lambda event: Prob(event),
    "sup": _over_sweep(Sup), "inf": _over_sweep(Inf),
}  # fmt: skip
