"""From a claim to its result: draw, judge, and draw again until it is decided."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal

import numpy as np
import sympy as sp

from checks import study, summary
from checks.batch import batches, columns_of
from checks.experiment import Experiment, prepared
from checks.judge import Judge
from checks.results import Finding, Result, Verdict, weakest
from checks.runner import Job
from checks.store import Arrays
from checks.table import Cell, Table
from gaugecheck.errors import InputError
from theory import Claim
from theory.statement import Statement, Toward


@dataclass(frozen=True)
class Inquiry:
    """A claim and the means to check it. Built-in claims and conjecture files both become one."""

    claim: Claim
    target: str
    """What `gaugecheck run` takes to repeat it."""
    experiments: Sequence[Experiment] = ()
    data: Table | None = None
    """Measurements made elsewhere."""
    cases: tuple[sp.Dict, ...] = ()
    """Exact values for a statement with nothing to measure."""
    expected: Literal["supported", "refuted", "open"] = "supported"
    typed: Mapping[Statement, str] = field(default_factory=dict)
    """Statements as their author wrote them."""
    measures: Sequence[str] = ()
    """Symbols to report whether or not the statement uses them."""
    trends: Sequence[Toward] = ()
    """For a study, where to fit a law."""
    exhaustive: bool = False
    """Use every draw allowed unless refuted, as a search for a rare counterexample must."""


@dataclass(frozen=True)
class Outcome:
    result: Result
    tables: Sequence[Table] = ()
    failure: Exception | None = None


def pursue(inquiry: Inquiry, seed: int) -> Job[Outcome]:
    """Whatever goes wrong becomes this claim's result, and leaves the others alone."""
    try:
        return (yield from _decide(inquiry, seed))
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        cause = " ".join(cause.split())
        stopped = replace(summary.stated(inquiry), reason=f"The check stopped on an error: {cause}", error=cause)
        return Outcome(stopped, failure=error)


def _decide(inquiry: Inquiry, seed: int) -> Job[Outcome]:
    inquiry = replace(inquiry, experiments=(yield from prepared(inquiry.experiments)))
    claim = inquiry.claim
    tables: dict[Experiment, Table] = {}
    looks, more = dict.fromkeys(inquiry.experiments, 0), list(inquiry.experiments)
    while True:
        looks |= {experiment: looks[experiment] + 1 for experiment in more}
        wanted = {e: [list(batches(e, cell, looks[e], seed)) for cell in range(len(e.cells))] for e in more}
        arrived = iter((yield [batch for cells in wanted.values() for cell in cells for batch in cell]) if more else [])
        for experiment in more:
            experiment.files.require_unchanged()
        tables |= {e: tabulate(e, [list(islice(arrived, len(cell))) for cell in cells]) for e, cells in wanted.items()}
        judge = Judge(claim, [inquiry.data] if inquiry.data else list(tables.values()), inquiry.cases)
        if claim.statement is None:
            findings = study.findings(judge, inquiry.measures, inquiry.trends)
        else:
            findings = judge.findings(claim.statement)
        controls = [judge.findings(control) for control in claim.falsehoods]
        open_ = _open(findings, controls, inquiry.exhaustive)
        more = [e for e in inquiry.experiments if e.name in open_ and looks[e] < len(e.looks())]
        if not more:
            return Outcome(summary.result(inquiry, judge, findings, controls), judge.tables)


def _open(findings: list[Finding], controls: list[list[Finding]], exhaustive: bool) -> set[str]:
    """The experiments of which more draws could change the result."""
    if weakest(findings).verdict == Verdict.REFUTED:
        return set()
    undecided = [finding for finding in findings if exhaustive or finding.verdict == Verdict.INCONCLUSIVE]
    for control in controls:
        if weakest(control).verdict != Verdict.REFUTED:
            undecided += [finding for finding in control if finding.verdict == weakest(control).verdict]
    return {finding.experiment for finding in undecided if not finding.lasting}


def tabulate(experiment: Experiment, cells: list[list[Arrays]]) -> Table:
    gather = experiment.gather or dict
    made = [
        Cell(np.concatenate(calls), gather(columns_of(a))) for calls, a in zip(experiment.cells, cells, strict=True)
    ]
    return Table(experiment.name, experiment.grid, made, experiment.exact, experiment.margins)
