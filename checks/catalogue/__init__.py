"""What a target stands for. A target is a suite, id, glob, file, folder, dict or Claim; each becomes checks."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from checks.catalogue import plugins, scripts
from checks.catalogue.entry import Entry, conjecture_files
from checks.execution.settings import Scale
from checks.experiment.definition import DECLARED, Experiment, Measure
from checks.experiment.guard import guarded
from gaugecheck.errors import InputError, unknown
from theory import Claim

if TYPE_CHECKING:
    from checks.decision.check import Check

Target: TypeAlias = str | Path | Mapping[str, Any] | Claim


def resolve(targets: Sequence[Target], scale: Scale) -> "list[Check]":
    """A check for each claim that the targets name. No target means every installed claim."""
    found = [entry.check(scale) for entry in select(targets)]
    for name, count in Counter(check.claim.id for check in found).items():
        if count > 1:
            raise InputError(f"two targets have the id {name!r}; give one of them another with the key `id`")
    return found


def one(target: Target, scale: Scale, experiments: Sequence[Measure] = ()) -> "Check":
    """The check of a single claim. A Claim may come with its experiments, as functions under `@experiment`."""
    if experiments and not isinstance(target, Claim):
        raise InputError("experiments can be given only with a Claim")
    first, *others = [_live(target, experiments)] if isinstance(target, Claim) else select([target])
    if others:
        example = f"; name one, such as {first.target}" * bool(first.target)
        raise InputError(f"{str(target)!r} names {1 + len(others)} claims, where one is wanted{example}")
    return first.check(scale)


def claims() -> dict[str, Claim]:
    """The installed claims that are written in Python, by id, in the order of their papers."""
    return {entry.id: entry.source for entry in select([]) if isinstance(entry.source, Claim)}


def select(targets: Sequence[Target]) -> list[Entry]:
    """What the targets name, in order and each once."""
    return list({entry.key: entry for target in targets or ["*"] for entry in _entries(target)}.values())


def _entries(target: Target) -> list[Entry]:
    """A name in the catalogue comes before a file or folder of that name. What can only be a path loads no paper."""
    if isinstance(target, Claim):
        return [_live(target)]
    if isinstance(target, Mapping):
        return [Entry(target)]
    if not isinstance(target, str | Path):
        raise InputError(f"a target is a name, a path, a dict or a Claim, not {type(target).__name__}")
    name, exists = str(target), os.path.exists(target)  # noqa: PTH110  (Path.exists raises for a name that is too long)
    file, _, pattern = name.rpartition(":")
    if file.lower().endswith(".py"):
        entries = _at(Path(file))
        if found := _matching(pattern, entries):
            return found
        raise unknown(f"claim in {file}:", pattern, [entry.id for entry in entries])
    if name.lower().endswith((".toml", ".py")) or (exists and (isinstance(target, Path) or os.sep in name)):
        return _at(Path(name))
    entries, broken = plugins.installed()
    suites = [suite for entry in entries for suite in entry.suites]
    found = [entry for entry in entries if name in entry.suites] or _matching(name, entries)
    if exists and not found and name not in broken:
        return _at(Path(name))
    if broken and (name in broken or name not in {*suites, *(entry.id for entry in found)}):
        raise InputError(broken.get(name) or f"cannot look for {name!r}: {'; '.join(broken.values())}")
    if not found:
        raise unknown("claim or suite", name, [*suites, *(entry.id for entry in entries)])
    plugins.require_unique(found)
    return found


def _matching(pattern: str, entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.id == pattern or fnmatchcase(entry.id, pattern)]


def _at(path: Path) -> list[Entry]:
    if os.path.isdir(path):  # noqa: PTH112
        if not (files := conjecture_files(path)):
            raise InputError(f"the folder {path} holds no conjecture file (.toml)")
        return [Entry(file, str(file)) for file in files]
    return scripts.entries(path) if path.suffix.lower() == ".py" else [Entry(path, str(path))]


def _live(claim: Claim, functions: Sequence[Measure] = ()) -> Entry:
    return Entry.of(claim, "", partial(_live_experiments, claim, functions))


def _live_experiments(claim: Claim, functions: Sequence[Measure]) -> list[Experiment]:
    """Those given, or else those declared for the claim's id in this session: of each name, the latest."""
    packages = plugins.packages()
    declared = [each for each in DECLARED if claim.id in each.claims and each.package not in packages]
    if functions:
        declared = []
        for function in functions:
            if not (own := [each for each in DECLARED if each.experiment.measure is function]):
                raise InputError(f"{getattr(function, '__name__', function)} is no experiment; put @experiment on it")
            declared.append(next((each for each in reversed(own) if claim.id in each.claims), own[-1]))
    latest = {each.experiment.name: each.experiment for each in declared}
    if functions and len(latest) < len(set(functions)):
        raise InputError("two of the experiments have one name; give each function its own")
    return [guarded(experiment) for experiment in latest.values()] or plugins.experiments_of(claim)
