"""The unit of work: some consecutive draws of one cell of an experiment."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import SeedSequence

from checks.execution.fingerprint import UserFiles, measuring
from checks.execution.store import Arrays
from checks.experiment.bracket import Bracket, join
from checks.experiment.definition import Experiment, Measure, Measured
from checks.grid import Point
from gaugecheck.errors import InputError

if TYPE_CHECKING:
    from numerics.model import Sample

OMISSION = "draw.omission"
_HIGH = " high"  # marks the upper end of a bracket in a stored batch


@dataclass(frozen=True, eq=False)
class Batch:
    key: str
    """Stands for everything that the draws depend on."""
    measure: Measure
    calls: list[tuple[Point, int]]
    """Each call's settings, and the number of points that it measures."""
    seed: int
    stream: tuple[int, ...]
    draws: range
    files: UserFiles | None
    """None if the draws are not to be stored."""
    series: str | None

    @property
    def storable(self) -> bool:
        return self.files is not None and self.files.unchanged

    def sample(self, draw: int) -> "Sample":
        """A draw's randomness depends on the seed, the experiment, the cell and its own number, and on nothing else."""
        from numerics.model import Sample

        return Sample(*(SeedSequence(self.seed, spawn_key=(*self.stream, index)) for index in (draw + 1, 0)))

    def _side_by_side(self, ends: list[Any]) -> Any:
        """A column for each point, from a value for each call; or one column, if a single call gave just that."""
        blocks = [np.atleast_2d(end) for end in ends]
        if len(blocks) == 1 and blocks[0].shape[1] == 1:
            return blocks[0]
        widths = [width for _, width in self.calls]
        return np.hstack([np.broadcast_to(b, (len(b), width)) for b, width in zip(blocks, widths, strict=True)])

    def measured(self, draw: int) -> tuple[dict[str, Bracket], "Sample"]:
        """The values, and the last call's problems.

        Each call starts the draw's streams anew, which pairs the calls and holds no matrix longer than needed.
        """
        results: list[Measured] = []
        for at, _ in self.calls:
            values = self.measure(at, sample := self.sample(draw))
            results.append({**values, OMISSION: sum((made.omission for made in sample.draws), 0.0)})
        columns = {
            name: join([_bracket(result[name]) for result in results], self._side_by_side)
            for name in common_names(results)
        }
        draws = max(len(column.low) for column in columns.values())
        return columns | {OMISSION: columns[OMISSION].map(lambda bounds: np.full((draws, 1), bounds.max()))}, sample

    def recall(self, number: int) -> tuple[dict[str, Bracket], "Sample"]:
        """As `measured`, for a draw as a table numbers it. That differs where one call gives many draws at once."""
        columns, sample = self.measured(number)
        at_once = len(columns[OMISSION].low)
        return (columns, sample) if at_once == 1 else self.measured(number // at_once)

    def __call__(self) -> Arrays:
        draws = [self.measured(draw)[0] for draw in self.draws]
        columns = {name: join([draw[name] for draw in draws], np.vstack) for name in common_names(draws)}
        highs = {name + _HIGH: column.high for name, column in columns.items() if not column.is_exact}
        return {name: column.low for name, column in columns.items()} | highs


def common_names(results: Sequence[Iterable[str]]) -> list[str]:
    """The names of some measured values, which must be the same for each."""
    for other in results[1:]:
        if odd := set(results[0]).symmetric_difference(other):
            raise InputError(
                f"an experiment returns {min(odd)} on some draws or points only; return NaN where it fails"
            )
    return list(results[0])


def _bracket(value: Any) -> Bracket:
    """A measured value as a bracket whose ends have one shape."""
    if not isinstance(value, Bracket):
        return Bracket.exactly(value)
    return Bracket(*np.broadcast_arrays(np.asarray(value.low, dtype=float), np.asarray(value.high, dtype=float)))


def columns_of(batches: list[Arrays]) -> dict[str, Bracket]:
    """The draws of consecutive batches, one under the other."""

    def column(name: str) -> Bracket:
        return join([Bracket(low := arrays[name], arrays.get(name + _HIGH, low)) for arrays in batches], np.vstack)

    names = common_names([[name for name in arrays if not name.endswith(_HIGH)] for arrays in batches])
    return {name: column(name) for name in names}


def batches(experiment: Experiment, cell: int, looks: int, seed: int) -> Iterator[Batch]:
    """The batches up to a look. Their bounds are fixed, so any claim finds those that another has stored."""
    grid, rows = experiment.grid, experiment.cells[cell]
    calls = [(experiment.at(call), len(call)) for call in rows]
    apart = [axis for axis in grid.axes if axis not in (*experiment.paired, *experiment.vector)]
    place = repr((experiment.name, [(axis, grid.point(rows[0][0])[axis]) for axis in sorted(apart)]))
    stream = tuple(np.frombuffer(sha256(place.encode()).digest()[:16], dtype="<u4").tolist())
    settings = [experiment.plans[row] if experiment.plans else grid.point(row) for call in rows for row in call]
    code = measuring(experiment.measure.__module__), experiment.files.digest, experiment.origin
    identity = repr((code, seed, place, settings))
    files = experiment.files if experiment.storable else None
    series = experiment.files.series(identity)
    for start, stop in pairwise([0, *experiment.looks()[:looks]]):
        size = min(experiment.batch, (stop - start + 1) // 2)
        for first in range(start, stop, size):
            draws = range(first, min(first + size, stop))
            key = sha256(f"{identity}{draws}".encode()).hexdigest()
            yield Batch(key, experiment.measure, calls, seed, stream, draws, files, series)


def batch_at(experiment: Experiment, row: int, seed: int) -> Batch:
    """A batch that draws the problems of one point, and as few others as the measure allows."""
    cell, rows = next((i, rows) for i, calls in enumerate(experiment.cells) for rows in calls if row in rows)
    if experiment.plans:  # each is solved for itself, whereas a built-in measure takes its vector whole
        rows = np.array([row])
    return replace(next(batches(experiment, cell, 1, seed)), calls=[(experiment.at(rows), len(rows))], files=None)
