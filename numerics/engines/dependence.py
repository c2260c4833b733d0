"""The test for nearly dependent columns, which every solver applies to the face of its minimiser.

A point that misses the optimality conditions by e is within ‖e‖/μ of the minimiser, where μ is the least curvature of
the objective on that face. So a solver asks whether μ is above the floor that its own e calls for.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from numerics.compiled.blas import solve_shifted_gram
from numerics.compiled.jit import kernel, load, matrix, real, vector
from numerics.design import DEPENDENT
from numerics.gauges.base import Shrinkage, norm
from numerics.gauges.face import Face
from numerics.problem import Array, Mask

_RESOLVED = 1e-12  # of the largest squared length; a Gram matrix cannot show a smaller eigenvalue
_BENT = 1e-3  # a prox that shortens a direction by less may only be showing the error of its finite differences


@kernel(matrix, real, vector)
def independent(images: Array, floor: float, misfit: Array) -> bool:
    """Whether every unit combination of the rows has a squared length above `floor`, by a Cholesky factorisation.

    If so, `misfit` is overwritten with Newton's step for it, a little lengthened.
    """
    longest = 0.0
    for row in images:
        squared = 0.0
        for entry in row:
            squared += entry * entry
        longest = max(longest, squared)
    return not len(images) or solve_shifted_gram(images, max(floor, _RESOLVED * longest), misfit)


def in_span(rows: Array, others: Array) -> tuple[Mask, Array]:
    """Which of the other rows are combinations of independent rows but for rounding, and the coefficients of each.

    All have unit length.
    """
    if not (len(rows) and len(others)):
        return np.zeros(len(others), dtype=bool), np.zeros((len(others), len(rows)))
    Q, R = scipy.linalg.qr(rows.T, mode="economic", check_finite=False)
    along = others @ Q
    coefficients = scipy.linalg.blas.dtrsm(1.0, R, along.T).T
    distances = np.linalg.norm(others - along @ Q.T, axis=1)
    return distances <= DEPENDENT * (1 + np.linalg.norm(coefficients, axis=1)), coefficients


@dataclass(frozen=True)
class Weakness:
    """The directions of a face that A shrinks below some floor. They are orthonormal rows."""

    near: Array  # those that A nearly annihilates, and along which the gauge is linear
    lengths: Array  # of their images
    ties: Array  # those that it annihilates but for rounding, with the gauge linear too
    bend: float = math.inf  # the least share that the prox takes off any of the rest


def sound(A: Array, face: Face, floor: float) -> bool:
    """Whether ‖Ad‖² > floor·‖d‖² on the face. One of more than m directions has null ones too, which are left out.

    Leaving out rows can only shorten an image, so a few of them usually settle this, in O(k³) for k directions.
    """
    load()
    m, k = len(A), face.dimension
    if not k:
        return True
    # For independent entries the least singular value of r rows is about √r − √k times the size of one entry.
    entry = norm(A[:, face.places[0]]) ** 2 / m or 1.0
    enough = 1.1 * (math.sqrt(k) + 1.5 * math.sqrt(min(floor / entry, m))) ** 2 + 16
    for rows in dict.fromkeys((int(min(m, enough)), m)):
        images = face.images(A[:rows])
        if independent(np.ascontiguousarray(images if k > m else images.T), floor, np.zeros(min(k, m))):
            return True
    return False


def weakness(A: Array, path: Shrinkage, face: Face, floor: float) -> Weakness:
    """The directions that keep a face from being sound. If there are any, this costs an SVD."""
    if sound(A, face, floor):
        return Weakness(np.empty((0, A.shape[1])), np.empty(0), np.empty((0, A.shape[1])))
    return weak_directions(face.images(A), path, face, floor)


def weak_directions(images: Array, path: Shrinkage, face: Face, floor: float) -> Weakness:
    """The same from the face's images."""
    N = len(path.v)
    _, lengths, mixes = scipy.linalg.svd(images, full_matrices=False, check_finite=False)
    weak = lengths**2 < floor
    lengths, mixes, bend = lengths[weak], mixes[weak], math.inf
    if weak.any() and not face.linear:
        kept, turns = np.linalg.eigh(path.curvature(face.threshold, face.directions(mixes, N)))
        linear = 1 - kept < _BENT
        _, lengths, flattest = np.linalg.svd(lengths[:, None] * turns[:, linear], full_matrices=False)
        mixes, bend = flattest @ turns[:, linear].T @ mixes, float((1 - kept[~linear]).min(initial=math.inf))
    tied = lengths <= DEPENDENT * np.linalg.norm(images, axis=0).max()
    directions = face.directions(mixes, N)
    return Weakness(directions[~tied], lengths[~tied], directions[tied], bend)
