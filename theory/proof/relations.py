"""A relation under hypotheses, in each of some cases, within one budget."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import sympy as sp

from gaugecheck.errors import InputError
from theory.printing import text
from theory.proof.asymptotics import Follower
from theory.proof.comparisons import Comparer
from theory.proof.decision import Decision, EmptyDomain, settings
from theory.proof.domain import Domain, linked
from theory.proof.goals import Prover
from theory.proof.growth import Question
from theory.proof.inequalities import new_prover
from theory.proof.tree import Node, call, difference, infinity, number, tree
from theory.proof.work import STEPS, Stuck, budget
from theory.statement import Asymptotic, AtLeast, Below, BigO, BigOmega, Equal, Relation, Tends, Toward


def decide(
    relation: Relation,
    hypotheses: Sequence[sp.Basic] = (),
    cases: Sequence[Mapping[sp.Symbol, sp.Expr]] = (),
    steps: int = STEPS,
) -> Decision:
    """Prove or refute a relation wherever the hypotheses hold. Each case gives some symbols exact values.

    >>> from theory.formula import parse_claim, parse_condition
    >>> decide(parse_claim("x + 1/x >= 2"), [parse_condition("x != 0")]).point
    {'x': '-1'}
    """
    decisions: list[Decision] = []
    with budget(steps):
        for decision in _decisions(relation, hypotheses, cases or [{}]):
            decisions.append(decision)
            if decision.holds is False:
                break
    first = min(decisions, key=lambda decision: (False, None, True).index(decision.holds))
    reason = (
        f"It holds in all {len(decisions)} cases. {first.reason}" if first.holds and decisions[1:] else first.reason
    )
    return replace(first, reason=reason, tried=[sides for decision in decisions for sides in decision.tried])


def _decisions(
    relation: Relation, hypotheses: Sequence[sp.Basic], cases: Sequence[Mapping[sp.Symbol, sp.Expr]]
) -> Iterator[Decision]:
    prover, words, found = new_prover(), "", False
    for case in cases:
        given = {name.name: text(value) for name, value in sorted(case.items(), key=str) if value != name}
        for toward in relation.trends if isinstance(relation, Asymptotic) else [None]:
            try:
                values = {name.name: tree(value) for name, value in case.items() if value != name}
                words = (domain := Domain.of(relation, hypotheses, values)).words
                decision = _decide(relation, toward, domain, values, prover)
            except EmptyDomain:
                continue
            except (Stuck, RecursionError) as obstacle:
                cause = obstacle if isinstance(obstacle, Stuck) else "it is nested too deeply"
                decision = Decision(None, f"It was neither proved nor refuted{f' for {words}' * bool(words)}: {cause}.")
            found = True
            reason = (
                f"At {settings(given)}, {decision.reason[0].lower()}{decision.reason[1:]}" if given else decision.reason
            )
            yield replace(
                decision, reason=reason, point={} if decision.holds is not False else given | dict(decision.point)
            )
    if not found:
        among = f" among {words}" if words else ""
        raise InputError(
            f"no point{among} meets the condition in `where` and leaves no side of {text(relation)} undefined"
        )


def _decide(
    relation: Relation, toward: Toward | None, domain: Domain, values: Mapping[str, Node], prover: Prover
) -> Decision:
    if toward is None:
        larger, smaller = relation.args if isinstance(relation, AtLeast) else relation.args[::-1]
        sign = "=" if isinstance(relation, Equal) else ">" if isinstance(relation, Below) else ">="
        finite = not any(map(infinity, relation.args))
        sides = (tree(relation.lhs).at(values), tree(relation.rhs).at(values)) if finite else None
        return Comparer(call(sign, difference(larger, smaller).at(values)), sides, domain, prover).decide()
    name, endless = toward.symbol.name, infinity(relation.rhs) if isinstance(relation, Tends) else 0
    if name not in domain.ranges:
        raise Stuck(f"{name} has a fixed value")
    lhs, rhs = tree(relation.lhs).at(values), number(1) if endless else tree(relation.rhs).at(values)
    if isinstance(relation, Tends):
        moves = rhs.symbols & linked([name], (condition.symbols for condition in domain.conditions))
        tends: Literal["ratio", "value", "oo", "-oo"] = (
            "ratio" if moves else "oo" if endless > 0 else "-oo" if endless else "value"
        )
        question = Question(lhs, rhs, tends=tends)
    else:
        question = Question(lhs, rhs, above=not isinstance(relation, BigOmega), below=not isinstance(relation, BigO))
    return Follower(question, domain, name, toward.rising, prover).decide()
