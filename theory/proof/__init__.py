"""The prover: exact algebra, calculus and ball arithmetic. docs/proofs.md describes its methods."""

from theory.proof.decision import Decision
from theory.proof.relations import decide

__all__ = ["Decision", "decide"]
