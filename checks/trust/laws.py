"""How often the order rule is wrong, on random laws whose true order is known.

A law passes from one form xᵖ·(log x)^q to another at a crossover x₀, as the sum or the harmonic sum of the two. It is
compared with its final form, its first form, or a neighbour of the final form, in either direction. Draws are half
zeros and half exponential, and double from 200 to 12 800 until there is a verdict.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import product

import numpy as np
import sympy as sp
from numpy.random import Generator

from checks.execution.store import Arrays
from checks.experiment.bracket import Bracket
from checks.experiment.table import Cell, Table
from checks.grid import grid
from checks.inference.judge import Judge, overall
from checks.results import Verdict
from numerics.problem import Array
from theory import Claim
from theory.language.parsing import symbol
from theory.statement import BigO, BigOmega

FORMS = list(product((0, 0.25, 0.5, 1), (-1, 0, 1, 2)))
NEIGHBOURS = ((0, 1), (0, -1), (0.25, 0), (-0.25, 0))
SWEEPS = {5: 7, 7: 8}  # decades, and the points on them
CROSSOVERS = {"before the sweep": (-0.4, 0), "in the lower half": (0, 0.5), "in the upper half": (0.5, 1)}
LOOKS = 200 * 2 ** np.arange(7)

Form = tuple[float, float]


@dataclass(frozen=True)
class Trial:
    """Some random laws, judged by the rules that judge every claim. The result counts [right, wrong, undecided]."""

    decades: int
    crossover: str
    laws: range
    seed: int
    storable = False

    @property
    def key(self) -> str:
        return repr(self)

    def __call__(self) -> Arrays:
        place = (self.decades, list(CROSSOVERS).index(self.crossover))
        tally = Counter(self._outcome(np.random.default_rng([*place, law, self.seed])) for law in self.laws)
        return {"counts": np.array([tally[True], tally[False], tally[None]])}

    def _outcome(self, rng: Generator) -> bool | None:
        x = np.logspace(3, 3 + self.decades, SWEEPS[self.decades])
        final, first, means = _law(rng, np.log(x), rng.uniform(*CROSSOVERS[self.crossover]))
        step = NEIGHBOURS[rng.integers(len(NEIGHBOURS))]
        stated = (final, first, (final[0] + step[0], final[1] + step[1]))[rng.integers(3)]
        order, true = (BigO, final <= stated) if rng.integers(2) else (BigOmega, final >= stated)
        N, shape = symbol("N"), (LOOKS[-1], len(x))
        draws = means * rng.exponential(2, shape) * rng.integers(2, size=shape)
        statement = order(symbol("R"), N ** sp.Rational(stated[0]) * sp.log(N) ** stated[1], N)
        for count in LOOKS:
            table = Table("law", grid(N=x), [Cell(np.arange(len(x)), {"R": Bracket.exactly(draws[:count])})])
            found = overall(Judge(Claim("law", "", None, statement), [table]).findings(statement))
            if found.verdict != Verdict.INCONCLUSIVE and (found.remedy is None or count == LOOKS[-1]):
                return (found.verdict == Verdict.SUPPORTED) == true
        return None


def _law(rng: Generator, log_x: Array, place: float) -> tuple[Form, Form, Array]:
    """Two forms that truly part at the crossover, and the law that passes from the second to the first."""
    at = log_x[0] + place * np.ptp(log_x)
    while True:
        final, first = (FORMS[index] for index in rng.choice(len(FORMS), 2, replace=False))
        power, logs = np.subtract(final, first)
        if not power or np.sign(power) * (power + logs / at) >= 0.1:
            break
    a, b = (p * (log_x - at) + q * np.log(log_x / at) for p, q in (final, first))
    return final, first, np.exp(np.logaddexp(a, b) if final > first else -np.logaddexp(-a, -b))
