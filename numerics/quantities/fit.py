"""How well Ax fits the signal and the data."""

from numerics.quantities.base import ROUNDING, Quantity
from numerics.sampling.draw import Draw


class PredictionLoss(Quantity):
    """‖A(x − x₀)‖²/η²."""

    name = description = "prediction"
    needs_solution, needs_noise, differs_at_ties = False, True, False


class ResidualNorm(Quantity):
    """‖y − Ax‖."""

    name = description = "residual"
    needs_solution, noise_power, differs_at_ties = False, 1, False

    def floor(self, draw: Draw) -> float:
        return ROUNDING * (draw.model.eta * draw.model.m**0.5 or draw.signal_norm)
