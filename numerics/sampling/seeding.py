"""The one scheme by which draws are seeded."""

from numpy.random import SeedSequence

from numerics.sampling.draw import Sample


def numbered_sample(seed: int, stream: tuple[int, ...], number: int) -> Sample:
    """Its randomness depends on these three and on nothing else. The draws of a stream share their fixed matrices."""
    return Sample(*(SeedSequence(seed, spawn_key=(*stream, index)) for index in (number + 1, 0)))
