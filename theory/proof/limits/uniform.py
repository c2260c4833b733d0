"""Orders that are uniform in several symbols. Each case gets a constant, and is then an inequality to prove."""

from collections.abc import Iterator
from functools import partial

from flint import arb

from theory.exact import balls
from theory.exact.budget import Stuck, Undefined, attempt
from theory.exact.tree import Node, call, number, symbol
from theory.proof.cases.domain import Domain
from theory.proof.cases.regions import Cell
from theory.proof.cases.splitting import Outside, Splitter
from theory.proof.cases.translation import Translator
from theory.proof.decision import account
from theory.proof.limits.exponents import Exponents
from theory.proof.normal_form.functions import inverse
from theory.proof.normal_form.terms import ONE, Term
from theory.proof.signs.goals import DEPTHS, Prover, Steps, shown
from theory.proof.signs.strategy import on_cell, strategies

THRESHOLDS = (None, 16, 10**6)  # from which the trend's symbol is tried; log log N exceeds 1 from 16 on
SPREAD = 10**4  # a sampled ratio so far above its usual size is taken to be unbounded


class Uniform:
    """`fixed` are the symbols on which a constant may depend."""

    def __init__(self, domain: Domain, name: str, rising: bool, fixed: set[str], prover: Prover) -> None:
        self.domain, self.name, self.rising, self.fixed, self.prover = domain, name, rising, fixed, prover

    def bound(self, a: Node, b: Node, signed: bool, subject: str) -> str:
        """An account of why |a| ≤ C·b far along the trend; or, if `signed`, 0 ≤ a ≤ C·b."""
        count, failure = attempt(partial(Exponents(self.domain, self.name, self.rising).gap, a, b), 0.3) or (0, {})
        if failure is None:
            cases = f"in each of the {count} cases of which terms lead, " * (count > 1)
            return f"To {subject}, take logarithms: {cases}that is a linear inequality which the hypotheses imply."
        real_first = not {"gamma", "binomial"} & (a - b).operations
        for depth in (4, DEPTHS[-1]):
            for threshold in THRESHOLDS:
                domain, t = self.domain, symbol(self.name)
                if threshold:
                    domain = domain.where(
                        call(">", t - threshold if self.rising else number(1) / threshold - call("abs", t))
                    )
                for splitter, starts in strategies(self.prover, domain.cell, real_first):
                    way = partial(self._prove, a, b, signed, domain, splitter, starts, depth)
                    if proofs := attempt(way, 0.3):
                        far = f"{self.name} > {threshold}" if self.rising else f"{self.name} < 1/{threshold}"
                        return account(proofs, f"{subject}{f' once {far}' if threshold else ''}")
        raise Stuck("no uniform bound was proved, and no family was found along which it fails")

    def _prove(
        self, a: Node, b: Node, signed: bool, domain: Domain, splitter: Splitter, starts: list[Cell], depth: int
    ) -> list[tuple[Cell, Steps]]:
        def sides(cell: Cell) -> tuple[Term, Term]:
            translator, (low, high) = Translator(cell, self.prover.signs), cell.bounds(cell.values[self.name])
            if high.is_finite() if self.rising else low > 0 or high < 0:
                raise Outside  # the trend leaves this cell
            translator.require(domain.conditions)
            try:
                return translator.term(a), translator.term(b)
            except Undefined:
                raise Outside from None

        cells = [(cell, a, b) for start in starts for cell, (a, b) in splitter.cases(start, sides)]
        constants = [list(self._constants(*case)) for case in cells]
        if not all(constants):
            raise Stuck("the ratio seems to be unbounded")

        def bounded(cell: Cell, small: Term, large: Term, constant: Term) -> Steps | None:
            steps = on_cell(self.prover, large * constant - small, cell, False, depth)
            if steps and on_cell(self.prover, small if signed else large * constant + small, cell, False, depth):
                return f"C = {shown(constant, 'a function of the fixed symbols')} will do", *steps
            return None

        proofs = []
        for case, options in zip(cells, constants, strict=True):
            ways = (
                attempt(partial(bounded, *case, option), 1 / (len(options) - i)) for i, option in enumerate(options)
            )
            if not (steps := next(filter(None, ways), None)):
                raise Stuck("no proof was found")
            proofs.append((case[0], steps))
        return proofs

    def _constants(self, cell: Cell, a: Term, b: Term) -> Iterator[Term]:
        """Bounds on |a|/b that the samples suggest: a number, times a power of a weight in the fixed symbols."""
        weight = ONE
        for value in (cell.values[name] for name in sorted(self.fixed) if cell.values[name].variables):
            signs = self.prover.signs(value, Cell(cell.ranges))
            size = value * min(signs) if len(signs) == 1 else value * value + 1
            weight *= size + inverse(size, 1) if size else ONE
        samples = [p for p in self.prover.samples(cell) if all(f.ball(p) * sign > 0 for f, sign in cell.facts)]
        for power in (0, 1, 2) if weight != ONE else (0,):
            pairs = [(abs(arb(a.ball(p))), arb(b.ball(p) * weight.ball(p) ** power)) for p in samples]
            if any(below < 0 or (below == 0 and above > 0) for above, below in pairs):
                return
            quotients = (above / below for above, below in pairs)
            ratios = sorted(ratio.upper() for ratio in quotients if ratio.rel_accuracy_bits() > 8 and ratio > 0) or [
                arb(1)
            ]
            if ratios[-1] < SPREAD * max(arb(1), ratios[len(ratios) // 2]) and ratios[-1] < 1e300:
                yield weight**power * 2 ** int(balls.floor(ratios[-1] * 2)).bit_length()
