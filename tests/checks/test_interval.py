import numpy as np
import pytest

from checks.experiment.bracket import Bracket
from checks.inference.interval_arithmetic import enclose
from theory import evaluate
from theory.language.parsing import parse_condition, parse_formula

FORMULAS = ["a*b - a", "a/b", "a^2 + b^3", "1/a^2", "sqrt(abs(a))*log(b^2)", "max(a, -b)", "abs(a)^b", "erfc(a)*sin(b)"]
FORMULAS += ["gamma(abs(a))", "factorial(abs(b))", "binomial(20 + a, 6 + b)", "tan(a)"]


def bounds(formula, brackets):
    def leaf(node):
        return brackets[node.name] if node.is_Symbol else None if node.args else Bracket.exactly(evaluate(node, {}))

    return enclose(formula, leaf)


@pytest.mark.parametrize(
    "formula", [*map(parse_formula, FORMULAS), parse_condition("a <= b and b > 0 or a > 1")], ids=str
)
def test_every_value_lies_within_the_bounds(formula):
    low, value, high = np.sort(np.random.default_rng(0).normal(size=(3, 2, 2000)), axis=0)
    found = bounds(formula, {"a": Bracket(low[0], high[0]), "b": Bracket(low[1], high[1])})
    true = evaluate(formula, {"a": value[0], "b": value[1]}).astype(float)
    slack = 1e-12 * abs(true)
    assert ((found.low <= true + slack) & (true - slack <= found.high)).all()


@pytest.mark.parametrize("formula", ["gamma(a)", "factorial(a)", "binomial(9, a)", "tan(a)"])
def test_a_narrow_interval_stays_narrow(formula):
    found = bounds(parse_formula(formula), {"a": Bracket(np.float64(3), np.float64(3.0001))})
    assert found.low == pytest.approx(found.high, rel=1e-3)


BEYOND_DOUBLES = [
    ("log(1 + exp(a^2))", 900),
    ("log(erfc(a))", -903.9741171),
    ("log(binomial(1e10, a + 20))", 1002.8147794),
]


@pytest.mark.parametrize(("formula", "true"), BEYOND_DOUBLES)
def test_overflow_and_underflow_lose_at_most_one_bound(formula, true):
    found = bounds(parse_formula(formula), {"a": Bracket(np.float64(29.99), np.float64(30.01))})
    assert found.low < true < found.high
    assert np.isfinite(found.centre)


@pytest.mark.parametrize(("formula", "true"), BEYOND_DOUBLES)
def test_an_exact_value_may_leave_the_range_on_the_way(formula, true):
    found = bounds(parse_formula(formula), {"a": Bracket.exactly(np.float64(30))})
    assert found.is_exact
    assert found.low == pytest.approx(true, rel=1e-9)


def test_a_witness_bounds_one_side():
    found = bounds(parse_formula("2/a"), {"a": Bracket(np.array([4.0]), np.array([np.inf]))})
    assert (found.low, found.high) == (0, 0.5)


def test_an_unknown_value_stays_unknown_in_a_condition():
    assert np.isnan(bounds(parse_condition("a <= 1"), {"a": Bracket.exactly(np.array([np.nan]))}).low)
