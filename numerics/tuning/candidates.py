"""Where to look for the parameter of least risk.

A few pilot draws, with a seed of their own, trace the risk of QP around its minimum, and the candidates are evenly
spaced in its height (see `search`). The other programs take the gauge and the residual of the same fits.
Nothing is assumed of the matrix, the signal or the phase transition.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from numerics.engines.choice import Solvable
from numerics.formulations import QP, Program
from numerics.problem import Array, Uncertified
from numerics.sampling.draw import Draw
from numerics.sampling.seeding import numbered_sample
from numerics.tuning.search import GridSearch, RiskCurve

_LEVELS = 0.15 * np.array([1, 2, 3, 4, 5, 6.2, 7.6, 9.4])
_SHARES = np.array([0, 0.01, 0.03, *np.linspace(0.08, 0.92, 11), 0.97, 0.99, 1])
_SEED, _PILOT_SECONDS = 0x9E3779B9, 0.3
_ROUNDS, _STEP, _CEILING = 12, 0.45, 1.0  # of the search
_FINE_STEP = 0.18  # where no formula starts the search at the minimum, which a step of 0.45 can miss by 5%
_SMOOTH_DRAWS = 8  # with fewer, the loss under a polyhedral misfit is a staircase, which fine steps would only trace
_MEDIAN_DRAWS = 31  # of a pilot under noise with no variance, whose draws differ by orders of magnitude
_LOGS = np.concatenate([0.65 * 2.0 ** np.arange(8, -1, -1) - 0.3, [0.15, 0, -0.1], 0.14 - 0.34 * 1.7 ** np.arange(12)])
"""log λ less a guess at the best, in steps that grow on either side."""

# Where ‖z‖² varies more than the fit does, BP's risk is a function of t = (σ² − mean residual²)/√m. Its minimum lies
# further below 0 the sparser the signal is, and above 0 for a weak one.
_SLACKS = np.array([-4.4, -3.8, -3.3, -2.9, -2.5, -2.1, -1.7, -1.3, -0.9, -0.5, -0.1, 0.3, 0.8, 1.4, 2.2, 3.2])


@dataclass(frozen=True)
class Pilot:
    """Mean fits of QP at the chosen multipliers, which rise. The one at `best` has the least risk."""

    multipliers: Array
    offsets: Array  # f(x) − f(x₀)
    squares: Array  # ‖r‖², in units of `eta`²
    best: int
    eta: float
    vanishes: bool  # x = 0 is about as good as any

    def candidates(self, model: Solvable, program: Program, *, absolute: bool) -> Array:
        if program.limits_gauge:
            offsets = np.append(self.offsets, [-np.inf] * self.vanishes)
            if len(gauges := model.amplitude * model.signal_law.gauges) > 1:  # one τ must serve every f(x₀)
                spread = self.offsets[:, None] + gauges - model.tau_star
                offsets = np.append(np.quantile(spread, _SHARES), offsets[len(self.offsets) :])
            values = np.maximum(offsets, -model.tau_star) + (model.tau_star if absolute else 0.0)
        elif program.limits_residual:
            values = self.eta * np.sqrt(self._squares(model))
        else:
            residuals = self.eta * np.sqrt(self.squares.clip(1e-300))
            values = self.multipliers if program.is_multiplier or not self.eta else self.multipliers / residuals
        if self.vanishes and not program.limits_gauge:
            values = np.append(values, 10 * values.max())
        return np.unique(values)

    def _squares(self, model: Solvable) -> Array:
        centre = self.squares[self.best]
        spread = math.sqrt(model.m * model.noise.energy_variance / 2 + 2 * min(model.dim, model.m))
        step = centre - self.squares[max(self.best - 1, 0)]
        if self.best == 0 or by_median(model) or not _least_squares(model) or step > 0.4 * spread:
            return self.squares.clip(0)
        # Close to the phase transition the residual is small, and varies less.
        return centre + min(spread, centre / 5) * _SLACKS


def by_median(model: Solvable) -> bool:
    """Whether the best parameter is that of least median loss, because the noise makes the mean infinite."""
    return model.noise.infinite_variance and model.eta > 0 and _least_squares(model)


def _least_squares(model: Solvable) -> bool:
    """Whether the residual is measured by ‖r‖, and is η·z at x₀."""
    return model.observe.linear and model.euclidean


def pilot(model: Solvable) -> Pilot:
    # f(x) − f(x₀) drowns in rounding when η is tiny, but below the phase transition everything then scales with η.
    eta = (not model.observe.linear and model.eta) or max(model.eta, 1e-8 * model.tau_star) or 1.0
    recoverable = model.observe.linear and (model.dim < model.m or model.engine == "identity")
    count = int(max(min(2 + 400 / (1 + model.dim), 32, _PILOT_SECONDS / model.cost), 1 + (model.cost < 1)))
    count = max(count, _MEDIAN_DRAWS * by_median(model))
    draws = [numbered_sample(_SEED, (), number).draw(replace(model, eta=eta)) for number in range(count)]
    guess = _effective_noise(draws, recoverable) * (model.cone.t or 1.0) * math.sqrt(max(1 - model.dim / model.m, 0.1))

    curve, means = _trace(draws, guess)
    if curve.least == math.inf:
        raise Uncertified("no pilot solve of QP was certified, so the best parameter cannot be located")
    q, best, table = curve.heights, curve.best, np.array([means[value] for value in curve.parameters])
    places = [np.array([best])]
    for side in np.arange(best, -1, -1), np.arange(best, len(q)):
        heights = np.maximum.accumulate(q[side])
        places.append(np.interp(_LEVELS * min(heights[-1] / _LEVELS[-1], 1), heights, side))
    chosen = np.unique(np.concatenate(places))
    logs, offsets, squares, _ = (np.interp(chosen, np.arange(len(q)), column) for column in table.T)
    scale = model.eta / eta if recoverable else 1.0
    vanishes = bool(table[-1, -1] == 0 and q[-1] < 1)
    return Pilot(scale * np.exp(logs), scale * offsets, squares, int(chosen.searchsorted(best)), scale * eta, vanishes)


def _effective_noise(draws: list[Draw], recoverable: bool) -> float:
    """For each row: what parts y from A·x₀, and the signal too if it cannot be recovered."""
    model = draws[0].model
    noise = model.eta
    if not model.observe.linear:
        noise = math.hypot(noise, np.median([np.sqrt(np.mean((draw.y - draw.A @ draw.x0) ** 2)) for draw in draws]))
    elif by_median(model):
        noise *= math.sqrt(np.median([draw.energy for draw in draws]) / model.m)
    if recoverable:
        return noise
    has_s = model.signal_law.kind.has_s
    signal = model.amplitude * math.sqrt(model.s / model.m) if has_s else draws[0].signal_norm / math.sqrt(model.m)
    return math.hypot(noise, signal)


def _trace(draws: list[Draw], guess: float) -> tuple[RiskCurve, dict[float, Array]]:
    """QP's risk where it is known; and for each λ its logarithm, and the mean offset, squared residual and gauge."""
    model = draws[0].model
    lawful = (model.matrix.independent or model.matrix.identity) and model.noise.unit_variance and _least_squares(model)
    dear = len(draws) < _SMOOTH_DRAWS and not model.euclidean
    median, step = by_median(model), _STEP if dear or (lawful and model.signal_law.own) else _FINE_STEP
    centre = np.median if median else np.mean
    search = GridSearch(
        guess * np.exp(_LOGS), np.abs(_LOGS) < 0.4, finest=0.004, accuracy=1e-6, negligible=0.1, median=median
    )
    means: dict[float, Array] = {}
    wanted = search.ask(step, _CEILING)
    for _ in range(_ROUNDS):
        losses, *others = np.stack([_measured(draw, wanted) for draw in draws], axis=1)
        search.tell(wanted, losses)
        means |= zip(wanted, np.array([np.log(wanted), *centre(others, axis=1)]).T, strict=True)
        curve = search.curve
        logs, *_, sizes = np.array([means[value] for value in curve.parameters]).T
        # A gauge that has stopped growing as λ falls marks interpolation.
        growing = sizes[0] == 0 or sizes[0] - sizes[1] > 0.002 * (sizes[0] - np.nanmin(sizes, initial=np.inf))
        # The risk may level off below its double as λ falls, and each solve is dearer than the last.
        enough = logs[curve.best] - logs[0] >= 1 and curve.heights[0] >= _LEVELS[3]
        wanted = search.ask(step, _CEILING, weaker=int(growing and not enough), stronger=int(sizes[-1] != 0))
        if not len(wanted):
            break
    return curve.known, means


def _measured(draw: Draw, multipliers: Array) -> Array:
    """Rows for the loss, the offset, the squared residual and the gauge."""
    model, fits = draw.model, draw.solve(QP, multipliers)
    squares = (fits.residual / model.eta) ** 2
    if model.noise.unit_variance and _least_squares(model):
        # Most of the residual's variation is that of ‖z‖², whose mean is known.
        squares += (model.m - draw.energy) * np.minimum(squares / draw.energy, 1)
    return np.array([fits.loss, fits.gauge - draw.tau_star, squares, fits.gauge])
