"""Support functions of the sparse hulls, and directions in the ℓ1 descent cone."""

import numpy as np

from checks.experiment import Bracket, Measured, experiment
from checks.grid import Point, grid
from checks.papers.berk.numerics.supports import (
    effectively_sparse_direction,
    effectively_sparse_support,
    sparse_support,
)
from numerics import make_gauge, solve
from numerics.model import Model, Sample
from numerics.problem import Array


@experiment(
    "effective-sparse-hull convexification sparse-hull-difference",
    grid(direction=["normal", "sparse", "spiked"], s=[1, 5, 100], N=lambda at: 30 * at.s),
    draws=(100, 800),
)
def sparse_supports(at: Point, sample: Sample) -> Measured:
    """g is normal, or s-sparse, or one spike over a nearly flat tail, where the hulls differ most. On the sphere, the
    supremum lies between its value at a unit vector found by bisection and the exact supremum over the ball."""
    g = sample.rng.standard_normal(at.N)
    if at.direction == "sparse":
        g[at.s :] = 0
    elif at.direction == "spiked":
        g = np.sign(g) + g / 100
        g[0] *= 1 + np.sqrt(at.s)
    ball = effectively_sparse_support(g, at.s)
    return {
        "h_sparse": sparse_support(g, at.s),
        "h_ball": ball,
        "h_sphere": Bracket(g @ effectively_sparse_direction(g, at.s), ball),
    }


@experiment(
    "sparse-hull-difference",
    grid(s=[1, 5, 20], N=lambda at: 3 * at.s, vertices=[1, 2, 8], opposed=[0, 0.9, 1]),
    draws=(50, 50),
)
def differences_of_points(at: Point, sample: Sample) -> Measured:
    """x and y are twice random mixtures of sparse unit vectors, whose entries are nearly equal in size, and y is then
    moved toward −x by some share. The gauge of a sparse hull is the k-support norm, which is exact."""
    rng = sample.rng

    def point() -> Array:
        entries = rng.choice([-1, 1], (at.vertices, at.s)) * rng.uniform(0.9, 1.1, (at.vertices, at.s))
        vertices = rng.permuted(np.pad(entries, ((0, 0), (0, at.N - at.s))), axis=1)
        return 2 * rng.dirichlet(np.ones(at.vertices)) @ (vertices / np.linalg.norm(vertices, axis=1, keepdims=True))

    x = point()
    y = (1 - at.opposed) * point() - at.opposed * x
    counts = {"gauge_double": 2 * at.s, "gauge_same": at.s, "gauge_fewer": max(at.s - 1, 1)}
    return {name: make_gauge(f"ksupport(k={k})", at.N).value(x - y) for name, k in counts.items()}


@experiment("descent-cone-formula", grid(s=[1, 3, 6], N=lambda at: at.s + 2), draws=(400, 1600))
def whole_directions(at: Point, sample: Sample) -> Measured:
    """x and h have small whole entries and the steps are powers of 2, so the arithmetic is exact, and many directions
    lie on the boundary of the cone. The least step changes no sign of x, so no smaller one can do better."""
    x = np.pad(sample.rng.choice([-3, -2, -1, 1, 2, 3], at.s), (0, at.N - at.s))
    h, steps = sample.rng.integers(-4, 5, at.N), 2.0 ** -np.arange(6)[:, None]
    return {
        "change": np.abs(x + steps * h).sum(axis=1).min() - np.abs(x).sum(),
        "off": np.abs(h[at.s :]).sum(),
        "on": np.abs(h[: at.s]).sum(),
        "along": np.sign(x) @ h,
    }


def error_norms(h: Array) -> Measured:
    return {"error_l1": np.abs(h).sum(), "error_l2": np.linalg.norm(h)}


@experiment("descent-cone-l1-l2", grid(s=[1, 4, 16], m=30, N=60), draws=(100, 800))
def random_errors(at: Point, sample: Sample) -> Measured:
    """A and z are Gaussian. The largest s is too large for recovery."""
    draw = sample.draw(Model(at.N, at.m, at.s, eta=0.1, needs_arrays=True))
    return error_norms(solve(draw.A, draw.y, "ls", draw.tau_star).x - draw.x0)


@experiment("descent-cone-l1-l2", grid(s=[1, 4], N=60), draws=(50, 400))
def extreme_errors(at: Point, sample: Sample) -> Measured:
    """A is the identity, and the noise moves the signal's mass almost evenly on to the other entries."""
    x0 = 1.0 * (np.arange(at.N) < at.s)
    y = (1 - x0) * at.s / (at.N - at.s) * sample.rng.uniform(1, 1.2, at.N)
    return error_norms(solve(np.eye(at.N), y, "ls", at.s).x - x0)
