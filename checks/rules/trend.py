"""A quantity along one trend, on every line of the grid that follows it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp

from checks.bracket import Bracket, join
from checks.estimator import CONFIDENCE, POINT
from checks.grid import FEWEST_POINTS, Indices, describe, number
from checks.results import Exponent, Finding, Plot, Verdict, finite, span
from checks.rules.growth import Sweep, error, lower, upper
from checks.rules.sides import Sides
from numerics.problem import Array, Mask
from theory import text
from theory.printing import one_line
from theory.statement import Toward
from theory.statistic import Extremum, Statistic
from theory.symbols import expand_definitions


@dataclass(frozen=True)
class Line:
    """A quantity along a trend. `low` and `high` are the same sweep unless single draws were only bracketed."""

    rows: Indices
    low: Sweep
    high: Sweep
    label: str

    def __neg__(self) -> "Line":
        return Line(self.rows, -self.high, -self.low, self.label)

    @property
    def known(self) -> Sweep:
        return self.low if self.low.known else self.high


@dataclass(frozen=True)
class Trend:
    sides: Sides
    toward: Toward

    @cached_property
    def name(self) -> str:
        return self.toward.symbol.name

    @cached_property
    def values(self) -> Array:
        return self.sides.grid.values[self.name].astype(float)

    @cached_property
    def groups(self) -> list[Indices]:
        """The rows of each line, in the direction of the trend, each value once."""
        grid, direction = self.sides.grid, 1 if self.toward.rising else -1
        usable = [rows[self.values[rows] > 0] for rows in grid.across([grid.driver(self.name) or ""])]
        return [rows[np.unique(direction * self.values[rows], return_index=True)[1]] for rows in usable]

    def replicated(self, quantity: sp.Expr) -> Bracket:
        """The estimate, and then its replicates. The size of a mean that cannot be told from zero may be all noise,
        which paired draws would show as a steady trend; so it keeps no bound from below."""
        estimate = self.sides.estimate(quantity)
        if self.sides.estimator.table.exact:
            return estimate[[POINT]]
        sure, estimate = estimate[CONFIDENCE], estimate.map(lambda end: np.delete(end, CONFIDENCE, axis=0))
        unsigned = self._unsigned(quantity)
        for rows in self.groups:  # early on, it may simply be crossing zero
            unsigned[rows[: (len(rows) - 1) // 2]] = False
        if not unsigned.any():
            return estimate
        return Bracket(
            np.where(unsigned & (sure.low <= 0), 0, estimate.low),
            np.where(unsigned & (sure.high == np.inf), np.inf, estimate.high),
        )

    def _unsigned(self, formula: sp.Basic) -> Mask:
        """Where the interval of a formula, or of a part of it, has zero inside."""
        if not self.sides.estimator.used(formula):
            return np.zeros(len(self.values), dtype=bool)
        sure, written = self.sides.estimate(formula)[CONFIDENCE], expand_definitions(formula)
        whole = isinstance(written, Statistic) and not isinstance(written, Extremum)
        return np.any([(sure.low < 0) & (sure.high > 0), *map(self._unsigned, () if whole else written.args)], axis=0)

    def lines(self, quantity: sp.Expr, pooled: bool = False) -> list[Line]:
        """The lines long enough to judge; and if `pooled` and some are not, the greatest value at each step."""
        estimate = self.replicated(quantity)
        grid, driver = self.sides.grid, self.sides.grid.driver(self.name)
        others = [axis for axis in grid.axes if axis != driver and grid.driver(axis)]
        found = [
            self._line(rows, estimate[:, rows], f" (at {describe(grid.point(rows[0]), others)})" if others else "")
            for rows in self.groups
            if len(rows) >= FEWEST_POINTS
        ]
        steps = [rows for rows in grid.groups([self.name]) if self.values[rows[0]] > 0]
        if pooled and len(found) < len(self.groups) and len(steps) >= FEWEST_POINTS:
            steps.sort(key=lambda rows: self.values[rows[0]], reverse=not self.toward.rising)
            highest = join([estimate[:, rows].map(lambda end: end.max(axis=1)) for rows in steps], np.column_stack)
            found.append(self._line(np.array([rows[0] for rows in steps]), highest, " (at its greatest over the grid)"))
        return found

    def _line(self, rows: Indices, estimate: Bracket, label: str) -> Line:
        log_x = np.log(self.values[rows]) * (1 if self.toward.rising else -1)
        with np.errstate(all="ignore"):
            sweeps = estimate.map(lambda end: Sweep(log_x - min(log_x[0], 0), np.log(end)))
        return Line(rows, sweeps.low, sweeps.high, label)

    @property
    def x(self) -> str:
        return self.name if self.toward.rising else f"1/{self.name}"

    def describe(self, line: Line) -> str:
        """The range, and what was seen on it."""
        first, last = (number(self.values[row]) for row in line.rows[[0, -1]])
        where = f"for {self.name} from {first} to {last}{line.label}"
        if not line.known.known:
            return where
        steep = line.known.short or abs(line.known.log_power[0]) > 3
        slope, base = (line.known.power, self.x) if steep else (line.known.log_power, f"log {self.x}")
        base = base if base.isidentifier() else f"({base})"
        return f"{where}, where it goes like {base}^({slope[0] + 0.0:.2f} ± {3 * error(slope):.2f})".replace(
            "-0.00", "0.00"
        )

    def resolution(self, line: Line) -> str:
        return f"{self.x if self.toward.rising else f'({self.x})'}^0.2" if line.known.short else f"√log({self.x})"

    def decide(
        self,
        quantity: sp.Expr,
        verdicts: tuple[str, str],
        holds: Callable[[Line], bool],
        fails: Callable[[Line], bool],
        pooled: bool = False,
    ) -> Finding:
        """Supported if `holds` on every line of the quantity, and refuted if `fails` on any. A short line is judged
        only if `pooled`, which suits a test for an upper bound."""
        lines, subject = self.lines(quantity, pooled), text(quantity)
        if not lines:
            reason = f"A trend needs at least {FEWEST_POINTS} positive values of {self.name}; add points to its sweep."
            return Finding(Verdict.INCONCLUSIVE, reason, lasting=True)

        def tell(line: Line, what: str) -> str:
            return f"{subject} {what} {self.describe(line)}, at a resolution of {self.resolution(line)}"

        if failing := next(filter(fails, lines), None):
            return Finding(Verdict.REFUTED, f"{tell(failing, verdicts[1])}.")
        doubtful = next((line for line in lines if not holds(line)), None)
        if doubtful is None and not pooled and len(lines) < len(self.groups):
            reason = (
                f"Some lines of the grid have under {FEWEST_POINTS} values of {self.name}; "
                "lengthen them or leave them out."
            )
            return Finding(Verdict.INCONCLUSIVE, reason, lasting=True)
        if doubtful is None:
            flattest = min(lines, key=lambda line: abs(line.known.log_power[0]))
            everywhere = f", as on all {len(lines)} lines of the grid" if len(lines) > 1 else ""
            return Finding(Verdict.SUPPORTED, f"{tell(flattest, verdicts[0])}{everywhere}.")
        return self.sides.undecided(f"{tell(doubtful, 'is undecided')}: {self._remedy(quantity, doubtful)}.")

    def _remedy(self, quantity: sp.Expr, line: Line) -> str:
        if not line.known.known:
            return "it is not known to be positive and finite there"
        if not (line.low.known and line.high.known) and not line.known.bends():
            unsigned = self._unsigned(quantity)[line.rows].any()
            return (
                "a mean in it cannot be told from zero, so bound that by a number instead"
                if unsigned
                else "it is bounded from one side only"
            )
        end = self.values[line.rows[-1]] * (1e3 if self.toward.rising else 1e-3)
        extend = f"extend the sweep to {self.name} = {number(end, 1)}"
        if line.known.bends():
            return f"the law bends, so {extend}"
        if line.known.bounded() and (line.known.creeps() or (-line.known).creeps()):
            return f"it has not settled, so {extend}"
        return extend if self.sides.estimator.table.exact else f"take more draws, or {extend}"

    def exponent(self) -> Exponent | None:
        """The left side's power of the trend's symbol, on the line where it is best known."""
        lines = [line for line in self.lines(self.sides.lhs, pooled=True) if line.known.known]
        if not lines:
            return None
        line, sign = min(lines, key=lambda line: error(line.known.power)), 1 if self.toward.rising else -1
        right = self._line(line.rows, self.sides.estimate(self.sides.rhs)[[POINT]][:, line.rows], "").known
        power, stated = sign * line.known.power, finite(sign * right.power[0]) if right.known else None
        return Exponent(self.name, span(power[0], lower(power, 3), upper(power, 3)), stated)

    def plot(self, *, rescaled: bool) -> Plot:
        """An order has no constant, so its right side is drawn through the last point of each line."""
        left, right = (self.sides.estimate(side)[POINT].centre for side in (self.sides.lhs, self.sides.rhs))
        if not rescaled:
            return self.sides.plot(self.name)
        predicted = np.full(len(left), np.nan)
        with np.errstate(all="ignore"):
            for rows in filter(len, self.groups):
                predicted[rows] = right[rows] * left[rows[-1]] / right[rows[-1]]
        return self.sides.plot(self.name, predicted, rf"\propto {one_line(self.sides.rhs)}")
