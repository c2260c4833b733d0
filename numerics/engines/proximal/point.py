"""A minimiser in units of η: u = x₀/η, h = (x − x₀)/η, r = z − Ah."""

from dataclasses import dataclass

from numerics.gauges.base import FullGauge, norm
from numerics.problem import Array, Fits

ACCURACY = 1e-4
"""The relative accuracy of the loss at a certified point."""

ALLOWED = 0.4 * ACCURACY  # on the estimated error in h, relative; the loss has twice that
MARGIN = 2e-3  # relative; a part of x that is this near to leaving zero may be in the true minimiser


@dataclass(frozen=True)
class CertifiedPoint:
    """A point that has passed its optimality test."""

    h: Array
    x: Array  # u + h, with exact zeros
    gauge: float  # f(u + h)
    prediction: float  # ‖Ah‖²
    residual: float  # ‖r‖
    slack: float = 0.0
    blur: float = 0.0  # a part of x that is smaller may be the solver's own error
    infeasible: bool = False  # the point is a least-squares fit, and even its residual is above σ

    def enter(self, fits: Fits, i: int, gauge: FullGauge, eta: float) -> None:
        """Write its numbers into place i, in the user's units. If η = 0 the unit is 1."""
        fits.certified[i], fits.infeasible[i], unit = not self.infeasible, self.infeasible, eta or 1.0
        if self.infeasible:
            return
        if eta:
            fits.loss[i], fits.prediction[i] = self.h @ self.h, self.prediction
        fits.error[i], fits.residual[i], fits.gauge[i] = unit * norm(self.h), unit * self.residual, unit * self.gauge
        fits.slack[i], fits.support[i] = unit * self.slack, gauge.parts(self.x, self.blur)
