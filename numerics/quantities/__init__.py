"""What can be measured of a minimiser, and the table of it."""

from numerics.quantities import error, fit, size
from numerics.quantities.base import Quantity

__all__ = ["ERROR", "LOSS", "QUANTITIES", "Quantity"]

LOSS, ERROR = error.Loss(), error.ErrorNorm()

QUANTITIES: dict[str, Quantity] = {
    quantity.name: quantity
    for quantity in (
        LOSS,
        ERROR,
        fit.PredictionLoss(),
        fit.ResidualNorm(),
        size.GaugeValue(),
        size.SupportSize(),
        error.Recovered(),
    )
}
