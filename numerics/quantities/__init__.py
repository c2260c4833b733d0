"""What can be measured of a minimiser, and the table of it."""

from gaugecheck.names import entries
from numerics.quantities.base import Quantity

__all__ = ["ERROR", "LOSS", "QUANTITIES", "Quantity"]

QUANTITIES: dict[str, Quantity] = {name: kind() for name, kind in entries(__name__, Quantity).items()}
LOSS, ERROR = QUANTITIES["loss"], QUANTITIES["error"]
