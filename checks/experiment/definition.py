"""An experiment measures one draw. It never sees a statement, so claims can share it and be reworded freely."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import import_module
from pkgutil import walk_packages
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from checks.execution.fingerprint import UserFiles
from checks.execution.settings import Scale
from checks.experiment.bracket import Bracket
from checks.experiment.facts import Facts
from checks.grid import Grid, Indices, Point

if TYPE_CHECKING:
    from checks.execution.runner import Job
    from numerics.model import Sample

Measured: TypeAlias = Mapping[str, Any]
"""Values by symbol name: a number, an array over the `vector` points, an array (draws, points or 1) that holds many
draws at once, or a Bracket of these. NaN marks a value that could not be certified."""
Measure: TypeAlias = Callable[[Point, "Sample"], Measured]

LOOKS = 8  # intervals are wide enough for this many tries at a verdict
FULL_SCALE_FACTOR = 8


@dataclass(frozen=True, eq=False)
class Experiment:
    name: str
    """With the seed and the point, this picks the random streams."""
    measure: Measure
    grid: Grid
    description: str = ""
    paired: tuple[str, ...] = ()
    """Axes along which the points get the same random streams, and so the same A, x₀ and z where the sizes agree."""
    vector: tuple[str, ...] = ()
    """Paired axes that `measure` takes whole: it gets an array for them and for all that varies with them."""
    draws: tuple[int, int] = (100, 1600)
    """The first and the greatest number of draws. The number doubles until the claim is decided."""
    exact: bool = False
    """Nothing is random, so one call gives the value."""
    batch: int = 400
    """At most this many draws make one task."""
    full: Grid | None = None
    """The grid at full scale, if that differs."""
    margins: Mapping[str, Any] = field(default_factory=dict)
    """For each symbol of the grid that is itself an estimate, the name of the column that holds its half-width."""
    facts: Facts = field(default_factory=Facts)
    """What the model says beyond its draws."""
    seconds: float = 0.0
    """The estimated CPU time of one draw at every point, if there is an estimate."""
    prepare: Callable[["Experiment"], "Job[Experiment]"] | None = None
    """A first step, for work that all the draws need."""
    gather: Callable[[dict[str, Bracket]], dict[str, Bracket]] | None = None
    """A last step that needs all the draws of a cell at once."""
    plans: Sequence[Any] | None = None
    """Work prepared for each point, which `measure` finds in `at.plans`."""
    files: UserFiles = field(default_factory=UserFiles)
    storable: bool = True
    """False if the draws depend on live objects, whose changes could not be noticed."""

    @cached_property
    def cells(self) -> list[list[Indices]]:
        """The groups of points that share their randomness, each split into those that one call measures."""
        shared = self.grid.across([*self.paired, *self.vector])
        return [[rows[call] for call in self.grid[rows].across(self.vector)] for rows in shared]

    @cached_property
    def _arrays(self) -> set[str]:
        calls = self.grid.across(self.vector)
        return {name for name in self.grid.values if name in self.vector or self.grid.varies(name, calls)}

    def at(self, rows: Indices) -> Point:
        """The first argument of `measure`."""
        values = self.grid.point(rows[0]) | {name: self.grid.values[name][rows] for name in self._arrays}
        return Point(**values | ({} if self.plans is None else {"plans": [self.plans[row] for row in rows]}))

    def looks(self) -> list[int]:
        """The numbers of draws at which a verdict is tried."""
        first, most = (1, 1) if self.exact else self.draws
        return [first * 2**look for look in range((most // first).bit_length())][:LOOKS]


_EXPERIMENTS: dict[str, list[Experiment]] = defaultdict(list)
_Function = TypeVar("_Function", bound=Measure)


def experiment(claims: str, grid: Grid, **options: Any) -> Callable[[_Function], _Function]:
    """Attach a measuring function to the claims whose ids are listed. Its docstring describes it in the report."""

    def register(measure: _Function) -> _Function:
        description = " ".join(inspect.cleandoc(measure.__doc__ or "").split())
        made = Experiment(measure.__name__, measure, grid, description, **options)
        for name in claims.split():
            _EXPERIMENTS[name].append(made)
        return measure

    return register


@cache
def registry() -> Mapping[str, list[Experiment]]:
    """The built-in experiments by claim id."""
    from checks import papers

    for module in walk_packages(papers.__path__, f"{papers.__name__}."):
        import_module(module.name)
    return dict(_EXPERIMENTS)


def prepared(experiments: Sequence[Experiment]) -> "Job[list[Experiment]]":
    ready = []
    for each in experiments:
        ready.append((yield from each.prepare(each)) if each.prepare else each)
    return ready


@cache
def at_scale(experiment: Experiment, scale: Scale) -> Experiment:
    if scale == "quick":
        return experiment
    first, most = experiment.draws
    return replace(experiment, grid=experiment.full or experiment.grid, draws=(2 * first, FULL_SCALE_FACTOR * most))
