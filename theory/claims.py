"""A claim is data: where it comes from, what it assumes, what it says, and what must not be true."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import sympy as sp

from theory.language.printing import latex
from theory.statement import Statement


@dataclass(frozen=True)
class Paper:
    suite: str
    authors: str
    title: str
    sections: Mapping[str, str] = field(hash=False)  # titles by number, in order

    def at(self, section: str, place: str) -> "Source":
        return Source(self, section, place)

    def beside(self, section: str, place: str) -> "Source":
        """For a statement of our own, which the paper does not make, but which bears on this place in it."""
        return Source(self, section, place, ours=True)


@dataclass(frozen=True)
class Source:
    paper: Paper
    section: str
    place: str  # such as "Theorem V.1"
    ours: bool = False

    def __str__(self) -> str:
        cited = f"{self.paper.authors}, {self.place}"
        return f"Our own statement and not the paper's; compare {cited}" if self.ours else cited


@dataclass(frozen=True)
class Erratum:
    """A fault in the paper that its author, reading fairly, would have to agree with."""

    kind: Literal["error", "slip", "unstated condition"]
    """An error is wrong as it was meant. A slip is a wrong word or symbol, where the meaning is clear. An unstated
    condition is one that a statement or step needs, often only to exclude a degenerate corner."""
    place: str
    """Where the fault is, in the paper's own numbering. It need not be where the claim is."""
    text: str
    printed: Statement | None = None
    """The statement as printed, if it can be tested. It is judged as one more control."""

    @property
    def note(self) -> str:
        return f"{self.place}: {self.text}"


@dataclass(frozen=True)
class Claim:
    id: str
    title: str
    source: Source | None
    statement: Statement | None
    """None for a study, which measures and claims nothing."""
    given: Sequence[sp.Basic | str] = ()
    """Hypotheses. Conditions pick the grid points that count; an order without a trend, m ≳ q, picks those with
    m ≥ q; sentences describe what the experiment must build."""
    controls: Sequence[Statement] = ()
    """Near misses. Unless each is refuted, the check has not shown that it can fail."""
    errata: Sequence[Erratum] = ()
    tolerance: float | None = None
    """Relative: how closely an equality or a finite limit is meant, and how closely a tight bound must be met."""
    rounding: float = 1e-9
    """The relative error of a computed value. A smaller difference is no violation."""

    @property
    def conditions(self) -> list[sp.Basic]:
        return [hypothesis for hypothesis in self.given if not isinstance(hypothesis, str)]

    @property
    def falsehoods(self) -> list[Statement]:
        """All that must be refuted: the controls, then the statements as printed."""
        return [*self.controls, *(erratum.printed for erratum in self.errata if erratum.printed is not None)]

    def _repr_latex_(self) -> str | None:
        return None if self.statement is None else rf"$\displaystyle {latex(self.statement)}$"
