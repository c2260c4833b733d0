"""Results and claims as text for a terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from checks.report.verdicts import Results
from checks.results import Verdict, tally
from gaugecheck.escapes import printable
from theory import Claim, latex, text
from theory.statement import parts
from theory.symbols import symbols_in

_COLOURS = {"proved": "blue", "supported": "green", "refuted": "red", "inconclusive": "yellow", "measured": "cyan"}


def verdicts(results: Results) -> None:
    """A line for each claim, and its reason where that is news."""
    console, width = Console(highlight=False), max(len(printable(claim.id)) for claim in results.claims)
    for claim in results.claims:
        controls = f"{claim.controls_refuted} of {len(claim.controls)} controls refuted" if claim.controls else ""
        console.print(
            Text.assemble(
                (f"{claim.verdict:13}", _COLOURS[claim.verdict]), f"{printable(claim.id):{width}}  ", (controls, "dim")
            )
        )
        if len(results.claims) <= 8 or not claim.verdict.passes:
            reasons = (
                [finding.reason for finding in claim.findings] if claim.verdict == Verdict.MEASURED else [claim.reason]
            )
            console.print(Padding(Text(printable("\n".join(reasons))), (0, 0, 0, 13), expand=False))
        if claim.replay:
            console.print(Text(f"{'':13}{printable(claim.replay)}"), soft_wrap=True)
    if len(results.claims) > 1:
        console.print(tally(results.claims))


def statement(claim: Claim, as_latex: bool) -> str:
    show = latex if as_latex else text
    statements = [] if claim.statement is None else parts(claim.statement)
    sections: dict[str, Sequence[str]] = {
        "Source": [str(claim.source)] if claim.source else [],
        "Hypotheses": [given if isinstance(given, str) else show(given) for given in claim.given],
        "Statement": [show(part) for part in statements],
        "Tolerance": [] if claim.tolerance is None else [f"{100 * claim.tolerance:g}%, relative"],
        "Symbols": [
            f"{show(s)}{'' if s.definition is None else f' = {show(s.definition)}'}: {s.meaning}"
            for s in symbols_in(*statements, *claim.conditions, *claim.falsehoods)
            if s.meaning
        ],
        "Erratum": [
            f"({erratum.kind}) {erratum.note}"
            + ("" if erratum.printed is None else f" As printed: {show(erratum.printed)}")
            for erratum in claim.errata
        ],
        "Controls": [show(control) for control in claim.controls],
    }
    blocks = ["\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines]
    return printable("\n\n".join([f"{claim.id}: {claim.title}".removesuffix(": "), *blocks]))
