"""What `advise` measures. It is apart from the search, so that only a change here invalidates stored draws."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from checks.experiment import Measured
from checks.grid import Point
from numerics.formulations import LS, Program
from numerics.problem import Fits
from numerics.sampling.draw import Draw, Sample, fit_draws


def losses(at: Point, samples: Iterable[Sample]) -> Measured:
    """By program, losses that are infinite if infeasible and NaN if uncertified; and the numbers of non-zeros."""
    ((model, requests),) = at.plans
    draws = (sample.draw(model) for sample in samples)
    varies = LS in requests and len(model.signal_law.gauges) > 1
    rows = [_at_common_tau(draw, requests) for draw in draws] if varies else fit_draws(draws, requests)
    found = {p.name: np.array([np.where(row[p].infeasible, np.inf, row[p].loss) for row in rows]) for p in requests}
    return found | {f"{p.name} support": np.array([row[p].support for row in rows]) for p in requests}


def _at_common_tau(draw: Draw, requests: Mapping[Program, Sequence[float]]) -> dict[Program, Fits]:
    """Where the signals differ in their gauge, τ must still be the same for them all."""
    offsets = np.array(requests[LS]) + (draw.model.tau_star - draw.tau_star)
    return draw.fit({**requests, LS: np.maximum(offsets, -draw.tau_star)})
