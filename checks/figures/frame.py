"""What every figure and table consists of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isnan
from typing import Any, Protocol

from matplotlib.figure import Figure

from checks.execution.runner import Job
from checks.execution.settings import Scale
from checks.grid import number

PICTURE_AND_DATA = ("pdf", "png", "csv")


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


class Entry(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def note(self) -> str:
        """What a reader must know before quoting it."""

    @property
    def formats(self) -> Sequence[str]:
        """The suffixes of its files."""

    def make(self, scale: Scale, seed: int) -> Job[Made]: ...


def rising(statement: str, values: Mapping[str, float]) -> Assertion:
    return Assertion(statement, all(a < b for a, b in pairwise(values.values())), listed(values))


def greatest(statement: str, name: str, values: Mapping[str, float]) -> Assertion:
    return Assertion(statement, all(values[name] > v for other, v in values.items() if other != name), listed(values))


def between(statement: str, low: float, high: float, values: Mapping[str, float]) -> Assertion:
    return Assertion(statement, all(low <= value <= high for value in values.values()), listed(values))


def listed(values: Mapping[str, float]) -> str:
    return "; ".join(f"{name}: {'unknown' if isnan(value) else number(value)}" for name, value in values.items())
