"""Random claims, against an evaluator in balls that shares nothing with the prover but the syntax."""

import operator
import random
from collections import Counter

import numpy as np
import pytest
from flint import arb, ctx, fmpq

from gaugecheck.errors import InputError
from gaugecheck.syntax import Algebra, interpret
from theory.language.parsing import parse_claim, parse_condition, parse_trend, symbol
from theory.proof import decide
from theory.symbols import IsReal

UNARY = ["exp", "log", "sqrt", "abs", "erfc", "erf", "atan", "sin", "tanh", "floor", "gamma", "erfinv"]
WEIGHTS = [5, 5, 4, 3, 2, 1, 1, 1, 1, 1, 1, 0.5]
CONDITIONS = ["x >= 1", "0 <= x <= 2", "x <= y", "x != 0", "abs(x) < 1", "x <= N", "x > 2 or x < -1", "x*y >= 1"]
STEPS = 60_000  # a small budget keeps the test quick, and is itself something to test


def formula(rng, names, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice([*names, *names, *names, "1", "2", "3", "(1/2)"])
    a, b, kind = formula(rng, names, depth - 1), formula(rng, names, depth - 1), rng.random()
    if kind < 0.35:
        return f"{rng.choices(UNARY, WEIGHTS)[0]}({a})"
    if kind < 0.47:
        return f"({a})^({rng.choice(['2', '3', '-1', '1/3', '3/2', *names])})"
    return f"{rng.choice(['max', 'min'])}({a}, {b})" if kind < 0.54 else f"({a} {rng.choice('++-**/')} {b})"


def balls(function):
    """NaN stays NaN, which flint's own 0·NaN and NaN⁰ do not."""
    return lambda *xs: function(*xs) if all(x.is_finite() for x in xs) else arb.nan()


OPERATIONS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow,
    "neg": operator.neg, "abs": abs, "max": arb.max, "min": arb.min, "lgamma": arb.lgamma, "cos": arb.cos,
    "asin": arb.asin, **{name: getattr(arb, name) for name in UNARY if name != "abs"},
}  # fmt: skip
TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "!=": operator.ne}
OPPOSITES = {"<": operator.ge, "<=": operator.gt, ">": operator.le, ">=": operator.lt, "!=": operator.eq}
CERTAINLY = TESTS | {"and": lambda *xs: all(xs), "or": lambda *xs: any(xs)}
POSSIBLY = CERTAINLY | {sign: lambda a, b, test=test: not test(a, b) for sign, test in OPPOSITES.items()}


def value(text, point, logic=CERTAINLY):
    operations = {name: balls(function) for name, function in OPERATIONS.items()} | logic
    names = {"pi": arb.pi(), **point}
    return interpret(text, Algebra(lambda x: arb(fmpq(x.numerator, x.denominator)), names.get, operations))


def random_point(rng, signed):
    def real(name):
        size = rng.choice([rng.random() * 3, rng.randint(1, 8) / 2, 10 ** rng.uniform(-6, 3)])
        return arb(size * rng.choice([1, 1, -1, 0] if name in signed else [1]))

    return {"x": real("x"), "y": real("y"), "N": arb(rng.choice([1, 2, 3, rng.randint(1, 300)]))}


def check_comparison(rng):
    names = rng.choice([["x"], ["x"], ["x", "y"], ["x", "N"], ["N"]])
    left, right = (formula(rng, names, rng.choice([1, 2, 2, 3])) for _ in range(2))
    where = rng.choice(CONDITIONS) if rng.random() < 0.5 and "x" in names else "1 > 0"
    signed = {name for name in "xy" if name in where} | ({"x"} if rng.random() < 0.2 else set())
    points = [point for _ in range(150) if value(where, point := random_point(rng, signed))]
    if sum(value(left, point) > value(right, point) for point in points[:5]) > 2:
        left, right = right, left  # so that more claims are true, or nearly
    hypotheses = [parse_condition(where, True), *(IsReal(symbol(name)) for name in sorted(signed))]
    try:
        decision = decide(parse_claim(claim := f"{left} <= {right}", as_written=True), hypotheses, steps=STEPS)
    except InputError as refusal:
        defined = any((value(left, point) - value(right, point)).is_finite() for point in points)
        assert not defined or "beyond the range" in str(refusal), (claim, where)
        return "refused"
    if decision.holds:
        assert not any(value(left, point) > value(right, point) for point in points), (claim, where, decision.reason)
    elif decision.holds is False:
        with ctx.workprec(5000):
            point = {"x": arb(1), "y": arb(1), "N": arb(1)} | {name: value(v, {}) for name, v in decision.point.items()}
            gap = value(left, point) - value(right, point)
            # A ball cannot show that 3·(1/3) is an integer, or 1/3 − 1/3 not negative.
            assert gap > 0 or (not gap <= 0 and not all(v.is_exact() for v in point.values())), (claim, decision.reason)
            assert value(where, point, POSSIBLY) or any(name in where and name not in decision.point for name in "xyN")
            assert point["N"].contains_integer() and all(point[name] > 0 for name in {"x", "y", "N"} - signed)
    return decision.holds


def check_limit(rng):
    """A limit that is proved must be borne out at three points far along."""
    side = formula(rng, ["x"], 3)
    for limit in ("0", "1", "oo"):
        try:
            claim = parse_claim(f"{side} + 0*x -> {limit}", [parse_trend("x -> oo")], as_written=True)
            holds = decide(claim, steps=STEPS).holds
        except InputError:
            return "refused"
        if holds:
            with ctx.workprec(3000):
                values = [value(side, {"x": arb(10) ** power + fmpq(1, 3)}) for power in (10, 60, 400)]
                gaps = [abs(1 / v if limit == "oo" else v - int(limit)) for v in values]
                assert not gaps[2] > gaps[0] and not (gaps[2] > 0.01 and gaps[2] >= gaps[1]), (side, limit)
                assert limit != "oo" or not values[2] < 0
            return True
    return holds


def growth(rng, depth):
    """A positive formula, and its exponent in N as a function of those of s and m."""
    if depth == 0 or rng.random() < 0.3:
        p, q, r = (rng.choice([0, 0, 1, 1, 2, -1, 0.5]) for _ in range(3))
        return f"{rng.choice([1, 3])}*s^({p})*m^({q})*N^({r})", lambda a, b: p * a + q * b + r
    (first, f), (second, g) = growth(rng, depth - 1), growth(rng, depth - 1)
    form, pick = rng.choice([("({} + {})", np.maximum), ("max({}, {})", np.maximum), ("min({}, {})", np.minimum)])
    return form.format(first, second), lambda a, b: pick(f(a, b), g(a, b))


def check_order(rng):
    """Such an order holds if and only if the exponents compare so throughout their triangle or square."""
    a, b = np.meshgrid(*[np.linspace(0, 1, 841)] * 2)
    where, inside = rng.choice(
        [("s <= m <= N", a <= b), ("s <= N and m <= N", a <= 1), ("s*m <= N", a + b <= 1 + 1e-9)]
    )
    (left, f), (right, g) = growth(rng, 1), growth(rng, 2)
    claim = parse_claim(f"{left} <~ {right}", [parse_trend("N -> oo")], as_written=True)
    holds = decide(claim, [parse_condition(where, True)], steps=5 * STEPS).holds
    assert holds in (None, (f(a, b) <= g(a, b) + 1e-9)[inside].all()), (left, right, where)
    return holds


def test_uniform_orders_agree_with_their_exponents():
    rng = random.Random(0)
    assert {check_order(rng) for _ in range(10)} >= {True, False}


@pytest.mark.parametrize("seed", range(3))
def test_proofs_and_counterexamples_hold_up(seed):
    rng = random.Random(seed)
    outcomes = Counter(check_comparison(rng) for _ in range(40))
    assert outcomes[True] >= 5 and outcomes[False] >= 5


def test_limits_hold_up():
    rng = random.Random(0)
    assert sum(check_limit(rng) is True for _ in range(60)) >= 15
