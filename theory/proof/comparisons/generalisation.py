"""A stronger claim that is easier to prove, in which a formula that the hypotheses share is any real number."""

from dataclasses import replace
from functools import cache
from itertools import count

from theory.exact.budget import Stuck
from theory.exact.tree import Node, symbol
from theory.proof.cases.domain import Domain
from theory.proof.cases.regions import REAL

TRANSCENDENTAL = frozenset({"log", "exp", "erfc", "erfinv", "gamma", "binomial", "root"})


def generalised(claim: Node, domain: Domain) -> tuple[Node, Domain, list[str]]:
    """The new claim, its domain, and the new symbols. Each point of the old domain has an image in the new one."""
    stated = {node for condition in domain.conditions for node in condition.walk()}
    unused = (name for index in count() if (name := f"T{index or ''}") not in domain.ranges)
    names: dict[Node, str] = {}

    @cache
    def replaced(node: Node, naming: bool) -> Node:
        if naming and node in stated and node.symbols and node.operations & TRANSCENDENTAL:
            names[node] = next(unused)
        if node in names:
            return symbol(names[node])
        if node.op == "root" or not node.args:
            return node
        return Node(node.op, tuple(replaced(arg, naming) for arg in node.args))

    claim = Node(claim.op, (replaced(claim.args[0], True),))
    if not names:
        raise Stuck("the claim shares no formula with its hypotheses")
    wider = replace(domain, conditions=tuple(replaced(condition, False) for condition in domain.conditions))
    needed = set().union(*map(wider.tied_to, claim.symbols))
    ranges = {name: domain.ranges.get(name, REAL) for name in sorted(needed)}
    conditions = tuple(condition for condition in wider.conditions if condition.symbols <= needed)
    return claim, replace(domain, ranges=ranges, conditions=conditions), list(names.values())
