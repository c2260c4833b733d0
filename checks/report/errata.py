"""The page of errata, written from the catalogue: `python -m checks.report.errata > docs/errata.md`."""

import textwrap

from checks.catalogue import claims as catalogue
from theory import Claim
from theory.claims import Erratum

_INTRODUCTION = """\
# Errata

None of these overturns a main result of either paper. They were found by models reading the papers' text, and the
authors have not confirmed them. Our copy of Stojnic's paper has lost most of its digits, so a judgement there may rest
on a reconstruction. Settings for which a paper gives two values are in [figures](figures.md).

Each entry stands under its place in the paper, and ends with a command. `gaugecheck run` tests the printed form and
reports it refuted, beside the form that holds. `gaugecheck show` marks an entry that rests on reading the paper.
"""
CLASSES = {
    "error": ("Errors", "A statement, or a step of a proof, is wrong as it was meant."),
    "slip": ("Slips of a word or symbol", "What is meant is clear, and is right."),
    "unstated condition": (
        "Degenerate corners and unstated conditions",
        "A statement or step needs a condition that is not written down. The cases of interest meet it.",
    ),
}
"""For each kind of erratum, its heading and what it means."""


def _entry(erratum: Erratum, claims: list[Claim]) -> str:
    authors = claims[0].source.paper.authors if claims[0].source else ""
    words = f"- **{authors}. {erratum.place}.** {erratum.text}"
    command = f"show {claims[0].id}" if erratum.printed is None else f"run {' '.join(claim.id for claim in claims)}"
    return f"{textwrap.fill(words, 120, subsequent_indent='  ', break_on_hyphens=False)}\n  `gaugecheck {command}`"


def page() -> str:
    claims: dict[Erratum, list[Claim]] = {}  # a claim and its signed twin share their errata
    for claim in catalogue().values():
        for erratum in claim.errata:
            claims.setdefault(erratum, []).append(claim)
    blocks = [_INTRODUCTION.strip()]
    for kind, (heading, meaning) in CLASSES.items():
        blocks += [f"## {heading}", meaning]
        blocks += [_entry(erratum, sharing) for erratum, sharing in claims.items() if erratum.kind == kind]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    print(page(), end="")
