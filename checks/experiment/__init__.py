"""What is measured: an experiment, the seeded batches in which it is drawn, and the table of its draws."""

from checks.execution.settings import Scale
from checks.experiment.bracket import Bracket
from checks.experiment.definition import (
    FULL_SCALE_FACTOR,
    LOOKS,
    Experiment,
    Measure,
    Measured,
    at_scale,
    experiment,
    prepared,
    registry,
)

__all__ = [
    "FULL_SCALE_FACTOR", "LOOKS", "Bracket", "Experiment", "Measure", "Measured", "Scale",
    "at_scale", "experiment", "prepared", "registry",
]  # fmt: skip
