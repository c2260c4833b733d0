"""Formulas and conditions as plain trees over a few operations. sympy simplifies nothing on the way."""

from collections.abc import Iterator, Mapping
from functools import cache, lru_cache, reduce
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import sympy as sp
from flint import fmpq

from theory.exact.budget import Stuck
from theory.symbols import Abbreviation, IsInteger, Root, written_out


class Node:
    """An operation on other nodes. A `number` holds a fraction as its `value`, and a `symbol` or `root` a name.

    The conditions `>`, `>=`, `=` and `!=` compare their one argument with zero. Equal nodes are one object, so a
    formula that repeats its parts costs no more than its distinct parts do.
    """

    op: str
    args: tuple["Node", ...]
    value: Any
    symbols: frozenset[str]
    operations: frozenset[str]
    _made: ClassVar[WeakValueDictionary[Any, "Node"]] = WeakValueDictionary()

    def __new__(cls, op: str, args: tuple["Node", ...] = (), value: Any = None) -> "Node":
        # A fraction is known by its two integers: hashing an fmpq imports a module, which fails as Python exits.
        key = (op, args, (value.p, value.q) if op == "number" else value)
        if (self := cls._made.get(key)) is None:
            self = cls._made[key] = super().__new__(cls)
            self.op, self.args, self.value = op, args, value
            inner = frozenset().union(*(arg.symbols for arg in args))
            self.symbols = frozenset([value]) if op == "symbol" else inner - {value} if op == "root" else inner
            self.operations = frozenset([op]).union(*(arg.operations for arg in args))
        return self

    def walk(self) -> Iterator["Node"]:
        """Every distinct node, parents first."""
        found, seen = [self], {self}
        for node in found:
            yield node
            found += [arg for arg in dict.fromkeys(node.args) if arg not in seen]
            seen.update(node.args)

    def at(self, values: Mapping[str, "Node"]) -> "Node":
        """The formula with others in place of its symbols."""

        @cache
        def replaced(node: Node) -> Node:
            if node.symbols.isdisjoint(values):
                return node
            if node.op == "root":  # whose unknown is no symbol of the formula
                gap = node.args[0].at({name: value for name, value in values.items() if name != node.value})
                return Node("root", (gap, *map(replaced, node.args[1:])), node.value)
            return values[node.value] if node.op == "symbol" else Node(node.op, tuple(map(replaced, node.args)))

        return replaced(self)

    def __add__(self, other: Any) -> "Node":
        return Node("+", (self, number(other)))

    def __mul__(self, other: Any) -> "Node":
        return Node("*", (self, number(other)))

    def __pow__(self, other: Any) -> "Node":
        return Node("^", (self, number(other)))

    def __neg__(self) -> "Node":
        return number(-self.value) if self.op == "number" else self * -1

    def __sub__(self, other: Any) -> "Node":
        return self + -number(other)

    def __truediv__(self, other: Any) -> "Node":
        return self * number(other) ** -1


def number(value: Any) -> Node:
    return value if isinstance(value, Node) else Node("number", value=fmpq(value))


def symbol(name: str) -> Node:
    return Node("symbol", value=name)


def call(op: str, *args: Node) -> Node:
    return Node(op, args)


PI, TRUE, FALSE = Node("pi"), Node("and"), Node("or")

_PLAIN = {
    sp.Add: "+", sp.Mul: "*", sp.Pow: "^", sp.exp: "exp", sp.Abs: "abs", sp.sign: "sign", sp.floor: "floor",
    sp.sin: "sin", sp.cos: "cos", sp.asin: "asin", sp.atan: "atan", sp.erfc: "erfc", sp.erfinv: "erfinv",
    sp.gamma: "gamma", sp.binomial: "binomial", sp.And: "and", sp.Or: "or", IsInteger: "integer",
}  # fmt: skip
_DERIVED: dict[type, Any] = {
    sp.log: lambda x, base=None: call("log", x) if base is None else call("log", x) / call("log", base),
    sp.Max: lambda *xs: reduce(lambda x, y: call("max", x, y), xs),
    sp.Min: lambda *xs: -reduce(lambda x, y: call("max", x, y), (-x for x in xs)),
    sp.ceiling: lambda x: -call("floor", -x),
    sp.tan: lambda x: call("sin", x) / call("cos", x),
    sp.cot: lambda x: call("cos", x) / call("sin", x),
    sp.acos: lambda x: PI / 2 - call("asin", x),
    sp.sinh: lambda x: (call("exp", x) - call("exp", -x)) / 2,
    sp.cosh: lambda x: (call("exp", x) + call("exp", -x)) / 2,
    sp.tanh: lambda x: number(-2) / (call("exp", x * 2) + 1) + 1,
    sp.erf: lambda x: -call("erfc", x) + 1,
    sp.erfcinv: lambda x: call("erfinv", -x + 1),
    sp.loggamma: lambda x: call("log", call("gamma", x)),
    sp.factorial: lambda x: call("gamma", x + 1),
}


@lru_cache(maxsize=4096)
def tree(formula: sp.Basic) -> Node:
    """A formula or a condition, with every definition written out."""
    if getattr(formula, "definition", None) is not None:
        return tree(formula.definition)
    if isinstance(formula, sp.Symbol):
        return symbol(formula.name)
    if isinstance(formula, sp.Rational):
        return number(fmpq(int(formula.p), int(formula.q)))
    if isinstance(formula, sp.Float):
        mantissa, exponent = formula.num.man_exp
        return call("rounded", number(int(mantissa) * (1 if formula > 0 else -1)) * number(2) ** int(exponent))
    if isinstance(formula, Abbreviation):
        x = sp.Dummy("x", real=True)
        return tree(formula.formula(x)).at({"x": tree(formula.args[0])})
    if isinstance(formula, sp.Derivative | sp.Subs):
        return tree(derivative) if (derivative := written_out(formula).doit()) != formula else _refuse(formula)
    if isinstance(formula, Root):
        lhs, rhs, unknown, low, high = map(tree, formula.args)
        return Node("root", (lhs - rhs, low, high), unknown.value)
    if isinstance(formula, sp.Rel):
        lhs, rhs = formula.args if formula.rel_op[0] != "<" else formula.args[::-1]
        return call(formula.rel_op.replace("<", ">").replace("==", "="), difference(lhs, rhs))
    if constant := {sp.pi: PI, sp.E: call("exp", number(1)), sp.true: TRUE, sp.false: FALSE}.get(formula):
        return constant
    if formula.func in _PLAIN:
        return call(_PLAIN[formula.func], *map(tree, formula.args))
    return _DERIVED[formula.func](*map(tree, formula.args)) if formula.func in _DERIVED else _refuse(formula)


def difference(lhs: sp.Expr, rhs: sp.Expr) -> Node:
    """A formula with the sign of lhs − rhs, where either may be infinite."""
    left, right = infinity(lhs), infinity(rhs)
    if not left and not right:
        return tree(lhs) - tree(rhs)
    finite = [tree(side) for side in (lhs, rhs) if not infinity(side)]
    return call("+", number(left - right), *(side * 0 for side in finite))


def infinity(side: sp.Expr) -> int:
    """1 for ∞, −1 for −∞, and else 0."""
    return {sp.oo: 1, -sp.oo: -1}.get(side, 0)


def _refuse(formula: sp.Basic) -> Node:
    raise Stuck(f"the prover cannot work with {type(formula).__name__.lower()}")
