"""What a limit or an order asks, and of which symbols."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from theory.exact.tree import Node
from theory.proof.cases.domain import Domain


@dataclass(frozen=True)
class Question:
    """An order, with `lhs` bounded `above` or `below` or both ways by `rhs`; or a limit, which is one of `tends`."""

    lhs: Node
    rhs: Node
    above: bool = False
    below: bool = False
    tends: Literal["ratio", "value", "oo", "-oo"] | None = None

    @property
    def subject(self) -> str:
        return "the left side" if self.tends not in (None, "ratio") else "the ratio of the sides"


@dataclass(frozen=True)
class Approach:
    """Within the domain, the symbol `name` tends to ∞ if it is `rising`, and else to 0."""

    domain: Domain
    name: str
    rising: bool

    @cached_property
    def tied(self) -> list[str]:
        """The symbols that may move with it, since hypotheses tie them to it."""
        return sorted(self.domain.tied_to(self.name) - {self.name})

    @cached_property
    def fixed(self) -> list[str]:
        """The others, on which a constant may depend."""
        return sorted(self.domain.ranges.keys() - {self.name, *self.tied})
