"""Limits and orders: uniform over the symbols that hypotheses tie to the trend, for each fixed value of the others."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial

from flint import fmpq

from theory.exact.budget import Stuck, Undefined, attempt
from theory.exact.tree import Node, call, number, symbol
from theory.proof.cases.regions import NATURAL, Region, listed
from theory.proof.cases.splitting import Outside, Splitter
from theory.proof.decision import Decision, EmptyDomain, exactly, settings
from theory.proof.limits import families
from theory.proof.limits.eventually import Eventually
from theory.proof.limits.families import Family
from theory.proof.limits.question import Approach, Question
from theory.proof.limits.uniform import UniformBounds
from theory.proof.normal_form.functions import substituted
from theory.proof.normal_form.terms import Smooth, constant
from theory.proof.signs.goals import Prover

EXPANDED_FAMILIES = 8  # for each path, the most suspect and also the simplest
TRIED_VALUES = 4  # of the fixed symbols, in a case that fails


class LimitProver:
    """Proves or refutes one limit or order."""

    def __init__(self, question: Question, approach: Approach, prover: Prover) -> None:
        self.question, self.approach, self.prover = question, approach, prover
        self.domain, self.name, self.rising = approach.domain, approach.name, approach.rising
        self.tied, self.fixed = approach.tied, approach.fixed
        self.trend = f"{self.name} -> {'oo' if self.rising else 0}"
        self.integers = Region({}).with_symbol(self.name, NATURAL)
        """Where the index of a family runs."""
        self.inside: list[Family] = []
        """Families that are known to stay in the domain."""

    @property
    def scope(self) -> str:
        uniformly = f", uniformly in {listed(self.tied)}" if self.tied else ""
        each = f", for each fixed {listed(self.fixed)}" if self.fixed else ""
        return f"{self.domain.words}{uniformly}{each}"

    def decide(self) -> Decision:
        if self.domain.ranges[self.name].kind == "whole" and not self.rising:
            raise Stuck(f"{self.name} is an integer, and cannot tend to 0")
        try:
            if not self.tied:
                return self._for_each_value()
        except Stuck:
            if refutation := attempt(self._refutation):
                return refutation
            raise
        if refutation := attempt(self._refutation, 0.4):
            return refutation
        if not self.inside:
            raise Stuck(f"no path was found on which the hypotheses hold as {self.trend}")
        return Decision(True, f"It holds as {self.trend} for {self.scope}. {self._uniformly()}")

    def _along(self, family: Family, start: Region, question: Question) -> list[tuple[Region, tuple[bool, str]]]:
        """The answer on each case of the variables that stay fixed."""
        x = start.variable(self.name)
        conditions = [condition.at(family) for condition in self.domain.all_conditions]
        question = replace(question, lhs=question.lhs.at(family), rhs=question.rhs.at(family))

        def answer(region: Region) -> tuple[bool, str]:
            translator = Eventually(region, self.prover.signs, x).given(conditions)
            try:
                return translator.answer(question)
            except Undefined:
                raise Outside from None

        return list(Splitter(self.prover.signs).cases(start, answer))

    def _for_each_value(self) -> Decision:
        t, sides = symbol(self.name), self.domain.ranges[self.name]
        paths = [t] if self.rising else [t**-1, *([-(t**-1)] * (sides.low is None))]
        start, cases = self.domain.region.with_symbol(self.name, sides._replace(low=fmpq(1))), []
        for path in paths:
            found = self._along({self.name: path}, start, self.question)
            cases += [(path, region, *answer) for region, answer in found]
        if not cases:
            raise EmptyDomain
        witnessed = False
        for path, region, holds, _ in sorted(cases, key=lambda case: case[2]):
            for values in [] if holds and witnessed else self._values_in(region):
                start = Region({}, values).with_symbol(self.name, region.ranges[region.variable(self.name)])
                again = attempt(partial(self._along, {self.name: path}, start, self.question), 0.5)
                if again and not any(answer[0] for _, answer in again) and self.domain.complete:
                    point = {str(name): exactly(value) for name, value in values.items()}
                    return self._refuted(point, "at", again[0][1][1], " from below" * (path is not paths[0]))
                witnessed |= bool(again)
                if witnessed and holds:
                    break
        if not witnessed or not all(holds for _, _, holds, _ in cases):
            raise Stuck("no exact value was found for the symbols that stay fixed")
        _, region, _, why = max(cases, key=lambda case: len(case[1].box))
        fixed = Region(
            {y: r for y, r in region.box if y != self.name and r.kind != "closed"},
            {n: region.values[n] for n in self.fixed},
        )
        changed = len(cases) > 1 or any(name != value.text for name, value in fixed.values.items())
        which = f"in the first of {len(cases)} cases, " if len(cases) > 1 else ""
        case = f", {which}where {fixed.described()}" if changed and self.fixed else ""
        return Decision(True, f"It holds for {self.scope}. By an expansion as {self.trend}, {why}{case}.")

    def _values_in(self, region: Region) -> list[dict[Hashable, Smooth]]:
        box = Region({y: sides for y, sides in region.box if y != self.name and sides.kind != "closed"})
        samples = sorted(box.samples(), key=lambda sample: sum(value.height_bits() for value in sample.values()))
        exact = [{y: constant(value) for y, value in sample.items()} for sample in samples[:TRIED_VALUES]]
        return [{name: substituted(region.values[name], at) for name in self.fixed} for at in exact]

    def _refuted(self, point: Mapping[str, str], preposition: str, why: str, side: str = "") -> Decision:
        place = f" {preposition} {settings(point)}" if point else ""
        return Decision(False, f"It fails{place}: {why} as {self.trend}{side}. The domain is {self.scope}.", point)

    def _refutation(self) -> Decision | None:
        for path in families.paths(self.question, self.approach):
            found = list(families.families(self.question, self.approach, path))
            ranked = sorted(found, key=lambda family: -families.suspicion(self.question, family, self.name))
            for family in [*found[:2], *ranked[:EXPANDED_FAMILIES]]:
                if cases := attempt(partial(self._along, family, self.integers, self.question), 0.3):
                    self.inside.append(family)
                    if self.domain.complete and not any(holds for _, (holds, _) in cases):
                        return self._along_family(family, cases[0][1][1])
            if self.tied and self.inside and not {"sin", "cos"} & (self.question.lhs - self.question.rhs).operations:
                break
        return None

    def _along_family(self, family: Family, why: str) -> Decision:
        """The index is the trend's own symbol if the path is all the integers, and else a new name."""
        plain = family[self.name] == symbol(self.name)
        unused = (name for name in ("n", "k", "j", "i", "n_") if name not in self.domain.ranges)
        index = self.name if plain else next(unused)
        region, x = Region({}).with_variable(NATURAL, index)
        translator = Eventually(region.with_value(self.name, x), self.prover.signs, x.atoms[0])

        def written(formula: Node) -> str:
            try:
                return exactly(translator.term(formula))
            except Stuck:
                if formula.op == "floor":
                    return f"floor({written(formula.args[0])})"
                if formula.op == "*" and formula.args[0].op == "floor":
                    return f"ceil({written(-formula.args[0].args[0])})"
                return _spelt(formula.at({self.name: symbol(index)}))

        point = {name: written(formula) for name, formula in sorted(family.items()) if name != self.name or not plain}
        return self._refuted(point, "along", why, "" if plain else f" with {index} = 1, 2, 3, …")

    def _uniformly(self) -> str:
        question, uniform = self.question, UniformBounds(self.approach, self.prover)
        a, b = question.lhs, question.rhs
        if question.tends is None:
            above = [uniform.bound(a, b, False, "bound the left side by C times the right")] if question.above else []
            below = [uniform.bound(b, a, True, "bound the right side by C times the left")] if question.below else []
            return " ".join(above + below)
        large = symbol(self.name) if self.rising else call("abs", symbol(self.name)) ** -1
        size = self.name if self.rising else f"(1/{self.name})"
        log = call("log", large)
        rates = {f"{size}^({q})": large ** fmpq(q) for q in (1, "1/2", "1/4", "1/16")}
        rates |= {f"log({size})": log, f"log({size})^(1/4)": log ** fmpq(1, 4), f"log(log({size}))": call("log", log)}
        gap = {"ratio": a / b - 1, "value": a if b is number(0) else a - b, "oo": a, "-oo": -a}[question.tends]
        infinite = question.tends in ("oo", "-oo")
        for words, rate in rates.items():
            if infinite:
                order = Question(gap, rate, below=True)
                way = partial(uniform.bound, rate, gap, True, f"bound {words} by C times the size of the left side")
            else:
                order = Question(gap, rate**-1, above=True)
                way = partial(uniform.bound, gap, rate**-1, False, f"bound the distance from the limit by C/{words}")
            answers = (attempt(partial(self._along, f, self.integers, order), 0.1) for f in self.inside)
            if all(holds for cases in answers for _, (holds, _) in cases or []) and (proof := attempt(way, 0.5)):
                return proof
        raise Stuck("no uniform rate was proved, and no family was found along which it fails")


def _spelt(node: Node) -> str:
    """A formula as text, with every bracket."""
    if not node.args:
        return node.op if node.value is None else str(node.value) if node.op == "symbol" else f"({node.value})"
    parts = list(map(_spelt, node.args))
    return f"({f' {node.op} '.join(parts)})" if node.op in "+*^" else f"{node.op}({', '.join(parts)})"
