"""The problems that are timed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

DRAWS = 15


@dataclass(frozen=True)
class Workload:
    """s spikes of size N, and λ/η log-spaced from `high` to `low`."""

    s: int
    m: int
    N: int
    eta: float
    high: float
    low: float
    points: int = 201
    matrix: str = "gaussian"

    @cached_property
    def lambdas(self):
        return self.eta * np.geomspace(self.high, self.low, self.points)

    def draw(self):
        """A, x₀, and a row of noise for each draw."""
        rng = np.random.default_rng(0)
        A = rng.standard_normal((self.m, self.N))
        if self.matrix == "rademacher":
            A = np.sign(A)
        if self.matrix == "correlated":
            for j in range(1, self.N):
                A[:, j] = 0.9 * A[:, j - 1] + np.sqrt(1 - 0.9**2) * A[:, j]
        A /= np.sqrt(self.m)
        x0 = np.zeros(self.N)
        x0[rng.choice(self.N, self.s, replace=False)] = self.N
        return A, x0, rng.standard_normal((DRAWS, self.m))


# The settings of four figures of Berk, Plan and Yilmaz.
FIGURES = {
    "figure-4": Workload(1, 1000, 4000, 1, 17.5, 0.7),
    "figure-1": Workload(1, 2500, 10_000, 0.002, 37, 0.37),
    "figure-9": Workload(100, 2500, 10_000, 100, 18.5, 0.185),
    "figure-8": Workload(750, 4500, 10_000, 0.1, 8.5, 0.085),
}

SHAPES = {
    "tall": Workload(20, 4000, 500, 1, 10, 0.1),
    "wide": Workload(5, 200, 20_000, 1, 20, 0.5),
    "correlated": Workload(10, 500, 2000, 1, 15, 0.3, matrix="correlated"),
    "rademacher": Workload(30, 500, 2000, 1, 15, 0.3, matrix="rademacher"),
    "tiny": Workload(2, 20, 50, 1, 10, 0.1),
}

SINGLE = {
    "10x20": Workload(1, 10, 20, 1, 1, 1, 1),
    "50x2000": Workload(2, 50, 2000, 1, 2, 2, 1),
    "300x100": Workload(10, 300, 100, 1, 0.5, 0.5, 1),
    "100x400": Workload(5, 100, 400, 1, 2, 2, 1),
    "500x2000": Workload(10, 500, 2000, 1, 2.5, 2.5, 1),
    "500x2000-small-lambda": Workload(10, 500, 2000, 1, 0.3, 0.3, 1),
    "2500x10000": Workload(100, 2500, 10_000, 1, 2.5, 2.5, 1),
    "4000x500": Workload(20, 4000, 500, 1, 1, 1, 1),
    "20000x200": Workload(10, 20_000, 200, 1, 0.3, 0.3, 1),
    "2000x1500": Workload(30, 2000, 1500, 1, 1, 1, 1),
    "1000x300-correlated": Workload(10, 1000, 300, 1, 1, 1, 1, matrix="correlated"),
}


def random_shapes(count, seed):
    """m and N log-uniform from 16 to 16 000, with at most five million entries."""
    rng, shapes = np.random.default_rng(seed), {}
    while len(shapes) < count:
        m, N = (10 ** rng.uniform(1.2, 4.2, 2)).astype(int).tolist()
        s, lam = max(1, int(rng.uniform(0.1, 1) * min(m / 40, N / 10))), float(rng.choice([0.5, 1, 2, 3]))
        matrix = str(rng.choice(["gaussian", "gaussian", "rademacher", "correlated"]))
        if m * N <= 5e6:
            shapes[f"{m}x{N}-{matrix[:4]}-{lam:g}"] = Workload(s, m, N, 1, lam, lam, 1, matrix)
    return shapes


RANDOM = random_shapes(40, seed=0)
