"""What is measured. These names are for a paper's author; the modules in here draw, store and tabulate the values."""

from checks.experiment.bracket import Bracket
from checks.experiment.definition import Measured, experiment

__all__ = ["Bracket", "Measured", "experiment"]
