"""What the paper says of its figures, made definite. The measures and thresholds are ours."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from checks.figures import Assertion, between, greatest, rising
from checks.grid import describe, number
from checks.papers.berk.figures.curves import NormalisedCurve, Study
from numerics.formulations import BP, LS, QP, Program
from numerics.model import Model


def _place(study: Study, *names: str) -> str:
    return describe({name.replace("eta", "η"): getattr(study.setting, name) for name in names or ("m", "N", "eta")})


def _by_program(study: Study, read: Callable[[NormalisedCurve], float]) -> dict[str, float]:
    return {program.name.upper(): read(curve) for program, curve in study.curves.items()}


def _bounded(values: Mapping[str, tuple[float, float]]) -> str:
    def text(low: float, high: float) -> str:
        return f"at least {number(low)}" if high == np.inf else " to ".join(dict.fromkeys(map(number, (low, high))))

    return "; ".join(f"{name}: {text(*ends)}" for name, ends in values.items())


def _falling(statement: str, values: Mapping[str, tuple[float, float]]) -> Assertion:
    """Whatever the values are within their bounds."""
    return Assertion(statement, all(a[0] > b[1] for a, b in pairwise(values.values())), _bounded(values))


def narrowest(study: Study, program: Program, *, factor: float = 1, one_draw: bool = False) -> Assertion:
    widths = {p.name.upper(): (curve.first_draw() if one_draw else curve).width for p, curve in study.curves.items()}
    ours, how = (
        program.name.upper(),
        f"{f', by a factor of {factor:g}' * (factor > 1)}{' on the first draw' * one_draw}",
    )
    holds = all(factor * widths[ours][1] < low for name, (low, _) in widths.items() if name != ours)
    return Assertion(f"{ours} has the least width{how} ({_place(study)}).", holds, _bounded(widths))


def narrowing(studies: Sequence[Study], program: Program, change: str, *names: str) -> Assertion:
    widths = {_place(study, *names): study.curves[program].width for study in studies}
    return _falling(f"The width of {program.name.upper()} shrinks as {change}.", widths)


def qp_shape(studies: Sequence[Study]) -> Iterator[Assertion]:
    def each(read: Callable[[NormalisedCurve], float]) -> dict[str, float]:
        return {_place(study, "m"): read(study.curves[QP]) for study in studies}

    falls = each(lambda curve: -curve.slope(0.5, 0.9))
    yield between("From ρ = 1.5 to 3, QP's log-slope is 2 ± 0.25.", 1.75, 2.25, each(lambda curve: curve.slope(1.5, 3)))
    yield between("From ρ = 0.5 to 0.9, QP's loss falls with a log-slope steeper than 2.", 2, np.inf, falls)
    yield rising("That fall steepens as δ grows.", falls)
    ratios = each(lambda curve: curve.at(0.5) / curve.at(2))
    yield between("Halving λ costs more than doubling it: the ratio of the losses exceeds 1.", 1, np.inf, ratios)


def bp_is_suboptimal(study: Study) -> Assertion:
    minima = _by_program(study, lambda curve: curve.exact.least)
    return greatest(f"BP has the greatest least average loss ({_place(study)}).", "BP", minima)


def bp_scatters(study: Study) -> Iterator[Assertion]:
    statement = f"The draws' own optima scatter most for BP, {{}} ({_place(study)})."
    yield greatest(statement.format("in log ρ"), "BP", _by_program(study, lambda curve: curve.scatter))
    yield greatest(
        statement.format("in widths"), "BP", _by_program(study, lambda curve: curve.scatter / curve.width[0])
    )


def fits_are_close(study: Study) -> Assertion:
    misfits = {program.name.upper(): study.misfit(program) for program in study.smoothing}
    statement = f"Near the minimum, the RBF fits have a relative error of at most 0.25 ({_place(study)})."
    return between(statement, 0, 0.25, misfits)


def too_few_rows(study: Study, delta: float) -> Assertion:
    at = study.setting
    rows = {"m": round(delta * at.N), "statistical dimension": Model(at.N, at.m, at.s).dim}
    return rising(f"δ = {delta:g} would lie beyond the phase transition (computed, not simulated).", rows)


def partly_resolved(study: Study, program: Program) -> Assertion:
    rho, span = study.cloud(program)[0], study.setting.span
    covered = np.log(min(rho.max(), span) / max(rho.min(), 1 / span)) / np.log(span**2)
    statement = f"QP's solutions cover only part of the plotted range of {program.name.upper()} ({_place(study)})."
    return rising(statement, {"share covered": float(covered), "all": 1})


def staircase(curves: Mapping[Program, NormalisedCurve]) -> Iterator[Assertion]:
    ls, qp, bp = curves[LS], curves[QP], curves[BP]
    yield _falling("QP has a greater width than BP.", {"QP": qp.width, "BP": bp.width})
    yield _falling(
        "To the right, LS goes farther than BP before it doubles.", {"LS": ls.reach(2, 1), "BP": bp.reach(2, 1)}
    )
    yield rising("Halving τ costs more than doubling σ.", {"BP at 2": bp.at(2), "LS at ½": ls.at(0.5)})
