"""The syntax of formulas. Text becomes a tree of whitelisted nodes; nothing in it is ever run."""

import ast
import keyword
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from gaugecheck.errors import InputError, unknown

MAX_LENGTH = 2000
MAX_DEPTH = 100
MAX_EXPONENT = 308

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^", ast.USub: "neg",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=", ast.NotEq: "!=",
    ast.And: "and", ast.Or: "or",
}  # fmt: skip
_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">=", "≠": "!=", "≲": "<~", "≳": ">~", "≍": "~"}
    | {"→": "->", "∞": "oo", "²": "^2", "³": "^3"}
)
_RESERVED = re.compile(rf"\b({'|'.join(set(keyword.kwlist) - {'and', 'or'})})\b")
_ESCAPE = "__reserved"
PATHS = re.compile(r"""('[^']*'|"[^"]*"|(?<==)[^=,'"]*?\.[A-Za-z]{3,}(?:\.gz)?(?::[^=,()]*)?\s*(?=[,)]))""")
"""A quoted string, or a file's path after an equals sign, which needs no quotes."""


@dataclass(frozen=True)
class Algebra:
    """What the parts of a formula mean. `operations` holds functions by name and operators by their sign."""

    number: Callable[[Fraction], Any]
    name: Callable[[str], Any]
    operations: Mapping[str, Callable[..., Any]]


def plain(text: str) -> str:
    """Text with the signs of a typeset page replaced by those of a keyboard, on one line."""
    return " ".join(text.translate(_TYPOGRAPHY).split())


def interpret(text: str, algebra: Algebra) -> Any:
    """The value of a formula. Decimals are exact, and `lambda` is a name like any other."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the formula has {len(text)} characters; the limit is {MAX_LENGTH}")
    source = re.sub(r"(?<![<>=!])=(?!=)", "==", plain(text).replace("^", "**"))
    source = _RESERVED.sub(rf"\1{_ESCAPE}", source)
    try:
        tree = None if "#" in source else ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if tree is None:
        raise InputError(f"cannot read the formula {text!r}; check its brackets, and write products with *")

    def apply(operation: str | ast.AST, operands: list[Any]) -> Any:
        name = operation if isinstance(operation, str) else _OPERATORS.get(type(operation), "")
        if name not in algebra.operations:
            if isinstance(operation, str):
                raise unknown("function", name, filter(str.isidentifier, algebra.operations))
            raise InputError(f"{text!r} uses an operator that has no meaning here")
        try:
            return algebra.operations[name](*operands)
        except TypeError:
            raise InputError(f"{name!r} has the wrong number or kind of arguments in {text!r}") from None

    def walk(node: ast.expr, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise InputError(f"the formula is nested more than {MAX_DEPTH} deep")

        def each(*nodes: ast.expr) -> list[Any]:
            return [walk(child, depth + 1) for child in nodes]

        match node:
            case ast.Constant(value=int() | float()):
                return algebra.number(_exact(ast.get_source_segment(source, node) or ""))
            case ast.Name(id=name):
                return algebra.name(name.removesuffix(_ESCAPE))
            case ast.Attribute(value=ast.Name(id=name), attr=attribute):
                return algebra.name(f"{name}.{attribute}".replace(_ESCAPE, ""))
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return each(operand)[0]
            case ast.UnaryOp(op=operator, operand=operand):
                return apply(operator, each(operand))
            case ast.BinOp(left=left, op=operator, right=right):
                return apply(operator, each(left, right))
            case ast.BoolOp(op=operator, values=values):
                return apply(operator, each(*values))
            case ast.Compare(left=left, ops=operators, comparators=rest):
                sides = each(left, *rest)
                links = [apply(operator, sides[i : i + 2]) for i, operator in enumerate(operators)]
                return links[0] if len(links) == 1 else apply("and", links)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return apply(name.removesuffix(_ESCAPE), each(*arguments))
            case ast.Tuple():
                raise InputError(f"{text!r} has a stray comma; write decimals with a point")
        raise InputError(f"{text!r} is not a formula: use numbers, names, + - * / ^ and functions")

    return walk(tree, 0)


def _exact(literal: str) -> Fraction:
    try:
        number = Decimal(literal)
    except ArithmeticError:
        raise InputError(f"{literal} is not a decimal number") from None
    if abs(number.adjusted()) > MAX_EXPONENT:
        raise InputError(f"{literal} is beyond the range of double precision")
    return Fraction(number)


def call(text: str) -> tuple[str, dict[str, str]]:
    """Split `group(size=4)` into its name and the text of each named argument."""
    match = re.fullmatch(r"\s*(\w+)\s*(?:\((.*)\))?\s*", text, re.DOTALL)
    if not match:
        raise InputError(f"cannot read {text!r}; write a name, or name(key=value)")
    before, *pieces = re.split(r"(?:^|,)\s*(\w+)\s*=", match[2] or "")
    if before.strip():
        raise InputError(f"name the argument in {text!r}, as in {match[1]}(key=value)")
    return match[1].lower(), {key: unquoted(value) for key, value in zip(pieces[::2], pieces[1::2], strict=True)}


def unquoted(text: str) -> str:
    return text.strip().strip("'\"")


def is_call(text: str) -> bool:
    """Whether the text is one name with at most named arguments, as `call` takes it."""
    outside, count = PATHS.sub("", text), 1
    while count:
        outside, count = re.subn(r"\([^()]*\)", "", outside)
    return outside.strip().isidentifier() and bool(re.match(r"[\s\w]*($|\(\s*(\w+\s*=|\)))", text))


class Call(NamedTuple):
    """A name with its arguments. A sum is "+" of its terms, and a multiple is "*" of a factor's text and a term."""

    name: str
    operands: tuple[Any, ...]  # each a Call, or the text of a quoted string
    options: dict[str, str]  # the text of each named argument


def nested_calls(text: str, names: frozenset[str]) -> Call | str:
    """Read `l1 + 0.5*analysis(l1, 'D.npy')`. A factor is told from a term by holding none of the `names`."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the formula has {len(text)} characters; the limit is {MAX_LENGTH}")
    pieces = PATHS.split(text)
    paths = map(unquoted, pieces[1::2])
    pieces[::2], pieces[1::2] = [f" {plain(piece)} ".replace("^", "**") for piece in pieces[::2]], map(repr, paths)
    source = "".join(pieces).strip()
    try:
        tree = None if "#" in "".join(pieces[::2]) else ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if tree is None:
        raise InputError(f"cannot read {text!r}; check its brackets, write products with *, and quote files")

    def written(node: ast.expr) -> str:
        quoted = isinstance(node, ast.Constant) and isinstance(node.value, str)
        return str(ast.literal_eval(node)) if quoted else ast.get_source_segment(source, node) or ""

    def is_term(node: ast.expr) -> bool:
        parts = (getattr(part, "id", getattr(part, "value", None)) for part in ast.walk(node))
        return any(isinstance(part, str) and (part.lower() in names or "." in part) for part in parts)

    def walk(node: ast.expr, depth: int = 0) -> Call | str:
        if depth > MAX_DEPTH:
            raise InputError(f"the formula is nested more than {MAX_DEPTH} deep")
        match node:
            case ast.Constant(value=str()):
                return written(node)
            case ast.Name(id=name):
                return Call(name.lower(), (), {})
            case ast.Call(func=ast.Name(id=name), args=operands, keywords=keywords):
                options = {str(keyword.arg): written(keyword.value) for keyword in keywords}
                if operands and isinstance(getattr(operands[0], "value", None), int | float):
                    raise InputError(f"name the argument in {text!r}, as in {name}(key=value)")
                return Call(name.lower(), tuple(walk(operand, depth + 1) for operand in operands), options)
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return Call("+", (walk(left, depth + 1), walk(right, depth + 1)), {})
            case ast.BinOp(left=left, op=ast.Mult(), right=right) if not (is_term(left) and is_term(right)):
                factor, term = (right, left) if is_term(left) else (left, right)
                return Call("*", (written(factor), walk(term, depth + 1)), {})
            case ast.BinOp(left=left, op=ast.Div(), right=right) if not is_term(right):
                return Call("*", (f"1/({written(right)})", walk(left, depth + 1)), {})
        raise InputError(f"{written(node)!r} is not a gauge; gauges can only be added, and multiplied by numbers")

    return walk(tree)
