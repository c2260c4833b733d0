"""Orders that are uniform in several symbols. Each case gets a constant, and is then an inequality to prove."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

from flint import arb

from theory.exact import balls
from theory.exact.budget import Stuck, Undefined, attempt
from theory.exact.tree import Node, call, number, symbol
from theory.proof.cases.domain import Domain
from theory.proof.cases.regions import Region
from theory.proof.cases.splitting import Outside, Splitter
from theory.proof.cases.translation import Translator
from theory.proof.decision import account
from theory.proof.limits.exponents import Exponents
from theory.proof.limits.question import Approach
from theory.proof.normal_form.functions import inverse
from theory.proof.normal_form.terms import ONE, Smooth
from theory.proof.signs.goals import DEPTHS, Prover, Steps, shown
from theory.proof.signs.strategy import on_region, strategies

THRESHOLDS = (None, 16, 10**6)  # from which the trend's symbol is tried; log log N exceeds 1 from 16 on
SPREAD = 10**4  # a sampled ratio so far above its usual size is taken to be unbounded


@dataclass(frozen=True)
class UniformBounds:
    approach: Approach
    prover: Prover

    def bound(self, a: Node, b: Node, signed: bool, subject: str) -> str:
        """An account of why |a| ≤ C·b far along the trend; or, if `signed`, 0 ≤ a ≤ C·b."""
        count, failure = attempt(partial(Exponents(self.approach).gap, a, b), 0.3) or (0, {})
        if failure is None:
            cases = f"in each of the {count} cases of which terms lead, " * (count > 1)
            return f"To {subject}, take logarithms: {cases}that is a linear inequality which the hypotheses imply."
        real_first = not {"gamma", "binomial"} & (a - b).operations
        for depth, threshold in product((4, DEPTHS[-1]), THRESHOLDS):
            domain, once = self._beyond(threshold) if threshold else (self.approach.domain, "")
            for splitter, starts in strategies(self.prover, domain.region, real_first):
                if proofs := attempt(partial(self._prove, a, b, signed, domain, splitter, starts, depth), 0.3):
                    return account(proofs, subject + once)
        raise Stuck("no uniform bound was proved, and no family was found along which it fails")

    def _beyond(self, threshold: int) -> tuple[Domain, str]:
        """The domain so far along the trend, and that in words."""
        domain, t = self.approach.domain, symbol(name := self.approach.name)
        if self.approach.rising:
            return domain.where(call(">", t - threshold)), f" once {name} > {threshold}"
        return domain.where(call(">", number(1) / threshold - call("abs", t))), f" once {name} < 1/{threshold}"

    def _prove(
        self, a: Node, b: Node, signed: bool, domain: Domain, splitter: Splitter, starts: list[Region], depth: int
    ) -> list[tuple[Region, Steps]]:
        def sides(region: Region) -> tuple[Smooth, Smooth]:
            low, high = region.bounds(region.values[self.approach.name])
            if high.is_finite() if self.approach.rising else low > 0 or high < 0:
                raise Outside  # the trend leaves this region
            translator = Translator(region, self.prover.signs).given(domain.conditions)
            try:
                return translator.term(a), translator.term(b)
            except Undefined:
                raise Outside from None

        regions = [(region, a, b) for start in starts for region, (a, b) in splitter.cases(start, sides)]
        constants = [list(self._constants(*case)) for case in regions]
        if not all(constants):
            raise Stuck("the ratio seems to be unbounded")

        def bounded(region: Region, small: Smooth, large: Smooth, constant: Smooth) -> Steps | None:
            steps = on_region(self.prover, large * constant - small, region, False, depth)
            if steps and on_region(self.prover, small if signed else large * constant + small, region, False, depth):
                return f"C = {shown(constant, 'a function of the fixed symbols')} will do", *steps
            return None

        proofs = []
        for case, options in zip(regions, constants, strict=True):
            ways = (
                attempt(partial(bounded, *case, option), 1 / (len(options) - i)) for i, option in enumerate(options)
            )
            if not (steps := next(filter(None, ways), None)):
                raise Stuck("no proof was found")
            proofs.append((case[0], steps))
        return proofs

    def _constants(self, region: Region, a: Smooth, b: Smooth) -> Iterator[Smooth]:
        """Bounds on |a|/b that the samples suggest: a number, times a power of a weight in the fixed symbols."""
        weight = ONE
        for value in (region.values[name] for name in self.approach.fixed if region.values[name].variables):
            signs = self.prover.signs(value, Region(region.ranges))
            size = value * min(signs) if len(signs) == 1 else value * value + 1
            weight *= size + inverse(size, 1) if size else ONE
        samples = [p for p in self.prover.samples(region) if all(f.ball(p) * sign > 0 for f, sign in region.facts)]
        for power in (0, 1, 2) if weight != ONE else (0,):
            pairs = [(abs(arb(a.ball(p))), arb(b.ball(p) * weight.ball(p) ** power)) for p in samples]
            if any(below < 0 or (below == 0 and above > 0) for above, below in pairs):
                return
            quotients = (above / below for above, below in pairs)
            ratios = sorted(q.upper() for q in quotients if q.rel_accuracy_bits() > 8 and q > 0) or [arb(1)]
            if ratios[-1] < SPREAD * max(arb(1), ratios[len(ratios) // 2]) and ratios[-1] < 1e300:
                yield weight**power * 2 ** int(balls.floor(ratios[-1] * 2)).bit_length()
