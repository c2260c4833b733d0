"""From the user's units to the homotopy's and back."""

from math import frexp, inf, ldexp, nan, sqrt
from typing import Any

import numpy as np

from numerics import formulations
from numerics.compiled.jit import flag, indices, inner, integer, kernel, largest, matrix, real, smallest, vector
from numerics.engines.path.answers import BP, LS, QP, SQRT, PathFits
from numerics.gauges import FullGauge, L1Family
from numerics.problem import Array, Fits, Indices, Mask, SparseSolution
from numerics.requests import Requests

KINDS = {formulations.QP: QP, formulations.BP: BP, formulations.SQRT: SQRT, formulations.LS: LS}


class Units:
    """One call's signal u, noise z and weights w as the homotopy takes them, for columns of A scaled by `scales`."""

    def __init__(
        self, x0: Array, eta: float, noise: Array, scales: Array, requests: Requests, gauge: FullGauge
    ) -> None:
        self.x0, self.eta, self.scales, self.requests = np.array(x0, dtype=float), eta, scales, requests
        self.u, self.z = self.x0 / scales, np.array(noise, dtype=float, order="C")
        self.w = scales.copy() if gauge.weights is None else gauge.weights * scales
        self.unit, self.heavy, self.short = _rescale(self.u, self.z.ravel(), self.w, scales, eta)

        values = np.concatenate([request.values for request in requests.values()], dtype=float)
        kinds, start = np.empty(len(values), dtype=np.int64), 0
        for program, parameters, absolute in requests.values():
            part, kind = slice(start, start := start + len(parameters)), KINDS[program]
            kinds[part], size = kind, L1Family(gauge.weights).value(x0) if kind == LS else 0.0
            _to_levels(values[part], kind, absolute, size, self.unit, self.heavy)
        self.order = np.lexsort((-values, kinds))
        self.targets, self.starts = values[self.order], kinds[self.order].searchsorted(np.arange(LS + 1))
        self.ends = self.starts + np.bincount(kinds[~np.isnan(values)], minlength=LS + 1)  # NaN sorts last, unsolved

    def blank(self, keep_x: bool) -> PathFits:
        return PathFits(self.targets, self.starts, self.ends, self.scales / self.short, keep_x)

    def fits(self, answers: PathFits) -> dict[Any, Fits]:
        numbers, flags, x, errors = _restore(
            answers.table, answers.h, self.order, self.x0, self.scales, self.unit, self.heavy, self.short, self.eta
        )
        result, start, solutions = {}, 0, np.empty(len(x), object)
        for i in range(len(x)):
            solutions[i] = SparseSolution(x[i], self.x0, errors[i], self.eta, len(self.x0)) if flags[0, i] else None
        for key, request in self.requests.items():
            part = slice(start, start := start + len(request.values))
            result[key] = Fits(
                loss=numbers[0, part], error=numbers[1, part], prediction=numbers[2, part], residual=numbers[3, part],
                gauge=numbers[4, part], support=numbers[5, part], slack=numbers[6, part],
                certified=flags[0, part], infeasible=flags[1, part], x=x[part] if answers.keep_h else None,
                solutions=solutions[part] if answers.keep_h else None,
            )  # fmt: skip
        return result


@inner
def _midway(low: float, high: float) -> float:
    """A power of two near the geometric mean, so that scaling by it is exact."""
    return ldexp(1.0, (frexp(low)[1] + frexp(high)[1]) // 2 - 1)


@kernel(vector, vector, vector, vector, real, reorder=False)
def _rescale(u: Array, z: Array, w: Array, scales: Array, eta: float) -> tuple[float, float, float]:
    """Scale u, z and w in place. Return the units of the data, of the weights and of the columns' scales.

    A unit midway between signal and noise keeps the squares of both in range, as do columns of typical length.
    """
    quiet = eta * largest(z)
    loud = max(largest(u), quiet)
    unit, heavy = _midway(quiet if quiet else loud, loud), _midway(smallest(w), largest(w))
    for j in range(len(u)):
        u[j], w[j] = u[j] / unit, w[j] / heavy
    for i in range(len(z)):
        z[i] *= eta / unit
    return unit, heavy, _midway(smallest(scales), largest(scales))


@kernel(vector, integer, flag, real, real, real, reorder=False)
def _to_levels(values: Array, kind: int, absolute: bool, size: float, unit: float, heavy: float) -> None:
    """Turn parameters into targets for `level`, in place; a negative one becomes NaN.

    LS goes by τ − f(x₀), where f(x₀) is `size`. At τ = 0 that is made −∞, so that x is exactly 0.
    """
    factor = -1 / unit / heavy if kind == LS else heavy / unit if kind == QP else 1 / unit if kind == BP else heavy
    for i in range(len(values)):
        offset = values[i] - size if absolute else values[i]
        values[i] = factor * (-inf if kind == LS and offset == -size else offset if offset >= -size else nan)


@kernel(matrix, matrix, indices, vector, vector, real, real, real, real, reorder=False)
def _restore(
    table: Array,
    h: Array,
    order: Indices,
    x0: Array,
    scales: Array,
    unit: float,
    heavy: float,
    short: float,
    eta: float,
) -> tuple[Array, Mask, Array, Array]:
    """The numbers, flags, x and x − x₀ of `Fits`, in the order in which they were requested."""
    numbers, flags, x = np.empty((7, len(order))), np.empty((2, len(order)), np.bool_), np.empty(h.shape)
    errors, ratio = np.empty(h.shape), unit / eta if eta else nan
    for k, i in enumerate(order):
        squared, prediction, residual, gauge, support, slack, infeasible = table[:, k]
        error, weight = sqrt(squared) * short, unit * heavy
        numbers[0, i], numbers[1, i], numbers[2, i] = (error * ratio) ** 2, error * unit, prediction * ratio * ratio
        numbers[3, i], numbers[4, i], numbers[5, i], numbers[6, i] = (
            residual * unit,
            gauge * weight,
            support,
            slack * weight,
        )
        flags[0, i], flags[1, i] = infeasible == 0, infeasible == 1
        for j in range(len(x0) if len(h) else 0):
            errors[i, j] = -x0[j] if h[k, j] == inf else h[k, j] * scales[j] * unit
            x[i, j] = x0[j] + errors[i, j]
    return numbers, flags, x, errors
