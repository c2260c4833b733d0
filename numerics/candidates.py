"""Where to look for the parameter of least risk.

A few pilot draws, with seeds of their own, trace the risk of QP around its minimum. Candidates are evenly spaced in
q = ±√(risk/least − 1), so the best is within (step/2)² of the least whatever the curvature. The other programs take the
gauge and the residual of the same fits. Nothing is assumed of the matrix, the signal or the phase transition.
"""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import SeedSequence

from numerics.draw import Draw, Sample
from numerics.formulations import QP, Program
from numerics.laws import NOISES, energy_variance
from numerics.problem import Array, Uncertified

if TYPE_CHECKING:
    from numerics.model import Model

_LEVELS = 0.15 * np.array([1, 2, 3, 4, 5, 6.2, 7.6, 9.4])
_SHARES = np.array([0, 0.01, 0.03, *np.linspace(0.08, 0.92, 11), 0.97, 0.99, 1])
_ROUNDS = 12
_PILOT_SECONDS = 0.3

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

    def candidates(self, model: "Model", program: Program, *, absolute: bool) -> Array:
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

    def _squares(self, model: "Model") -> Array:
        centre = self.squares[self.best]
        spread = math.sqrt(model.m * energy_variance(model.noise) / 2 + 2 * min(model.dim, model.m))
        step = centre - self.squares[max(self.best - 1, 0)]
        if self.best == 0 or step > 0.4 * spread:
            return self.squares.clip(0)
        # Close to the phase transition the residual is small, and varies less.
        return centre + min(spread, centre / 5) * _SLACKS


def pilot(model: "Model") -> Pilot:
    # f(x) − f(x₀) drowns in rounding when η is tiny, but below the phase transition everything then scales with η.
    eta = max(model.eta, 1e-8 * model.tau_star) or 1.0
    recoverable = model.dim < model.m or model.engine == "identity"
    count = int(max(min(2 + 400 / (1 + model.dim), 32, _PILOT_SECONDS / model.cost), 1 + (model.cost < 1)))
    seeds = SeedSequence(0x9E3779B9).spawn(count + 1)
    draws = [Sample(seed, seeds[0]).draw(replace(model, eta=eta)) for seed in seeds[1:]]
    noise = eta if recoverable else math.hypot(eta, model.amplitude * math.sqrt(model.s / model.m))
    start = math.log(noise * (model.cone.t or 1.0)) + math.log(max(1 - model.dim / model.m, 0.1)) / 2

    table = _search(draws, start)
    if not len(table):
        raise Uncertified("no pilot solve of QP was certified, so the best parameter cannot be located")
    q, best = _levels(table)
    places = [np.array([best])]
    for side in np.arange(best, -1, -1), np.arange(best, len(q)):
        heights = np.maximum.accumulate(q[side])
        places.append(np.interp(_LEVELS * min(heights[-1] / _LEVELS[-1], 1), heights, side))
    chosen = np.unique(np.concatenate(places))
    logs, _, offsets, squares, _ = (np.interp(chosen, np.arange(len(q)), column) for column in table.T)
    scale = model.eta / eta if recoverable else 1.0
    vanishes = bool(table[-1, 4] == 0 and q[-1] < 1)
    return Pilot(scale * np.exp(logs), scale * offsets, squares, int(chosen.searchsorted(best)), scale * eta, vanishes)


def _search(draws: list[Draw], start: float) -> Array:
    """Widen a grid of log λ until the risk has tripled or levelled off on both sides, and refine its steep parts."""
    table, tried, new = np.empty((0, 5)), [], start + np.array([-0.2, -0.1, -0.04, 0, 0.05, 0.15, 0.35])
    for _ in range(_ROUNDS):
        tried += list(new)
        table = np.vstack([table, _means(draws, new)])
        table = table[np.isfinite(table).all(axis=1)]
        table = table[table[:, 0].argsort()]
        if not len(table):
            new = max(tried) + np.array([0.5, 1, 2, 4])
            continue
        (q, best), logs, sizes = _levels(table), table[:, 0], table[:, 4]
        signed = np.where(np.arange(len(q)) < best, -q, q)
        steep = (np.diff(signed) > 0.35) & (np.minimum(q[1:], q[:-1]) < 0.8) & (np.diff(logs) > 0.004)
        wanted, span = list((logs[1:] + logs[:-1])[steep] / 2), logs[-1] - logs[0]
        # A gauge that has stopped growing as λ falls marks interpolation.
        growing = len(q) < 2 or sizes[0] == 0 or sizes[0] - sizes[1] > 0.002 * (sizes[0] - sizes[-1])
        # The risk may level off below its triple as λ falls, and each solve is dearer than the last.
        enough = _LEVELS[-1] if logs[best] - logs[0] < 1 else _LEVELS[3]
        if q[0] < enough and logs[0] == min(tried) and growing:
            wanted.append(logs[0] - 0.1 - 0.7 * (logs[best] - logs[0] if best else span))
        if q[-1] < _LEVELS[-1] and logs[-1] == max(tried) and sizes[-1] > 0:
            wanted.append(logs[-1] + 0.1 + span)
        if not len(new := np.setdiff1d(wanted, tried)):
            break
    return table


def _means(draws: list[Draw], logs: Array) -> Array:
    """A row for each λ: its logarithm, and the mean loss, offset, squared residual and gauge."""
    rows = []
    for draw in draws:
        model, fits = draw.model, draw.solve(QP, np.exp(logs))
        squares = (fits.residual / model.eta) ** 2
        if model.noise_law.name in NOISES:
            # Most of the residual's variation is that of ‖z‖², whose mean is known.
            squares += (model.m - draw.energy) * np.minimum(squares / draw.energy, 1)
        rows.append([fits.loss, fits.gauge - draw.tau_star, squares, fits.gauge])
    return np.array([logs, *np.mean(rows, axis=0)]).T


def _levels(table: Array) -> tuple[Array, int]:
    """|q| at each λ, and the first place where the risk is least."""
    risks = table[:, 1]
    best = int(np.argmax(risks <= risks.min() * (1 + 1e-6)))
    return np.sqrt((risks - risks[best]).clip(0) / max(risks[best], 0.1)), best
