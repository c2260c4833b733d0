"""Coarse parameters that span each program's whole range, in units taken from the data.

They cluster at the two scales where risk can change: that of the noise, and that of the signal.
"""

import math

import numpy as np

from gaugecheck.errors import InputError
from numerics.design import SQUARABLE, Design
from numerics.formulations import BP, LS, QP, Program
from numerics.gauges.base import norm
from numerics.model import Draw
from numerics.problem import Array
from numerics.tuning.search import GridSearch

LARGE = 2000  # rows and columns, beyond which one solve too far costs more than several further rounds
_BEYOND = 1e6  # so far past both scales, a parameter stands for infinity
_FINEST = 0.004  # the relative spacing below which values of τ − f(x₀) or λ are not told apart


def searches(draw: Draw, design: Design) -> dict[Program, GridSearch]:
    """For LS the parameters are offsets τ − f(x₀), which keep their digits however narrow the cusp is.

    Each search starts on all that is well regularised, and goes on to the rest only as far as it must.
    """
    A, x0, model = design.A, draw.x0, draw.model
    eta, m, size = model.eta, model.m, model.tau_star
    if not design.visible.any():
        raise InputError("the matrix is zero, so it measures nothing")
    length, peak = norm(design.lengths * design.visible) / math.sqrt(model.N), float(np.abs(x0).max())
    if not (1 / SQUARABLE < eta < SQUARABLE and 1 / SQUARABLE < length < SQUARABLE and peak < SQUARABLE):
        raise InputError(f"η and the sizes of A and x₀ must be within a factor {SQUARABLE:g} of 1; rescale them")
    if peak * max(length, 1.0) > SQUARABLE * eta:
        raise InputError(f"the signal is over {SQUARABLE:g} times the noise, so the risk overflows; raise `eta`")

    # The threshold at which the gauge shrinks standard noise appreciably.
    g = np.abs(np.random.default_rng(0).standard_normal(model.N))
    threshold = g @ g / value if 0 < (value := model.signal_law.f.value(g)) < math.inf else 1.0
    image, octaves = A @ x0, 2.0 ** np.arange(-9, 3)

    noise = eta * length * threshold
    lambdas = noise * np.array([1 / 256, 1 / 32, 1 / 8, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 8])
    qp = _falling(lambdas, threshold * np.abs(A.T @ image).max() * octaves)

    # ‖z‖ varies by about 1/√m of itself.
    steps = 2.0 ** np.arange(-1, math.log2(4 * math.sqrt(m))) / math.sqrt(m)
    sigmas = eta * math.sqrt(m) * np.exp(np.concatenate([-steps, [0], steps]))
    bp = _falling(sigmas, norm(image) * octaves)

    unit = eta / length / threshold
    near = unit * 3.0 ** np.arange(math.log(100 * m, 3))
    shares = size * np.append(octaves[octaves < 1], 0.75)
    marks = np.array([-size, 0.0, _BEYOND * (near[-1] + size)])
    ls = np.unique(np.concatenate([marks, near, -near[near < size], shares, -shares]))
    return {
        LS: GridSearch(ls, ls <= unit * math.sqrt(m), _FINEST, model.accuracy),
        QP: GridSearch(qp, qp >= (2 if min(m, model.N) > LARGE else 1) * noise, _FINEST, model.accuracy),
        BP: GridSearch(bp, bp >= eta * math.sqrt(m) * math.exp(-3 / math.sqrt(m)), 0.02 / math.sqrt(m), model.accuracy),
    }


def _falling(by_noise: Array, by_signal: Array) -> Array:
    both = np.append(by_noise, by_signal[by_signal > by_noise.max()])
    return np.unique(np.append(both, [0.0, _BEYOND * both.max()]))[::-1]
