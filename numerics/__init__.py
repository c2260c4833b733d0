"""What happens: the programs, solved and certified, on data or on random models."""

from numerics.design import Design
from numerics.gauges import Gauge, make_gauge
from numerics.model import Model
from numerics.problem import Fits, Uncertified
from numerics.programs import Solution, loss_curves, solve
from numerics.sampling.draw import Draw, Sample, fit_draws

__all__ = [
    "Design",
    "Draw",
    "Fits",
    "Gauge",
    "Model",
    "Sample",
    "Solution",
    "Uncertified",
    "fit_draws",
    "loss_curves",
    "make_gauge",
    "solve",
]
