"""Methods that replace a function by a classical bound on it."""

from collections.abc import Iterator
from functools import partial
from itertools import permutations

from flint import fmpq

from theory.exact.balls import floor, is_integer
from theory.exact.budget import Stuck
from theory.proof.expansions.series import stirling
from theory.proof.normal_form.functions import HALF, PI, derivative, exp, inverse, log, power, substituted
from theory.proof.normal_form.terms import ONE, ZERO, Indeterminate, Smooth, alone, slope_of, total, variable
from theory.proof.signs.goals import Goal, Steps, Ways, shown


def _coefficient(term: Smooth, atom: Indeterminate) -> Smooth | None:
    """A, if the term is A·atom + B."""
    return slope_of(term.collected(lambda other, _: other == atom), atom)


def _replaced(goal: Goal, bounds: list[tuple[Indeterminate, Smooth, int, Smooth]], words: str, cost: int = 1) -> Steps:
    """Each atom has a coefficient of the given sign, and a bound from the side that makes the term smaller."""
    weaker = goal.term + total(coefficient * (bound - alone(atom)) for atom, coefficient, _, bound in bounds)
    if goal.side(weaker) <= 0:
        raise Stuck("the bound gives away too much")
    for _, coefficient, side, _ in bounds:
        goal.need(coefficient * side, strict=False)
    return f"{words} leaves {shown(weaker, 'an elementary function')}", *goal.need(weaker, cost=cost)


def by_stirling(goal: Goal) -> Ways:
    """Partial sums of Stirling's series lie on alternate sides of log Γ, and their derivatives of its derivative."""
    atoms = [atom for atom in goal.term.atoms if atom.kind in ("lgamma", "psi0", "psi1") and atom.variables]
    linear = [(atom, c, goal.side(c)) for atom in atoms if (c := _coefficient(goal.term, atom)) is not None]
    if not linear or goal.depth < 1 or not all(side for _, _, side in linear):
        return
    z = variable("·", positive=True)

    def bound(atom: Indeterminate, side: int, accuracy: int) -> Smooth:
        order = ("lgamma", "psi0", "psi1").index(atom.kind)
        formula = stirling(alone(z), accuracy + (accuracy + order + (side < 0)) % 2)
        shifted = goal.known_sign(atom.argument - 1) > 0  # as Γ(z + 1) = z·Γ(z), which suits factorials
        formula += log(alone(z)) if shifted else ZERO
        for _ in range(order):
            formula = derivative(formula, z)
        return substituted(formula, {z: atom.argument - int(shifted)})

    for accuracy in (0, 1):
        bounds = [(atom, c, side, bound(atom, side, accuracy)) for atom, c, side in linear]
        yield partial(_replaced, goal, bounds, "Stirling's formula with a bound on its remainder", 0)


def by_entropy(goal: Goal) -> Ways:
    """With n = a + b and H = n·log n − a·log a − b·log b, the logarithm of n!/(a!·b!) lies from H − log(n + 1) to H.

    It is also at least a·log(n/a) if a is an integer.
    """
    atoms = [atom for atom in goal.term.atoms if atom.kind == "lgamma" and atom.variables]
    for top, left, right in permutations(atoms, 3):
        n, a, b = (atom.argument - 1 for atom in (top, left, right))
        if n != a + b or not (c := _coefficient(goal.term, top)) or not (side := goal.side(c)):
            continue
        if goal.known_sign(a) > 0 and goal.known_sign(b) > 0:
            entropy = total(part * log(part) * sign for part, sign in ((n, 1), (a, -1), (b, -1)))
            lower = [a * (log(n) - log(a))] * goal.region.is_integer(a) + [entropy - log(n + 1)] * (left < right)
            for bound in lower if side > 0 else [entropy] * (left < right):
                replacement = [(top, c, side, bound + alone(left) + alone(right))]
                yield partial(_replaced, goal, replacement, "a classical bound on the binomial coefficient", 0)


def by_quadrants(goal: Goal) -> Ways:
    """A sine or a cosine keeps its sign between two of its zeros."""
    atom = goal.term.atoms[0]
    if atom.kind not in ("sin", "cos") or (c := goal.term.parts.get(((atom, 1),))) is None or len(goal.term) > 1:
        return
    turns = atom.argument * inverse(PI, 1) + fmpq(atom.kind == "cos", 2)
    samples = goal.prover.samples(goal.region)
    if is_integer(k := floor(turns.ball(samples[len(samples) // 2]))) and (c > 0) == (k.p % 2 == 0):
        words = f"the argument of {shown(alone(atom), atom.kind)} stays between two of its zeros"
        yield lambda: (words, *max(goal.need(turns - k), goal.need(-turns + k + 1), key=len))


def _bounds(goal: Goal, atom: Indeterminate, side: int) -> Iterator[Smooth]:
    """From below for side 1, and from above for side −1."""
    u = atom.argument
    match atom.kind:
        case "log":
            yield ONE - inverse(u, 1) if side > 0 else u - 1
        case "exp" if side > 0:
            yield u + 1
        case "sin" | "cos":
            yield ONE * -side
        case "erfc" if goal.known_sign(u) > 0:
            density = exp(-u * u)
            if side < 0:
                yield density
            yield density * power(PI, -HALF) * (inverse(u, 1) if side < 0 else u * inverse(u * u + fmpq(1, 2), 1))
    if side > 0 and goal.region.bounds(alone(atom)).low >= 0:
        yield ZERO


def by_known_bounds(goal: Goal) -> Ways:
    for atom in goal.term.atoms if goal.depth > 1 else []:
        if atom.variables and atom.kind != "base" and (c := _coefficient(goal.term, atom)) and (side := goal.side(c)):
            for bound in _bounds(goal, atom, side):
                words = f"{shown(alone(atom), 'a function')} {'>=' if side > 0 else '<='} {shown(bound, 'its bound')}"
                yield partial(_replaced, goal, [(atom, c, side, bound)], words)
