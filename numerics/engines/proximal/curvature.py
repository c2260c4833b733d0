"""The least curvature of the objective where a gradient step ends, which turns the step's misfit into an error."""

import math
from collections.abc import Generator
from functools import lru_cache
from typing import TypeAlias

import numpy as np
import scipy

from numerics.design import DEPENDENT
from numerics.engines.proximal.point import MARGIN
from numerics.engines.proximal.system import DenseSystem, System
from numerics.gauges.base import Shrinkage, norm
from numerics.problem import Array

Question: TypeAlias = tuple[Array, bool]
"""A vector to be multiplied by G, and whether single precision will do."""

FLAT = 1e-6  # with less curvature than this, gradient steps are too slow
_FACTORISED = 60  # a face of k directions is factorised if k³ is below this many times mN; else products cost less
_UNSEEN = 2e-3  # a direction escapes the probe if its standard normal coefficient is smaller than this
_SINGLE = 1e-4  # single precision resolves curvatures down to this
_PROBES = 500  # products, which resolve curvatures down to about 10⁻⁴


def least_curvature(
    system: System, path: Shrinkage, t: float, a: float, needed: float
) -> Generator[Question, Array, float]:
    """The least eigenvalue of a·G + t·∇²f on the face of path.point(t), or any value from `needed` up to that.

    Directions along which the objective is constant do not count, since they lead to other minimisers.
    """
    if a * getattr(system, "floor", 0.0) >= needed or (
        isinstance(system, DenseSystem) and a * system.cleared >= needed
    ):
        return needed
    if not (k := (face := path.face(t, MARGIN)).dimension):
        return needed
    if not isinstance(system, DenseSystem):
        return (yield from _probe(path, face.threshold, a, rough=False))
    from numerics.engines.dependence import sound, weakness  # on demand, since numba is slow to load

    # All the columns of a tall matrix are worth more work, and room to spare, since the finding is kept.
    whole = k == system.N and system.tall
    floor, affordable = needed / a * (4 if whole else 1), k**3 <= _FACTORISED * (4 if whole else 1) * system.A.size
    if k <= system.m and affordable and sound(system.A, face, floor):
        system.cleared = max(system.cleared, floor * whole)
        return needed
    if k > system.m or not affordable or sound(system.A, face, FLAT / a):
        curvature = yield from _probe(path, face.threshold, a, rough=system.large and needed > _SINGLE)
        if curvature > FLAT or k > system.m:
            return curvature
    weak = weakness(system.A, path, face, needed / a)
    if len(weak.ties) and not _level(path, t, weak.ties):
        return 0.0
    return min(needed, weak.bend, a * weak.lengths.min(initial=math.inf) ** 2)


def _level(path: Shrinkage, t: float, directions: Array) -> bool:
    """Whether the gauge has no slope along these directions. A step as long as x itself gives its gradient in full."""
    h = path.step(t)
    if not (pull := path.v - h).any():
        return t == 0
    stretch = max(norm(path.point(t)) / norm(pull), 1.0)
    longer = path.gauge.shrinkage(h + (1 + MARGIN) * stretch * pull, path.origin)
    gradient = longer.v - longer.step(stretch * t)
    return norm(directions @ gradient) <= DEPENDENT * norm(gradient)


def _probe(path: Shrinkage, t: float, a: float, *, rough: bool) -> Generator[Question, Array, float]:
    """By conjugate gradients on a random right side, which cannot converge without finding every eigenvalue.

    With J the derivative of the prox, the matrix is J⁻¹ − I + a·G and the preconditioner J, and p = J·q spares J⁻¹.
    """
    derivative = path.derivative(t)
    r = q = _normal(len(path.v))
    p = derivative(r)
    energy, carried = float(r @ p), 0.0
    diagonal: list[float] = []
    beside: list[float] = []
    while energy > _UNSEEN**2:
        image = q - p + a * (yield p, rough)
        curvature = float(p @ image) / energy
        if not curvature > FLAT or len(diagonal) == _PROBES:
            return 0.0
        r = r - image / curvature
        smoothed, last = derivative(r), energy
        energy = float(r @ smoothed)
        ratio = max(energy, 0.0) / last
        p, q = smoothed + ratio * p, r + ratio * q
        diagonal.append(curvature + carried)
        beside.append(math.sqrt(ratio) * curvature)
        carried = ratio * curvature
    # These are the entries of Lanczos' tridiagonal matrix.
    return float(scipy.linalg.eigvalsh_tridiagonal(diagonal, beside[:-1])[0]) if diagonal else math.inf


@lru_cache(maxsize=1)
def _normal(N: int) -> Array:
    # A stream of its own, lest it coincide with a row of a matrix drawn from a small seed.
    return np.random.default_rng([N, 0]).spawn(1)[0].standard_normal(N)
