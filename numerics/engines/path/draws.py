"""The homotopies of one matrix and signal, one for each draw of the noise."""

from typing import Any

import numpy as np

from numerics.compiled.jit import load
from numerics.design import Design
from numerics.engines.path.answers import INFEASIBLE
from numerics.engines.path.columns import Columns, SparseColumns
from numerics.engines.path.homotopy import trace
from numerics.engines.path.optimality import least_residual
from numerics.engines.path.segment import Lasso
from numerics.engines.path.tableau import Tableau
from numerics.engines.path.units import Units
from numerics.gauges import FullGauge
from numerics.problem import Array, Fits
from numerics.requests import Requests


@np.errstate(all="ignore")  # whatever overflows fails the optimality test
def trace_draws(
    design: Design, x0: Array, eta: float, noise: Array, requests: Requests, gauge: FullGauge,
    keep_x: bool, most_active: float,
) -> list[dict[Any, Fits]]:  # fmt: skip
    """As `path.fit`."""
    if not requests or not len(noise):
        return [{} for _ in noise]
    load()
    stored = design.form == "array"
    columns = (Columns if stored else SparseColumns)(design, len(noise))
    tableau, units = Tableau(columns), Units(x0, eta, noise, columns.scales, requests, gauge)
    image = columns.apply(units.u[None])
    correlations = columns.correlate(np.concatenate([units.z, image]))
    pull, results = correlations[-1], []
    may_be_infeasible = any(request.program.limits_residual for request in requests.values())
    for draw in range(len(noise)):
        z, b = units.z[draw], correlations[draw]
        y = z + image[0]
        lasso = Lasso(z, b, z.dot(z), units.u, b + pull, y.dot(y), units.w, design.visible, gauge.nonnegative)
        columns.begin_draw()
        answers = units.blank(keep_x)
        trace(lasso, columns, tableau, answers, most_active)
        if may_be_infeasible and (claimed := answers.table[INFEASIBLE] == 1).any():
            reachable = ~(units.targets < least_residual(answers.last, lasso, columns))
            answers.table[INFEASIBLE, claimed & reachable] = np.nan
        if stored and (unsettled := answers.unsettled()):
            from numerics.engines.path.refinement import Refinement  # on demand, since few problems need it

            refinement = Refinement(design, units, np.asarray(noise[draw], dtype=float), gauge)
            for i, kind in unsettled:
                refinement.answer(answers, i, kind)
        results.append(units.fits(answers))
    return results
