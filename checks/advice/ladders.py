"""Coarse parameters that span each program's whole range, in units taken from the data.

Rungs cluster at the two scales where risk can change: that of the noise, and that of the signal.
"""

import math
from dataclasses import dataclass

import numpy as np

from gaugecheck.errors import InputError
from numerics.design import SQUARABLE
from numerics.gauges.base import norm
from numerics.model import Draw
from numerics.problem import Array
from numerics.requests import ProgramName as Program

_BEYOND = 1e6  # so far past both scales, a parameter stands for infinity


@dataclass(frozen=True)
class Ladder:
    """`rungs` go from the most regularised end to the least, where solves are dear. The search starts above `start`."""

    rungs: Array
    start: float
    finest: float  # the relative spacing below which parameters are not told apart

    @property
    def loosening(self) -> int:
        """1 if a larger parameter regularises less, and −1 if a smaller one does."""
        return 1 if self.rungs[-1] > self.rungs[0] else -1

    @property
    def first(self) -> Array:
        return np.sort(self.rungs[self.loosening * self.rungs <= self.loosening * self.start])

    def beyond(self, parameters: Array) -> Array:
        """The rungs that regularise less than all of these, nearest first."""
        return self.rungs[self.loosening * self.rungs > (self.loosening * parameters).max()]


def ladders(draw: Draw) -> dict[Program, Ladder]:
    """For LS the rungs are offsets τ − f(x₀), which keep their digits however narrow the cusp is."""
    A, x0, model = draw.A, draw.x0, draw.model
    eta, m, size = model.eta, model.m, model.tau_star
    if not A.any():
        raise InputError("the matrix is zero, so it measures nothing")
    length, peak = math.sqrt(np.einsum("ij,ij", A, A) / model.N), float(np.abs(x0).max())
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
    qp = _falling(lambdas, threshold * np.abs(image @ A).max() * octaves)

    # ‖z‖ varies by about 1/√m of itself.
    steps = 2.0 ** np.arange(-1, math.log2(4 * math.sqrt(m))) / math.sqrt(m)
    sigmas = eta * math.sqrt(m) * np.exp(np.concatenate([-steps, [0], steps]))
    bp = _falling(sigmas, norm(image) * octaves)

    unit = eta / length / threshold
    near = unit * 3.0 ** np.arange(math.log(100 * m, 3))
    shares = size * np.append(octaves[octaves < 1], 0.75)
    marks = np.array([-size, 0.0, _BEYOND * (near[-1] + size)])
    offsets = np.concatenate([marks, near, -near[near < size], shares, -shares])
    return {
        "ls_offset": Ladder(np.unique(offsets), unit * math.sqrt(m), 0.004),
        "qp": Ladder(qp, 0.9 * noise, 0.004),
        "bp": Ladder(bp, eta * math.sqrt(m) * math.exp(-3 / math.sqrt(m)), 0.02 / math.sqrt(m)),
    }


def _falling(by_noise: Array, by_signal: Array) -> Array:
    rungs = np.append(by_noise, by_signal[by_signal > by_noise.max()])
    return np.unique(np.append(rungs, [0.0, _BEYOND * rungs.max()]))[::-1]
