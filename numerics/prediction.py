"""Tuned parameters, and the risk that state evolution predicts for Gaussian A and z.

In units of η, every program behaves like a denoiser h = prox(u + κ·g, θ) − u at some noise level κ and threshold θ.
With R = E‖h‖² and the degrees of freedom d = E⟨g, h⟩/κ,

    κ² = 1 + R/m,    λ = θ·(1 − d/m),    σ = κ·√m·(1 − d/m),    ν = θ/(κ·√m),    τ = E f(u + h),

and d ≤ m, with equality where the fit interpolates. This is a limit of large m and dim. It leaves out the fluctuation
of ‖z‖, which dominates the risk of BP when dim is below √m.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy
from numpy.typing import ArrayLike

from gaugecheck.errors import InputError
from numerics.cones import FAR, STANDARD_ERROR, Cone, magnitudes_of
from numerics.formulations import PenalisedFit, Program
from numerics.gauges import FullGauge
from numerics.gauges.base import Shrinkage, norm
from numerics.gauges.magnitudes import Magnitudes
from numerics.gauges.roots import RootFinder
from numerics.problem import Array
from numerics.requests import ProgramName, Request, as_request

_STRATA, _KEPT_ENTRIES = 64, 200_000
_HUGE = 1e9
_SOLVED_ERROR = 0.0085  # aimed at for each half of a pair, where a prox takes a solve; 0.6% for the two together
_MAX_POOL, _POOL_ENTRIES = 4000, 10**7


class _Moments(NamedTuple):
    risk: float  # R
    freedom: float  # d
    excess: float  # E f(u + h) − f(u)
    gauge: float  # E f(u + h)


class Entries(NamedTuple):
    """A signal as the ℓ1 family sees it: each pair of |xⱼ| and weight, and its count, which need not be whole."""

    sizes: Array
    weights: Array
    counts: Array

    @property
    def gauge(self) -> float:
        return float(self.counts @ (self.sizes * self.weights))


_Denoiser: TypeAlias = Callable[[float, float], _Moments]


def tuned(program: ProgramName | Program, cone: Cone, m: int, eta: float) -> float:
    """The best parameter as η → 0: the offset τ − f(x₀) = 0, λ = η·t·√(1 − dim/m), σ = η·√(m − dim), ν = t/√m."""
    request, dim = as_request(program), cone.dimension.estimate
    if request.absolute:
        raise InputError("tuned τ is f(x₀), which depends on the amplitude; ask for ls_offset")
    residual, ratio = eta * math.sqrt(m - dim) if m > dim else math.nan, cone.t / math.sqrt(m)
    if math.isnan(value := request.program.parameter_of(PenalisedFit(residual * ratio, residual, ratio, 0.0))):
        name = request.program.name
        raise InputError(
            f"{name} has no tuned parameter beyond the phase transition: m = {m}, dim = {dim:.1f}; "
            'use parameter = "best"'
        )
    return value


def predicted_risk(
    gauge: FullGauge,
    N: int,
    m: int,
    s: int,
    amplitude: float,
    eta: float,
    program: ProgramName | Program,
    parameters: ArrayLike,
    x0: Array | None = None,
    *,
    replicate: int = 0,
) -> Array:
    """E‖x − x₀‖²/η² at each parameter, or NaN where there is no prediction.

    The signal is `x0` as it stands, or else `amplitude` times the gauge's own kind. LS takes the fit of least gauge.
    Outside the ℓ1 family the risk is sampled, on other draws for each `replicate`.
    """
    request = as_request(program, parameters)
    if eta == 0:
        return np.full(request.values.shape, np.nan)
    if gauge.entrywise:
        return thresholding_risk(gauge, _entries(gauge, N, s, amplitude, x0), m, eta, program, parameters)
    level = amplitude * gauge.signal_gauge(N, s) if x0 is None else gauge.value(x0)
    with np.errstate(all="ignore"):
        u = (amplitude * gauge.signal(np.random.default_rng(0), N, s) if x0 is None else x0) / eta
        cut = min(1.0, FAR / (norm(u) or 1.0))
        if cut < 1 and x0 is not None:
            return np.full(request.values.shape, np.nan)
        risks = _curve(_sampled(gauge, u * cut, replicate), m, request, level, eta, rough=gauge.iterative)
    # When all parts of the signal are this large, a risk far below ‖u‖² no longer depends on their size.
    return np.where(risks < (1e-8 * FAR**2 if cut < 1 else math.inf), risks, np.nan)


def thresholding_risk(
    gauge: FullGauge, entries: Entries, m: int, eta: float, program: ProgramName | Program, parameters: ArrayLike
) -> Array:
    """The same in the ℓ1 family, by closed forms. The cost is that of the distinct entries, whatever N is."""
    request = as_request(program, parameters)
    if eta == 0:
        return np.full(request.values.shape, np.nan)
    with np.errstate(all="ignore"):
        denoiser = _thresholding(gauge, entries.sizes / eta, entries.weights, entries.counts)
        risks = _curve(denoiser, m, request, entries.gauge, eta)
    return np.where(risks < math.inf, risks, np.nan)


def _curve(denoiser: _Denoiser, m: int, request: Request, level: float, eta: float, *, rough: bool = False) -> Array:
    risks, noise, threshold = np.full(request.values.shape, np.nan), RootFinder(), RootFinder()
    for i, target in sorted(request.targets(level, eta), key=lambda pair: pair[1].parameter):
        risks[i] = _evolve(denoiser, m, *target, noise, threshold, rough=rough)
    return risks


def _evolve(
    denoiser: _Denoiser,
    m: int,
    program: Program,
    parameter: float,
    noise: RootFinder,
    threshold: RootFinder,
    *,
    rough: bool = False,
) -> float:
    """An outer search for R, and for each R an inner search for θ/κ."""
    at, ratio = _Moments(math.nan, math.nan, math.nan, math.nan), math.nan
    root = math.sqrt(m)

    def mismatch(kappa: float, ratio: float) -> float:
        nonlocal at
        at = denoiser(kappa, kappa * ratio)
        spare = m - float(at.freedom)
        fit = PenalisedFit(kappa * ratio * spare / m, kappa * spare / root, ratio / root, at.excess)
        gap = min(spare, program.mismatch(parameter, fit))
        return 0.0 if gap < 0 and at.gauge == 0 and spare > 0 else gap

    def imbalance(risk: float) -> float:
        nonlocal ratio
        ratio = threshold.find(partial(mismatch, math.sqrt(1 + risk / m)), 2e-4 if rough else 1e-8)
        return risk - at.risk if ratio >= 0 else math.nan

    risk = noise.find(imbalance, 2e-3 if rough else 1e-6)
    infeasible = program.limits_residual and ratio == 0 and mismatch(math.sqrt(1 + risk / m), 0.0) > 1e-6 * root
    found = at.risk
    # With no rows to spare there is no fixed point, and the search ends where rounding has swallowed the 1 in κ².
    spurious = risk > _HUGE * m and not imbalance(2 * risk) > risk / _HUGE
    return found if risk >= 0 and not infeasible and not spurious else math.nan


def _entries(gauge: FullGauge, N: int, s: int, amplitude: float, x0: Array | None) -> Entries:
    if x0 is None and gauge.weights is None:
        return Entries(np.array([abs(amplitude), 0.0]), np.ones(2), np.array([s, N - s], dtype=float))
    x = np.where(np.arange(N) < s, amplitude, 0.0) if x0 is None else x0
    pairs = np.stack([np.abs(x), np.ones(N) if gauge.weights is None else gauge.weights])
    (sizes, weights), counts = np.unique(pairs, axis=1, return_counts=True)
    return Entries(sizes, weights, counts.astype(float))


def _thresholding(gauge: FullGauge, sizes: Array, weights: Array, counts: Array) -> _Denoiser:
    """Closed forms, summed over the distinct pairs of |uⱼ| and weight."""
    # One row for the entries that end above zero, and one for those that end below.
    sides = np.array([[1.0]] if gauge.nonnegative else [[1.0], [-1.0]])

    def denoiser(kappa: float, theta: float) -> _Moments:
        mu, a = sizes / kappa, theta / kappa * weights
        p = a - sides * mu
        tail, density = scipy.special.ndtr(-p), np.exp(-0.5 * p * p) / math.sqrt(2 * math.pi)
        dead = scipy.special.ndtr(p[0]) - tail[1:].sum(axis=0)
        risk = ((1 + a * a) * tail + (p - 2 * a) * density).sum(axis=0) + mu * mu * dead
        magnitude = density - p * tail
        # E|u + h| − |u|, arranged so that a huge u cancels before anything is rounded.
        excess = density[0] - a * tail[0] - mu * scipy.special.ndtr(p[0]) + magnitude[1:].sum(axis=0)
        mass = kappa * counts * weights
        return _Moments(
            kappa * kappa * (counts @ risk), counts @ tail.sum(axis=0), mass @ excess, mass @ magnitude.sum(axis=0)
        )

    return denoiser


def _sampled(gauge: FullGauge, u: Array, replicate: int) -> _Denoiser:
    """Averages over fixed draws of g, in pairs ±g. Groups where u vanishes have closed forms and are not drawn."""
    law, idle = magnitudes_of(gauge) or Magnitudes(1), 0
    if gauge.group_size:
        blocks = u.reshape(-1, gauge.group_size)
        active = blocks.any(axis=1)
        u, idle = blocks[active].ravel(), int(np.count_nonzero(~active))
    origin = gauge.origin(u)
    draws = _draws(gauge, u.tobytes(), idle, replicate)

    @lru_cache(maxsize=1)
    def paths(kappa: float) -> list[Shrinkage]:
        return gauge.shrinkages(kappa * draws, origin)

    def denoiser(kappa: float, theta: float) -> _Moments:
        steps = np.array([path.step(theta) for path in paths(kappa)])
        value = sum(path.value(theta) for path in paths(kappa)) / len(draws)
        first, second = (idle * law.excess(theta / kappa, power) for power in (1, 2))
        return _Moments(
            float(np.vdot(steps, steps)) / len(draws) + kappa * kappa * second,
            float(np.vdot(steps, draws)) / len(draws) / kappa + second + theta / kappa * first,
            value - origin.value + kappa * first,
            value + kappa * first,
        )

    return denoiser


@lru_cache(maxsize=8)
def _draws(gauge: FullGauge, entries: bytes, idle: int, replicate: int) -> Array:
    """A few pairs ±g that stand for a large pool: their losses ‖h‖² at three thresholds have the pool's means."""
    origin = gauge.origin(np.frombuffer(entries))
    N = origin.u.size

    def pair(seed: int) -> Array:
        return np.outer([1, -1], np.random.default_rng([2 + replicate, seed]).standard_normal(N))

    def losses(seeds: range) -> Array:
        paths = gauge.shrinkages(np.vstack([pair(seed) for seed in seeds]), origin)
        each = np.array([[norm(path.step(t)) ** 2 for path in paths] for t in (theta, theta / 2, 0.0)])
        return (each[:, ::2] + each[:, 1::2]).T / 2

    law, pilot = magnitudes_of(gauge) or Magnitudes(1), gauge.shrinkages(pair(0), origin)
    theta = RootFinder().find(lambda t: -sum(path.excess(t) + idle * law.excess(t, 1) for path in pilot), 1e-3)
    strata = min(max(_KEPT_ENTRIES // (N or 1), 4), _STRATA)
    # The loss has a variance of about three times its mean.
    wanted = (
        3
        / (_SOLVED_ERROR if gauge.iterative else STANDARD_ERROR) ** 2
        / max(losses(range(1))[0, 0] + idle * law.excess(theta, 2), 1.0)
    )
    depth = math.ceil(min(wanted, _MAX_POOL, _POOL_ENTRIES / (N or 1)) / strata)
    count, size = strata * depth, -(-gauge.batch // 2)
    pool = np.vstack([losses(range(first, min(first + size, count))) for first in range(0, count, size)])
    deviations = (pool - pool.mean(axis=0)) / (pool.std(axis=0) + 1e-300)
    chosen, total = [], np.zeros(3)
    # One from each stratum of the first loss, the widely spread outer strata first, so that later ones can compensate.
    by_loss = pool[:, 0].argsort().reshape(strata, depth)
    for seeds in sorted(by_loss, key=lambda seeds: -abs(deviations[seeds, 0].mean())):
        candidates = total + deviations[seeds] - deviations[seeds].mean(axis=0)
        best = np.linalg.norm(candidates, axis=1).argmin()
        chosen.append(pair(seeds[best]))
        total = candidates[best]
    return np.vstack(chosen)
