"""Targets as checks."""

from collections.abc import Sequence
from pathlib import Path

from checks.decision.check import Check
from checks.execution.settings import Scale
from checks.experiment.definition import at_scale, registry
from checks.selection import SUITES, select
from gaugecheck.errors import InputError
from theory import Claim


def one(target: str, scale: Scale) -> Check:
    first, *others = select([target])
    if others:
        raise InputError(f"{target!r} names {1 + len(others)} claims, where one is wanted")
    return _check_of(first, scale)


def checks(targets: Sequence[str], scale: Scale) -> list[Check]:
    found = [_check_of(entry, scale) for entry in select(targets)]
    ids = [check.claim.id for check in found]
    if repeated := next((name for name in ids if ids.count(name) > 1), None):
        raise InputError(f"two targets have the id {repeated!r}; give one of them another with the key `id`")
    return found


def _check_of(entry: Claim | Path, scale: Scale) -> Check:
    if isinstance(entry, Claim):
        return Check(entry, entry.id, [at_scale(experiment, scale) for experiment in registry().get(entry.id, [])])
    from checks import conjecture

    return conjecture.load(entry, scale, target=entry.stem if SUITES in entry.parents else str(entry))
