"""The programs, one file each, and their table."""

from gaugecheck.names import entries
from numerics.formulations import bp, ls, qp, sqrt
from numerics.formulations.base import PenalisedFit, Program

__all__ = ["BP", "LS", "PROGRAMS", "QP", "SQRT", "PenalisedFit", "Program"]

LS, QP, BP, SQRT = ls.ConstrainedLasso(), qp.PenalisedLasso(), bp.BasisPursuit(), sqrt.SquareRootLasso()

PROGRAMS: dict[str, Program] = {program.name: program for program in (LS, QP, BP, SQRT)}
PROGRAMS |= {name: kind() for name, kind in entries(__name__, Program).items() if name not in PROGRAMS}
