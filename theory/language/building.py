"""How a parsed operation becomes a sympy object: as written, or simplified under the eye of ball arithmetic.

sympy settles signs and ceilings from a few digits, and so finds that ceil(log2(2^33 + 1)) is 33. It also writes out any
power or factorial, however long. So each operation on numbers is first done in balls.
"""

from functools import lru_cache

import sympy as sp
from flint import arb, fmpq

from gaugecheck.syntax import MAX_EXPONENT
from theory.exact import balls
from theory.exact.balls import Number, Valuation
from theory.exact.budget import Undefined, attempt, budget
from theory.exact.tree import tree

LONGEST = 4000  # bits in a fraction that is kept exact
LARGEST_EXPANDED = 100  # sympy may expand a factorial, or a power of a number, up to this
WIDEST = 10**15  # the decimal exponent of a number on the way; sympy could not even print the next power
MOST_COMPARED = 4  # arguments of max or min that sympy may compare with each other, which is slow
DIGITS = 30  # of a number that is rounded
STEPS = 50_000  # of the prover's budget, for one number


def as_written(function: type, *operands: sp.Expr) -> sp.Basic:
    """Only fractions are worked out. Raises `Undefined` or `OverflowError` for a number that is so."""
    if any(operand.is_Number and operand.is_infinite for operand in operands) and function in (sp.Add, sp.Mul, sp.Pow):
        return _defined(function(*operands))
    if function is sp.Pow and operands[0].is_Mul and operands[1] == -1:  # factor by factor, which prints better
        return as_written(sp.Mul, *(as_written(sp.Pow, factor, operands[1]) for factor in operands[0].args))
    if function in (sp.Add, sp.Mul):
        parts = [part for operand in operands for part in (operand.args if operand.func is function else [operand])]
        fractions, others = sp.sift(parts, lambda part: bool(part.is_Rational), binary=True)
        number = function(*fractions)
        kept = [number] * (number != function.identity)  # type: ignore[attr-defined]
        operands = (*kept, *others) if function is sp.Mul else (*others, *kept)
    written = function(*operands, evaluate=False)
    value = _value(written)
    plain = function is sp.Pow and all(operand.is_Rational for operand in operands) and operands[1].is_Integer
    if plain and isinstance(value, fmpq) and value.height_bits() < 4 * MAX_EXPONENT:
        return sp.Rational(int(value.p), int(value.q))
    return written


def simplified(function: type, *operands: sp.Expr) -> sp.Basic:
    """As sympy has it, unless that is wrong, or would be too long and is rounded."""
    if function in (sp.Add, sp.Mul) or issubclass(function, sp.Rel):
        return _defined(function(*operands))
    written = function(*operands, evaluate=False)
    if isinstance(value := _value(written), fmpq) and value.height_bits() <= LONGEST:
        return sp.Rational(int(value.p), int(value.q))
    if function in (sp.Max, sp.Min) and len(written.atoms(sp.Max, sp.Min)) + len(operands) > MOST_COMPARED + 1:
        return written
    long = _is_long(function, operands)
    if value is not None and not written.has(sp.Float) and (long or not _fits(value, MAX_EXPONENT)):
        with budget():
            return sp.Float(arb(value).mid().str(DIGITS, radius=False), DIGITS)
    if long:
        operands = (*operands[:-1], operands[-1].evalf(DIGITS))
    result = _defined(function(*operands))
    other = None if value is None or result == written else _value(result)
    with budget():
        return result if other is None or arb(other).overlaps(arb(value)) else written


def in_range(formula: sp.Basic) -> sp.Basic:
    """The formula, if each of its numbers is a double; those inside a logarithm or another number need not be."""
    if not formula.is_number:
        for argument in () if formula.func is sp.log else formula.args:
            in_range(argument)
    elif (value := _value(formula)) is not None and not _fits(value, MAX_EXPONENT):
        raise OverflowError
    return formula


def _is_long(function: type, operands: tuple[sp.Expr, ...]) -> bool:
    """Whether sympy might write out a number with thousands of digits."""
    if function is sp.Pow:
        base, exponent = operands
        factor = base.base if base.is_Pow else base.as_coeff_Mul()[0]
        bits = max(factor.p.bit_length(), factor.q.bit_length()) if factor.is_Rational and abs(factor) != 1 else 0
        return bool(exponent.is_Rational and bits * max(abs(exponent.p), exponent.q // LARGEST_EXPANDED) > 5 * LONGEST)
    if function is sp.exp:
        logs = [part.as_coeff_Mul() for part in sp.Add.make_args(operands[0])]
        return any(abs(factor) > LARGEST_EXPANDED and rest.has(sp.log) and rest.is_number for factor, rest in logs)
    factorials = function in (sp.gamma, sp.factorial, sp.binomial) and all(operand.is_number for operand in operands)
    return factorials and any(operand.is_Rational and abs(operand) > LARGEST_EXPANDED for operand in operands)


def _defined(formula: sp.Basic) -> sp.Basic:
    if formula.has(sp.nan, sp.zoo, sp.I, sp.AccumBounds):
        raise Undefined
    return formula


@lru_cache(maxsize=4096)
def _value(formula: sp.Basic) -> Number | None:
    """A fraction or a ball, if the formula is a finite number that can be bounded."""
    if not isinstance(formula, sp.Expr) or formula.free_symbols:
        return None
    with budget(STEPS):
        if (node := attempt(lambda: tree(formula))) is None:
            return None
        value = attempt(lambda: balls.sharpened(lambda: _sharp(Valuation({}).value(node))))
        value = attempt(lambda: Valuation({}).value(node)) if value is None else value
    steep = formula.func in (sp.Pow, sp.exp, sp.sinh, sp.cosh, sp.erfc, sp.gamma, sp.factorial, sp.binomial)
    huge = value is None and steep and any(abs(_value(operand) or 0) > WIDEST for operand in formula.args)
    # These need every digit of a large number.
    periodic = formula.func in (sp.sin, sp.cos, sp.tan, sp.floor, sp.ceiling)
    huge |= periodic and abs(_value(formula.args[0]) or 0) > 2**balls.LONGEST
    if huge or (value is not None and not _fits(value, WIDEST)):
        raise OverflowError
    return value


def _sharp(value: Number) -> Number:
    if isinstance(value, arb) and value.rel_accuracy_bits() < 4 * DIGITS:
        raise balls.Blurred("too few digits are known")
    return value


def _fits(value: Number, exponent: int) -> bool:
    """False if the number's decimal exponent is certainly larger in size."""
    with budget():
        return not (abs(arb(value)) > 0 and abs(abs(arb(value)).log()) > arb(10).log() * (exponent + 0.25))
