"""What a paper's figures and tables are made with. See docs/figures.md."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isnan
from typing import Any

from matplotlib.figure import Figure

from checks.execution.runner import Job
from checks.execution.settings import Scale
from checks.experiment.batch import one_point, simulate
from checks.grid import number

__all__ = ["Assertion", "Exhibit", "Job", "Made", "Scale", "between", "greatest", "one_point", "rising", "simulate"]


@dataclass(frozen=True)
class Assertion:
    """Something that the paper says of a figure, and whether our data bear it out. A missing number never does."""

    statement: str
    holds: bool
    evidence: str


@dataclass(frozen=True)
class Made:
    draw: Callable[[], Figure]
    rows: Sequence[Mapping[str, Any]]
    """The data, for the CSV file."""
    settings: Sequence[Mapping[str, Any]]
    assertions: Sequence[Assertion]
    latex: str = ""


@dataclass(frozen=True)
class Exhibit:
    """A figure or a table."""

    name: str
    title: str
    make: Callable[[Scale, int], Job[Made]]
    """Is given the scale and the seed, and gets its draws by `yield from simulate(…)`."""
    note: str = ""
    """What a reader must know before quoting it."""
    formats: Sequence[str] = ("pdf", "png", "csv")


def rising(statement: str, values: Mapping[str, float]) -> Assertion:
    return Assertion(statement, all(a < b for a, b in pairwise(values.values())), _listed(values))


def greatest(statement: str, name: str, values: Mapping[str, float]) -> Assertion:
    return Assertion(statement, all(values[name] > v for other, v in values.items() if other != name), _listed(values))


def between(statement: str, low: float, high: float, values: Mapping[str, float]) -> Assertion:
    return Assertion(statement, all(low <= value <= high for value in values.values()), _listed(values))


def _listed(values: Mapping[str, float]) -> str:
    return "; ".join(f"{name}: {'unknown' if isnan(value) else number(value)}" for name, value in values.items())
