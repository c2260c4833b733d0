"""State evolution for a signal with independent entries, in the ℓ1 family.

The prediction is the classical limit, in which every value of the prior occurs exactly as often as expected. At a
finite N the counts vary between draws, and the risk is not linear in them, so the mean risk is not the limit. The
margin is that difference, worked out by varying one binomial count at a time: first that of the non-zeros, and then
how they divide among ranges of size. These counts are uncorrelated, so to second order their effects add.
"""

from collections.abc import Callable, Iterator

import numpy as np

from gaugecheck.errors import InputError
from numerics.models.binomial import gauss_rule
from numerics.prediction import Entries
from numerics.problem import Array, Indices
from numerics.signal_law import SignalLaw

_MOST_WEIGHTS = 4  # distinct ones; each multiplies the work, and with more it is quicker to sample signals
_RANGES = 4  # of size, among which the non-zeros are divided
_NODES = 6  # for the number of non-zeros; they reach 3.3 standard deviations, to see a phase transition nearby
_SAFETY = 1.25  # on the margin, for the terms beyond the second order
_LOOSEST = 0.5  # a limit that is further than this share from the mean risk is no prediction of it


def applies(law: SignalLaw) -> bool:
    return law.prior is not None and law.f.entrywise and len(_classes(law)[0]) <= _MOST_WEIGHTS


def expected(law: SignalLaw) -> Entries:
    """The signal with the expected counts. For each weight in turn come the zeros, and then the rising sizes."""
    assert law.prior
    (sizes, chances), density, (weights, members) = law.prior.atoms, law.prior.density, _classes(law)
    counts = np.outer(members, np.append(1 - density, density * chances))
    return Entries(np.tile(np.append(0.0, sizes), len(weights)), weights.repeat(counts.shape[1]), counts.ravel())


def limit(law: SignalLaw, risk: Callable[[Entries], Array]) -> tuple[Array, Array]:
    """The risk in the limit, and how far the mean risk at this N may be from it."""
    entries = expected(law)
    centre = risk(entries)
    margin = np.zeros_like(centre)
    for signals, weights in _variations(entries):
        margin += _SAFETY * abs(weights @ np.array([risk(signal) for signal in signals]) - centre)
    solved = ~np.isnan(centre)
    # Where only some draws have a solution there is no mean risk.
    centre[np.isnan(margin)] = np.nan
    if solved.any() and not (margin <= _LOOSEST * centre)[np.argmin(np.nan_to_num(centre, nan=np.inf))]:
        raise InputError(
            "at this N the risk differs too much between draws from the prior for state evolution to give its mean; "
            "raise N, fix the signal, or compare with a second measure"
        )
    return centre, margin


def _classes(law: SignalLaw) -> tuple[Array, Array]:
    """The distinct weights, and how many entries have each."""
    if law.f.weights is None:
        return np.ones(1), np.array([float(law.N)])
    weights, members = np.unique(law.f.weights, return_counts=True)
    return weights, members.astype(float)


def _variations(entries: Entries) -> Iterator[tuple[list[Entries], Array]]:
    """For each count that varies, a few signals and their weights in a mean over it."""
    sizes, weights, counts = entries
    for weight in np.unique(weights):
        zeros, *others = np.flatnonzero(weights == weight)
        rest = np.array(others)
        yield from _varied(entries, rest, np.array([zeros]), _NODES)
        # Ranges carry equal shares of the gauge, unless the sizes are few enough to stand alone.
        shares = np.cumsum(sizes[rest] * counts[rest])
        ends = np.searchsorted(shares, shares[-1] * np.arange(1, _RANGES) / _RANGES).clip(1)
        for end in (np.unique(ends) if len(rest) > _RANGES else np.arange(1, len(rest)))[::-1]:
            yield from _varied(entries, rest[end:], rest := rest[:end], 2)


def _varied(entries: Entries, first: Indices, second: Indices, nodes: int) -> Iterator[tuple[list[Entries], Array]]:
    """Two sets of entries keep their total count, and divide it binomially."""
    one, other = entries.counts[first].sum(), entries.counts[second].sum()
    if not (one > 0 and other > 0):
        return
    total = one + other
    drawn, weights = gauss_rule(trials := max(total, 1.0), one / total, nodes)
    signals = [entries._replace(counts=entries.counts.copy()) for _ in drawn]
    for signal, share in zip(signals, drawn / trials, strict=True):
        signal.counts[first] *= share * total / one
        signal.counts[second] *= (1 - share) * total / other
    yield signals, weights
