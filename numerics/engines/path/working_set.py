"""Which columns a window works with, and how long it runs. A poor choice costs time, and never accuracy."""

from math import inf

import numpy as np

from numerics.engines.path.answers import PathFits
from numerics.engines.path.columns import Columns
from numerics.engines.path.segment import Lasso, Segment
from numerics.engines.path.tableau import Tableau
from numerics.problem import Array, Indices

FEWEST_KINKS, MOST_KINKS = 48, 256  # in a window
CANDIDATES = 1.5  # inactive columns in the working set, for each kink
MARGIN = 12  # candidates beyond those that seem due
SPARE = 1.25  # the factor by which they may outnumber that before any is evicted
PROMINENT = 0.4  # of the largest correlation; smaller ones may be mere echoes of columns that are about to enter
ORTHOGONAL = 0.8  # squared distance from the span of the active columns
WHOLE = 150  # up to this many columns, taking them all costs less than a second window
ILL_CONDITIONED = 1e5  # inflation above which the tableau is rebuilt for every window


def prepare(current: Segment, lasso: Lasso, tableau: Tableau, answers: PathFits, failures: int, stale: bool) -> int:
    """Fill the tableau for the next window. Return how many kinks to follow, or 0 if it cannot be built."""
    columns, active = tableau.columns, current.signs.nonzero()[0]
    inactive, kinks = columns.N - len(active), _length(len(active), columns, tableau)
    due = answers.due(current) if current.found.floor > 0 and not failures else columns.N
    if not len(active) and not failures:
        due = min(due, int(np.count_nonzero(current.events > PROMINENT * current.found.low)))
    wanted = min(int(CANDIDATES * kinks), due + due // 4 + MARGIN, inactive)
    columns.choose_route(wanted, len(active))
    if columns.gram is not None and columns.N <= max(WHOLE, 1.5 * (len(active) + wanted)):
        kinks, wanted = min(max(kinks, inactive), MOST_KINKS), inactive

    room = _room(current, lasso, min(kinks, due + 1)) if wanted < inactive else np.abs(current.signs)
    nearest = _smallest(room, wanted)
    afresh = stale or not len(active) or wanted > 2 * len(tableau.members)
    if afresh or current.found.inflation > ILL_CONDITIONED:
        return kinks if tableau.rebuild(active, nearest) else 0
    if len(new := nearest[tableau.slots[nearest] < 0]):
        idle = tableau.members[current.signs[tableau.members] == 0]
        surplus = min(max(len(idle) + len(new) - int(SPARE * len(nearest)), 0), len(new))
        room[nearest] = -inf  # so that none of them is evicted
        tableau.admit(new, idle[_smallest(-room[idle], surplus)], current.signs)
    return kinks


def _length(active: int, columns: Columns, tableau: Tableau) -> int:
    """A window costs a pass over the active rows of AᵀA, or over all of A. The dearer that is, the longer it runs."""
    by_pass = 0
    if columns.gram is None:
        # With few columns, nearly orthogonal to the active ones, the path is foreseeable once the spikes have entered.
        distances = tableau.buffer.diagonal()[: len(tableau.members)]
        tall = active and columns.m > 2 * columns.N and np.abs(distances).min() > ORTHOGONAL
        by_pass = min(columns.N if tall else columns.N // 40, columns.m // 8)
    return min(max(FEWEST_KINKS, active // 6, by_pass), MOST_KINKS)


def _smallest(values: Array, count: int) -> Indices:
    return values.argpartition(count - 1)[:count]


def _room(current: Segment, lasso: Lasso, kinks: int) -> Array:
    """How far each inactive column would be from its bound after `kinks` kinks, if the path ran straight."""
    events = current.events.copy()
    events.partition(-kinks)
    ahead = min(events[-kinks], current.found.low)
    correlations = current.c[0] + ahead * current.c[1]
    room = ahead * lasso.w - (correlations if lasso.nonnegative else np.abs(correlations))
    room[current.events.argmax()] = -inf  # so that a window always gets past one kink
    room[current.signs != 0] = inf
    return room
