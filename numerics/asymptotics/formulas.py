"""A model's tuned parameters and predicted risk, with the conditions under which their formulas hold.

The formulas in `prediction` are for a Gaussian matrix, noise of unit variance and one signal. Here they are carried
over to the model at hand, or refused.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from gaugecheck.errors import InputError
from numerics import prediction
from numerics.asymptotics import prior_risk
from numerics.cones import SAMPLING_LEVEL, Estimate, average, mean_of
from numerics.formulations import PenalisedFit, Program
from numerics.gauges.catalogue import MAX_STORED
from numerics.models.noise import Noise
from numerics.prediction import Entries
from numerics.problem import Array
from numerics.requests import ProgramName, as_request
from numerics.specification import Specification

SAMPLED_ERROR = 0.02  # of a prediction that is sampled through the prox: twice the usual error
LOOSEST = 0.1  # an average over signals that is known less closely than this is no prediction

# ‖z‖² of a user's noise may vary this many times as much as that of Gaussian noise, or by this share of its mean.
_ROUGHEST_NOISE, _STEADY = 2.5, 0.03
_MANY_ROWS = 10**6  # for each column, in the problem that stands for denoising
_CLIPS = np.array([0.5, 1, 2, 4, 8])  # in units of η; Σ min(|xⱼ|, c)² at these explains most of a signal's risk
_EXACT_SIGNALS, _SAMPLED_SIGNALS, _POOL = 48, 8, 4000  # signals whose risk is worked out, and that are only summarised


class PredictedRisk(NamedTuple):
    """Risks, each with the half-width of its 99.9% interval. They are NaN where the program has no solution."""

    risk: Array
    margin: Array


def tuned(model: Specification, key: ProgramName | Program) -> float:
    """The parameter that is best as η → 0."""
    program, _, absolute = as_request(key)
    if program.limits_gauge and model.observe.keeps_scale:  # τ = f(x₀), whatever the matrix and the noise
        return model.tau_star if absolute else 0.0
    if reason := obstacle(model):
        raise InputError(
            f'no formula gives the tuned parameter of {program.name.upper()} {reason}; use parameter = "best"'
        )
    cone, eta = model.cone, model.eta * noise_level(model).estimate
    if not model.matrix.identity:
        return prediction.tuned(program, cone, model.m, eta)
    # The residual is the projection of z on the polar cone, whose squared length is about N − dim.
    residual = math.sqrt(model.N - cone.dimension.estimate)
    return program.parameter_of(PenalisedFit(eta * cone.t, eta * residual, cone.t / (residual or 1.0), 0.0))


def obstacle(model: Specification) -> str:
    """What keeps the formulas from holding, as the end of a sentence; or nothing."""
    matrix, noise = model.matrix, model.noise
    if not model.euclidean:
        return "for a misfit other than ‖r‖"
    if not model.observe.linear:
        return f"for the observation {model.observe}"
    if matrix.identity:
        return "" if noise.gaussian else "for the identity, unless the noise is gaussian"
    if not matrix.independent:
        return f"for the matrix {matrix}"
    if noise.unit_variance:
        return ""
    if noise.infinite_variance:
        return f"for the noise {noise}, which has no variance"
    if not matrix.gaussian:  # only a Gaussian matrix is blind to the direction of z
        return f"for the noise {noise}, unless the matrix is gaussian"
    energies = _energies(noise, model.m)
    steady = energies.std() <= max(_ROUGHEST_NOISE * math.sqrt(2 / model.m), _STEADY) * energies.mean()
    return "" if steady and energies.any() else "for noise whose length is 0, or varies this much between draws"


def noise_level(model: Specification) -> Estimate:
    """The root mean square of the entries of z."""
    if model.noise.unit_variance:
        return Estimate(1.0, 1.0, 1.0)
    variance = mean_of(_energies(model.noise, model.m) / model.m)
    return Estimate(*map(math.sqrt, (variance.estimate, variance.low, variance.high)))


@lru_cache(maxsize=256)
def _energies(noise: Noise, m: int) -> Array:
    rng = np.random.default_rng(0)
    return average(iter(lambda: float(np.sum(noise.draw(rng, m) ** 2)), None), m)


def predicted(
    model: Specification,
    key: ProgramName | Program,
    parameters: ArrayLike | Callable[[float], ArrayLike],
    *,
    precision: int = 1,
) -> PredictedRisk:
    """The risk at each parameter by state evolution. Parameters that depend on f(x₀) are given as a function of it.

    Whatever is sampled has an error `precision` times smaller than usual.
    """
    program = as_request(key).program
    law, identity = model.signal_law, model.matrix.identity
    if reason := obstacle(model) or ("for the square-root Lasso on the identity" * (identity and program.pivotal)):
        raise InputError(f"state evolution gives no prediction {reason}; compare with a second measure instead")
    by_prior = prior_risk.applies(law)
    if model.N > MAX_STORED and not (by_prior or (law.own and law.block == 1)):
        raise InputError(f"a prediction for this gauge and signal needs N at most {MAX_STORED:.0e}")
    level, exact = noise_level(model), law.f.entrywise
    m = _MANY_ROWS * model.N if identity else model.m  # the limit of many rows, each adding η² to the squared residual

    def values(tau_star: float) -> Array:
        given = np.atleast_1d(np.asarray(parameters(tau_star) if callable(parameters) else parameters, dtype=float))
        return np.hypot(given, model.eta * math.sqrt(m - model.N)) if identity and program.limits_residual else given

    def risk(signal: Array | Entries | None, replicate: int = 0, scale: float = level.estimate) -> Array:
        eta = scale * model.eta
        if isinstance(signal, Entries):
            entries = signal._replace(sizes=model.amplitude * signal.sizes)
            return scale**2 * prediction.thresholding_risk(law.f, entries, m, eta, key, values(entries.gauge))
        x0 = None if signal is None else model.amplitude * np.pad(signal, (0, model.N - len(signal)))
        own = values(model.tau_star if x0 is None else law.f.value(x0))
        settings = law.f, model.N, m, model.s, model.amplitude, eta
        return scale**2 * prediction.predicted_risk(*settings, key, own, x0, replicate=replicate)

    typical = prior_risk.expected(law) if by_prior else next(law.examples()) if law.random else law.fixed
    if by_prior:
        mean, margin = prior_risk.limit(law, risk)
    elif law.random:
        mean, margin = _over_signals(model, risk, precision)
    else:
        mean = np.mean([risk(typical, replicate) for replicate in range(1 if exact else precision**2)], axis=0)
        margin = mean * (0.0 if exact else SAMPLED_ERROR / precision)
    if level.margin:
        margin = margin + abs(risk(typical, 0, level.high) - risk(typical))
    return PredictedRisk(mean, margin)


def _over_signals(model: Specification, risk: Callable[[Array, int], Array], precision: int) -> PredictedRisk:
    """The mean risk over a random signal.

    Each risk takes a fixed-point search, so few are worked out. In the ℓ1 family they are regressed on cheap summaries
    of the signal, whose means are taken over many more.
    """
    law, exact = model.signal_law, model.signal_law.f.entrywise
    count = (_EXACT_SIGNALS if exact else _SAMPLED_SIGNALS) * precision**2
    risks = np.array([risk(x, replicate) for replicate, x in enumerate(islice(law.examples(), count))])
    summaries = np.zeros((count, 0))
    if exact:
        clips = _CLIPS[:, None] * model.eta / (model.amplitude or 1.0)
        pool = islice(law.examples(), max(count, min(_POOL * precision**2, MAX_STORED // model.N)))
        summaries = np.array(
            [[np.count_nonzero(x), law.f.value(x), *np.sum(np.minimum(abs(x[x != 0]), clips) ** 2, 1)] for x in pool]
        )
        varying = summaries.std(axis=0) > 1e-9 * summaries.mean(axis=0)
        summaries = (summaries - summaries.mean(axis=0))[:, varying] / summaries.std(axis=0)[varying]
    design = np.column_stack([np.ones(len(summaries)), summaries])
    inverse = np.linalg.pinv(design[:count], 1e-6)
    coefficients, spare = inverse @ risks, count - round(np.trace(inverse @ design[:count]))
    unexplained = np.sum((risks - design[:count] @ coefficients) ** 2, axis=0) / spare
    variance = unexplained * (inverse[0] @ inverse[0]) + (design @ coefficients).var(axis=0) / len(design)
    mean, margin = coefficients[0], scipy.special.stdtrit(spare, (1 + SAMPLING_LEVEL) / 2) * np.sqrt(variance)
    if (margin > LOOSEST * mean).any():
        raise InputError(
            "the risk differs too much between draws of this signal for state evolution to be averaged over it; "
            "fix the signal, or compare with a second measure"
        )
    return PredictedRisk(mean, margin)
