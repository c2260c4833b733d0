"""The solver for any gauge: accelerated proximal gradient, and Newton's method where that stalls."""

from numerics.engines.proximal.curves import SOLVER, fit
from numerics.engines.proximal.point import ACCURACY
from numerics.engines.proximal.system import DenseSystem, System

__all__ = ["ACCURACY", "SOLVER", "DenseSystem", "System", "fit"]
