"""The least curvature of the objective where a gradient step ends, which turns the step's misfit into an error."""

import math
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import scipy

from numerics.design import DEPENDENT, Design
from numerics.engines.proximal.point import MARGIN
from numerics.engines.proximal.system import DenseSystem, ProductSystem, Question, System
from numerics.engines.solver import together
from numerics.gauges.base import Shrinkage, norm
from numerics.gauges.face import Face
from numerics.problem import Array

FLAT = 1e-6  # with less curvature than this, gradient steps are too slow
_FACTORISED = 60  # a face of k directions is factorised if k³ is below this many times mN; else products cost less
_UNSEEN = 2e-3  # a direction escapes the probe if its standard normal coefficient is smaller than this
_SINGLE = 1e-4  # single precision resolves curvatures down to this
_LEAK = 1e-4  # of the directions that the prox removes is let through, or the probe's residual could explode in them
_PROBES = 500  # products, which resolve curvatures down to about 10⁻⁴


def least_curvature(
    system: System, path: Shrinkage, t: float, a: float, needed: float
) -> Generator[Question, Array, float]:
    """The least eigenvalue of a·G + t·∇²f on the face of path.point(t), or any value from `needed` up to that.

    Directions along which the objective is constant do not count, since they lead to other minimisers.
    """
    if a * system.floor >= needed or (isinstance(system, DenseSystem) and a * system.cleared >= needed):
        return needed
    if not (k := (face := path.face(t, MARGIN)).dimension):
        return needed
    if not isinstance(system, DenseSystem):
        curvature, count = (yield from _probe(_derivative(path, face), system.N, a, rough=False)), len(face.places)
        if (
            curvature > FLAT
            or not isinstance(system, ProductSystem)
            or k > system.m
            or count > system.design.most_columns
        ):
            return curvature
        images = replace(face, places=np.arange(count)).images(system.design.columns(face.places))
        return _factorised(images, path, face, t, a, needed)
    from numerics.engines.dependence import sound  # on demand, since numba is slow to load

    # All the columns of a tall matrix are worth more work, and room to spare, since the finding is kept.
    whole = k == system.N and system.tall
    floor, affordable = needed / a * (4 if whole else 1), k**3 <= _FACTORISED * (4 if whole else 1) * system.A.size
    if k <= system.m and affordable and sound(system.A, face, floor):
        system.cleared = max(system.cleared, floor * whole)
        return needed
    if k > system.m or not affordable or sound(system.A, face, FLAT / a):
        curvature = yield from _probe(_derivative(path, face), system.N, a, rough=system.large and needed > _SINGLE)
        if curvature > FLAT or k > system.m:
            return curvature
    return needed if sound(system.A, face, needed / a) else _factorised(face.images(system.A), path, face, t, a, needed)


def _factorised(images: Array, path: Shrinkage, face: Face, t: float, a: float, needed: float) -> float:
    """The same from an SVD of the face's images, which tells an exact dependence from a near one."""
    from numerics.engines.dependence import weak_directions

    weak = weak_directions(images, path, face, needed / a)
    if len(weak.ties) and not _level(path, t, weak.ties):
        return 0.0
    return min(needed, weak.bend, a * weak.lengths.min(initial=math.inf) ** 2)


def _derivative(path: Shrinkage, face: Face) -> Callable[[Array], Array]:
    """Of the prox. Finite differences would lose a step beside the huge signals that the ℓ1 family allows."""
    if path.gauge.entrywise:
        exact: Callable[[Array], Array] = partial(np.multiply, np.bincount(face.places, minlength=len(path.v)))
    else:
        exact = path.derivative(face.threshold)
    return lambda d: (1 - _LEAK) * exact(d) + _LEAK * d


def least_eigenvalue(design: Design) -> float:
    """Half the probe's estimate of the least eigenvalue of G, or 0 if it finds none."""
    system = ProductSystem(design, np.zeros(design.shape[0]))
    probe = _probe(lambda d: d, system.N, 1 / system.column_energy, rough=False)
    return together([probe], system.answer)[0] * system.column_energy / 2 if system.m >= system.N else 0.0


def _level(path: Shrinkage, t: float, directions: Array) -> bool:
    """Whether the gauge has no slope along these directions. A step as long as x itself gives its gradient in full."""
    h = path.step(t)
    if not (pull := path.v - h).any():
        return t == 0
    stretch = max(norm(path.point(t)) / norm(pull), 1.0)
    longer = path.gauge.shrinkage(h + (1 + MARGIN) * stretch * pull, path.origin)
    gradient = longer.v - longer.step(stretch * t)
    return norm(directions @ gradient) <= DEPENDENT * norm(gradient)


def _probe(derivative: Callable[[Array], Array], N: int, a: float, *, rough: bool) -> Generator[Question, Array, float]:
    """By conjugate gradients on a random right side, which cannot converge without finding every eigenvalue.

    With J the derivative of the prox, the matrix is J⁻¹ − I + a·G and the preconditioner J, and p = J·q spares J⁻¹.
    """
    r = q = _normal(N)
    p = derivative(r)
    energy, carried, doubt = float(r @ p), 0.0, 0.0
    # The error of finite differences would pass for curvature. It shows in how far they are from linear.
    blur = norm(derivative(r + r[::-1]) - p - derivative(r[::-1])) / norm(r)
    diagonal: list[float] = []
    beside: list[float] = []
    while energy > _UNSEEN**2:
        doubt = max(doubt, blur * norm(r) / math.sqrt(energy))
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
    least = float(scipy.linalg.eigvalsh_tridiagonal(diagonal, beside[:-1])[0]) if diagonal else math.inf
    return max(least - 2 * doubt, 0.0)


@lru_cache(maxsize=1)
def _normal(N: int) -> Array:
    # A stream of its own, lest it coincide with a row of a matrix drawn from a small seed.
    return np.random.default_rng([N, 0]).spawn(1)[0].standard_normal(N)
