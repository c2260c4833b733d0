"""The path of one draw, a window at a time: choose columns, propose segments, verify them, keep what holds."""

from math import inf, sqrt

import numpy as np

from numerics.engines.path.answers import PathFits
from numerics.engines.path.columns import Columns
from numerics.engines.path.optimality import assess, examine, polish
from numerics.engines.path.pivots import propose
from numerics.engines.path.segment import POLISHED, Lasso, Segment
from numerics.engines.path.tableau import Tableau
from numerics.engines.path.working_set import prepare
from numerics.gauges.base import norm

CHECKPOINTS = 3  # segments verified in a window besides those asked for, so that a late miss loses little
STALE = 1e-12  # drift at which the tableau is rebuilt
HOPELESS = 1e-8  # drift at which polishing starts from zero
COLLAPSE = 1e-5  # a fall in ‖h‖ within one window that makes it so


def trace(lasso: Lasso, columns: Columns, tableau: Tableau, answers: PathFits, most_active: float) -> None:
    """Follow λ down from ∞ until every request is answered, or until no further segment can be verified."""
    answers.last = current = _origin(lasso)
    if current.found.high < 0 or not answers.read(current, lasso, columns) or not answers.pending:
        return
    failures = stalls = 0
    drift = 0.0
    while failures < 3 and stalls < columns.N + 16 and (active := int(np.count_nonzero(current.signs))) <= most_active:
        stale = failures == 2 or (drift > STALE and tableau.age > active // 2)
        if not (kinks := prepare(current, lasso, tableau, answers, failures, stale)):
            return
        # After two failures every segment is verified, so that only rounding can fail again.
        kinks = (kinks, kinks // 4, CHECKPOINTS)[failures]
        segments = propose(current, lasso, tableau, answers, kinks, kinks // CHECKPOINTS)
        reached, drift = _verify(current, segments, lasso, columns, tableau, answers)
        if not answers.pending:
            return
        if reached is None:
            failures += 1
        else:
            failures, stalls = 0, stalls + 1 if reached.found.low >= current.found.low else 0
            answers.last = current = reached
            tableau.commit(current.pivots)


def _origin(lasso: Lasso) -> Segment:
    """The first segment, where u + h = 0."""
    state = np.zeros((6, len(lasso.u)))
    state[1], state[4] = -lasso.u, lasso.start
    origin = Segment(state[0], state[1:3], state[3], inf, 0, change=0.0)
    origin.c = state[4:]
    assess(origin, lasso.response, lasso)
    return origin


def _verify(
    start: Segment, segments: list[Segment], lasso: Lasso, columns: Columns, tableau: Tableau, answers: PathFits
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
    examine([segment for segment in rough if segment.change <= POLISHED], lasso, columns, direct=True)
    reached = None
    for segment in segments:
        if segment.found.rough or segment.found.high < 0:
            continue
        if not answers.read(segment, lasso, columns):
            # Rounding can open a gap at an ill-conditioned kink, which the tolerance of the segment above may cover.
            answers.read(reached or start, lasso, columns, stretch=True)
            if not answers.read(segment, lasso, columns):
                continue
        reached = segment
    return reached, drift
