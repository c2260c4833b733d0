"""What is claimed: theorems as sympy objects, which give both their LaTeX and their numbers."""

from theory.claims import Claim, Paper
from theory.language.evaluation import evaluate
from theory.language.printing import latex, text

__all__ = ["Claim", "Paper", "evaluate", "latex", "text"]
