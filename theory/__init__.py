"""What is claimed: theorems as sympy objects, which give both their LaTeX and their numbers."""

from theory.catalogue import catalogue, claim
from theory.claims import Claim
from theory.language.evaluation import evaluate
from theory.language.printing import latex, text

__all__ = ["Claim", "catalogue", "claim", "evaluate", "latex", "text"]
