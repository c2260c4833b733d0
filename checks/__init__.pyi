from .report.verdicts import Result, Results
from .results import Verdict
from .session import check, run

__all__ = ["Result", "Results", "Verdict", "check", "run"]
