"""Every parameter of one draw at once, by approximate message passing.

Products with a matrix that is never formed grow dearer with their number, so this iteration uses what is known of a
Gaussian matrix to need the fewest, and asks for them in blocks. In units of η, with k = b − Gh and p the last bracket,

    v = h + a·(k + β·p),    h′ = prox(u + v, t) − u,    β = (divergence of the prox)/m.

The step length a is mostly 1, and the error shrinks by about √β a step. Nothing rests on that: v − h′ lies in
t·∂f(u + h′), so h′ solves QP at λ = (1 − β)·t/a exactly once b is changed by e = k′ − (1 − β)(v − h′)/a, and a point is
accepted only if e is small.
"""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np

from numerics.engines.solver import together
from numerics.gauges import FullGauge
from numerics.gauges.base import FINEST, Shrinkage, norm
from numerics.gauges.roots import RootFinder
from numerics.problem import Array
from numerics.requests import ScaledProgram

TOLERANCE = 2e-5
"""On ‖e‖/‖h‖, once divided by (1 − √β)², which is the least eigenvalue of G on the face of the minimiser."""

LARGEST_BETA = 0.85
_SHORTEST = 1e-5  # of ‖h‖; the search for a threshold resolves no shorter x

GIVEN, LEVEL, ROOM = range(3)
Prox: TypeAlias = Callable[[int, float, float], tuple[Array, float, float]]
"""The step at one v: from a rule, its goal and a guess at t, to h′, t and the β that they imply.

The three rules set t, f(u + h′) − f(u) and ‖v − h′‖² to the goal.
"""


@dataclass(frozen=True)
class GramProblem:
    """One draw, on the columns in use. For G = I, m is infinite."""

    product: Callable[[Array], Array]
    b: Array
    zz: float
    m: float
    gauge: FullGauge
    u: Array  # if `block` is positive, only up to its last block that is not zero
    block: int  # f is the plain sum of the lengths of blocks of this size; 0 if it is not


@dataclass(frozen=True)
class Minimiser:
    h: Array
    x: Array  # u + h, with the exact zeros and ties that the prox gave it
    multiplier: float  # the λ at which h solves QP
    prediction: float  # ‖Ah‖²
    overlap: float  # bᵀh


def solve(problem: GramProblem, targets: list[ScaledProgram]) -> list[Minimiser | None]:
    """The minimiser for each target, or None where it is out of reach."""
    iterations = [_iterate(problem, target) for target in targets]
    return together(iterations, lambda moves: zip([*moves], problem.product(np.array([*moves.values()])), strict=True))


def _iterate(problem: GramProblem, target: ScaledProgram) -> Generator[Array, Array, Minimiser | None]:
    """Yields each move, and is sent its product with G."""
    b, program, parameter = problem.b, target.program, target.parameter
    prox_at = _blockwise(problem) if problem.block else _general(problem)
    rounding = 0.0 if problem.block else problem.gauge.rounding(problem.u)
    h, k, push, v = np.zeros_like(b), b, b, b
    constrained, floor = program.limits_gauge or program.limits_residual, 1e-8 * norm(b)
    a, last_a, t, beta, count, distance = 1.0, 1.0, 0.0, 0.0, 0, math.inf
    weight, total, shortest = 0.0, h, math.inf
    while count < 30 + 40 / (1 - math.sqrt(beta)):
        push = k + beta * push if beta else k
        last_t, last, v = t, v, h + (push if a == 1 else a * push)
        prox, overlap = prox_at(v), float(h @ b)
        gain = -overlap - float(h @ k)  # ‖r‖² − ‖z‖², kept apart from ‖z‖², which can be far larger
        if program.limits_gauge:
            new, t, measured = prox(LEVEL, parameter, t)
        elif program.limits_residual:
            spare = (parameter * parameter - problem.zz) - gain
            new, t, measured = prox(ROOM, a * (a * float(push @ push) + spare / (1 - beta)), t)
        elif program.pivotal:
            # p = Aᵀ(weight·z − A·total). The length of that vector tends to ‖r‖/(1 − β), but does not jump when β does.
            weight, total = 1 + beta * weight, h + beta * total
            length = math.sqrt(max(weight * (weight * problem.zz - float(total @ b)) - float(total @ push), 0.0))
            new, t, measured = prox(GIVEN, a * parameter * length, t)
        else:
            new, t, measured = _calibrated(prox, a * parameter, beta, 1 / problem.m)
        settled = measured == beta if program.is_multiplier else _near(measured, beta, 1 / problem.m)

        move = new - h
        last_distance, distance = distance, norm(move)
        allowed = TOLERANCE * (1 - math.sqrt(beta)) ** 2 * max(min(norm(h), shortest), floor)
        # The move shows how far the threshold is from meeting the program's own condition.
        still = distance <= a * allowed
        if program.pivotal:
            # This threshold follows the residual, which can creep, so the whole geometric series of moves counts.
            residual = math.sqrt(max(problem.zz + gain, 0.0))
            ahead = distance / max(1 - distance / (last_distance or 1.0), 1e-3)
            still = ahead <= a * min(allowed, TOLERANCE * residual) and residual**2 > 1e-8 * problem.zz
            still = still and abs((1 - beta) * length - residual) <= TOLERANCE * (1 - math.sqrt(beta)) ** 2 * residual
        if count and settled and still and norm(k - (1 - beta) / last_a * (last - h)) <= allowed:
            pinned = t > 0 or problem.m > len(b)
            found = Minimiser(h, _point(problem, h, last, last_t), t * (1 - beta) / a, gain + 2 * overlap, overlap)
            if not (pinned and rounding <= allowed):
                return None
            # Errors are measured against x too, which is short near the largest useful λ and in a small ball.
            pull = norm((last - h)[found.x != 0])
            extent = last_t * problem.gauge.value(found.x) / pull if last_t and pull else norm(found.x)
            extent = max(extent, floor, _SHORTEST * norm(h))
            if 2 * extent >= min(norm(h), shortest):
                return found
            shortest = extent
        if not distance < math.inf or not measured < (1.0 if count < 10 else LARGEST_BETA):
            return None
        if not settled or count < 4:
            beta = min(measured, LARGEST_BETA)
        change = yield move
        h, k, count, last_a = new, k - change, count + 1, a
        # The active columns are those that correlate with z, which gives G one large eigenvalue there. A constraint
        # holds that direction still, but a penalty does not, and then the step must be shortened.
        if distance > allowed and (count > 6 or not constrained):
            a = max(min(a, 1.3 * (1 + math.sqrt(beta)) * distance**2 / float(move @ change)), 0.7 * a)
    return None


def _point(problem: GramProblem, h: Array, v: Array, t: float) -> Array:
    """u + h, where h is the step from v at the threshold t."""
    if not problem.block:
        return problem.gauge.prox(problem.u + v, t)
    x = h.copy()
    x[: len(problem.u)] += problem.u
    return x


def _near(measured: float, beta: float, grain: float) -> bool:
    """Following every small change of the support would keep the iteration from settling."""
    return abs(measured - beta) <= 0.08 * beta * (1 - beta) + 2 * grain


def _calibrated(prox: Prox, lam: float, beta: float, grain: float) -> tuple[Array, float, float]:
    """The step at t = λ/(1 − β) and that β, moved by bisection if the step disagrees with it.

    Merely adopting the measured β would oscillate, since the support shrinks steeply as t rises.
    """
    low, high = 0.0, 1.0
    for _ in range(12):
        h, t, measured = prox(GIVEN, lam / (1 - beta), 0.0)
        used = beta
        if _near(measured, beta, grain):
            break
        low, high = (beta, min(high, measured)) if measured > beta else (max(low, measured), beta)
        beta = measured if high < 0.01 and used == 0 else (low + high) / 2
    return h, t, used if used < LARGEST_BETA else 1.0


def _blockwise(problem: GramProblem) -> Callable[[Array], Prox]:
    from numerics.engines.thresholding import step  # on demand, since numba is slow to load

    nonnegative, scratch = problem.gauge.nonnegative, np.empty(len(problem.b) // problem.block)

    def prox(v: Array, rule: int, goal: float, t: float) -> tuple[Array, float, float]:
        h = np.empty_like(v)
        t, freedom = step(v, problem.u, problem.block, nonnegative, rule == LEVEL, rule == ROOM, goal, t, scratch, h)
        return h, t, freedom / problem.m

    return lambda v: partial(prox, v)


def _general(problem: GramProblem) -> Callable[[Array], Prox]:
    origin, root = problem.gauge.origin(problem.u), RootFinder(float(np.abs(problem.b).max()))
    N, precision = len(problem.b), 1e-9 + min(problem.gauge.rounding(problem.u) / norm(problem.b), 1e-6)

    def prox(path: Shrinkage, rule: int, goal: float, t: float) -> tuple[Array, float, float]:
        def mismatch(t: float) -> float:
            gap = goal - path.excess(t) if rule == LEVEL else path.moved(t) - goal
            return 0.0 if gap < 0 and path.value(t) == 0 else gap

        t = goal if rule == GIVEN else root.find(mismatch, precision)
        if rule != GIVEN and t > 0 and precision * math.sqrt(path.moved(t)) > TOLERANCE / 10 * path.extent(t):
            t = root.find(mismatch, FINEST)
        if not math.isfinite(t):
            return np.full(N, np.nan), t, math.nan
        freedom = N * float(path.curvature(t, _probe(N))[0, 0]) if problem.m < math.inf else 0.0
        return path.step(t), t, freedom / problem.m

    return lambda v: partial(prox, problem.gauge.shrinkage(v, origin))


@lru_cache(maxsize=1)
def _probe(N: int) -> Array:
    """For a row q of random signs over √N, N·qJqᵀ estimates the trace of J."""
    return np.random.default_rng(0).choice([-1.0, 1.0], (1, N)) / math.sqrt(N)
