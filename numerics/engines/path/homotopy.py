"""The path of one draw, a window at a time: choose columns, propose segments, verify them, keep what holds."""

from math import inf, sqrt

import numpy as np

from numerics.engines.path.answers import Answers
from numerics.engines.path.columns import Columns
from numerics.engines.path.jit import flag, integer, kernel, matrix, real, vector
from numerics.engines.path.optimality import assess, examine, polish
from numerics.engines.path.pivots import propose
from numerics.engines.path.segment import Lasso, Segment
from numerics.engines.path.tableau import Tableau
from numerics.gauges.base import norm
from numerics.problem import Array, Indices

FEWEST_KINKS, MOST_KINKS = 48, 256  # in a window
CANDIDATES = 1.5  # inactive columns in the working set, for each kink
CHECKPOINTS = 3  # segments verified in a window besides those asked for, so that a late miss loses little
SPARE = 1.25  # the factor by which they may outnumber that before any is evicted
ORTHOGONAL = 0.8  # squared distance from the span of the active columns
ILL_CONDITIONED = 1e5  # inflation above which the tableau is rebuilt for every window
STALE = 1e-12  # drift at which the tableau is rebuilt
HOPELESS = 1e-8  # drift at which polishing starts from zero
COLLAPSE = 1e-5  # a fall in ‖h‖ within one window that makes it so


def trace(lasso: Lasso, columns: Columns, tableau: Tableau, answers: Answers) -> None:
    """Follow λ down from ∞ until every request is answered, or until no further segment can be verified."""
    current = _origin(lasso)
    if current.found.high < 0 or not answers.read(current, lasso) or not answers.pending:
        return
    failures = stalls = 0
    drift = 0.0
    while failures < 3 and stalls < columns.N + 16:
        columns.choose_route()
        active = current.signs.nonzero()[0]
        kinks = _window(len(active), columns, tableau, failures)
        due = answers.due(current) if current.found.floor > 0 and not failures else columns.N
        wanted, inactive = max(min(int(CANDIDATES * kinks), due + due // 8 + 16), 16), columns.N - len(active)
        room = _room(current, lasso, min(kinks, due + 1)) if wanted < inactive else np.abs(current.signs)
        nearest = _smallest(room, min(wanted, inactive))
        stale = failures == 2 or (drift > STALE and tableau.age > len(active) // 2)
        mostly_new = not len(active) or wanted > 2 * len(tableau.members)
        if stale or mostly_new or current.inflation.max() > ILL_CONDITIONED:
            if not tableau.rebuild(active, nearest):
                return
        else:
            _admit(nearest, room, current, tableau)
        segments = propose(current, lasso, tableau, answers, kinks, kinks // CHECKPOINTS)
        reached, drift = _verify(current, segments, lasso, columns, tableau, answers)
        if not answers.pending:
            return
        if reached is None:
            failures += 1
        else:
            failures, stalls = 0, stalls + 1 if reached.found.low >= current.found.low else 0
            current = reached
            tableau.commit(current.pivots)


def _origin(lasso: Lasso) -> Segment:
    """The first segment, where u + h = 0."""
    state = np.zeros((6, len(lasso.u)))
    state[1], state[4] = -lasso.u, lasso.start
    origin = Segment(state[0], state[1:3], state[3], inf, 0, polished=True)
    origin.c = state[4:]
    assess(origin, lasso.response, lasso)
    return origin


def _window(active: int, columns: Columns, tableau: Tableau, failures: int) -> int:
    """How many kinks to follow. After two failures every segment is verified, so that only rounding can fail again."""
    # A window costs a pass over the active rows of AᵀA, or over all of A. The dearer that is, the longer it runs.
    # With few columns, nearly orthogonal to the active ones, the path is foreseeable once the spikes have entered.
    distances = tableau.buffer.diagonal()[: len(tableau.members)]
    tall = active and columns.m > 2 * columns.N and np.abs(distances).min() > ORTHOGONAL
    by_pass = 0 if columns.gram is not None else min(columns.N if tall else columns.N // 40, columns.m // 8)
    kinks = min(max(FEWEST_KINKS, active // 6, by_pass), MOST_KINKS)
    return (kinks, kinks // 4, CHECKPOINTS)[failures]


def _room(current: Segment, lasso: Lasso, kinks: int) -> Array:
    """How far each inactive column would be from its bound after `kinks` kinks, if the path ran straight."""
    ahead = min(np.partition(current.events, -kinks)[-kinks], current.found.low)
    return _room_at(ahead, current.c, current.signs, current.events.argmax(), lasso.w, lasso.nonnegative)


@kernel(real, matrix, vector, integer, vector, flag)
def _room_at(lam: float, c: Array, signs: Array, first: int, w: Array, nonnegative: bool) -> Array:
    room = np.empty(len(w))
    for j in range(len(w)):
        correlation = c[0, j] + lam * c[1, j]
        room[j] = inf if signs[j] != 0 else lam * w[j] - (correlation if nonnegative else abs(correlation))
    if signs[first] == 0:
        room[first] = -inf  # so that a window always gets past one kink
    return room


def _smallest(values: Array, count: int) -> Indices:
    return values.argpartition(count - 1)[:count]


def _admit(nearest: Indices, room: Array, current: Segment, tableau: Tableau) -> None:
    """Bring these columns into the working set. Those that have fallen far behind make way."""
    new = nearest[tableau.slots[nearest] < 0]
    if len(new):
        room[nearest] = -inf
        idle = tableau.members[current.signs[tableau.members] == 0]
        surplus = min(max(len(idle) + len(new) - int(SPARE * len(nearest)), 0), len(new))
        tableau.admit(new, idle[np.argsort(-room[idle])[:surplus]], current.signs)


def _verify(
    start: Segment, segments: list[Segment], lasso: Lasso, columns: Columns, tableau: Tableau, answers: Answers
) -> tuple[Segment | None, float]:
    """Answer requests from the segments that pass. Return the last of those, and the largest drift seen."""
    # When the last of some huge spikes enters, their terms cancel and leave nothing worth examining.
    if segments and norm(start.h[0]) * COLLAPSE > norm(segments[-1].h[0]) + sqrt(lasso.energy):
        polish(segments[-1], lasso, columns, tableau, restart=True)
    examine(segments, lasso, columns)
    rough = [segment for segment in segments if segment.found.rough]
    drift = max((segment.found.drift for segment in rough), default=0.0)
    for segment in rough:
        polish(segment, lasso, columns, tableau, restart=not segment.found.drift < HOPELESS)
    examine([segment for segment in rough if segment.polished], lasso, columns, direct=True)
    reached = None
    for segment in segments:
        if segment.found.rough or segment.found.high < 0:
            continue
        if not answers.read(segment, lasso):
            # Rounding can open a gap at an ill-conditioned kink, which the tolerance of the segment above may cover.
            answers.read(reached or start, lasso, stretch=True)
            if not answers.read(segment, lasso):
                continue
        reached = segment
    return reached, drift
