"""A second opinion on a minimiser with the ℓ1 norm, from (A, y, x) alone."""

import numpy as np

from numerics.formulations import Program
from numerics.formulations.duality import DualEvidence
from numerics.problem import Array
from numerics.requests import as_request


def duality_gap(A: Array, y: Array, x: Array, program: str | Program, parameter: float) -> float:
    """The larger of x's relative duality gap and its relative violation of the constraint; 0 at a minimiser.

    The dual point is the residual r = y − Ax, scaled to be feasible. Rounding in r limits the result to about
    10⁻¹⁶·(‖y‖/‖r‖)², so the gap says little when the noise is tiny. Costs a few products with A.
    """
    formulation, evidence = as_request(program).program, DualEvidence(A, y, x)
    return formulation.duality_gap(parameter, evidence) if np.isfinite(evidence.residual + evidence.gauge) else np.inf
