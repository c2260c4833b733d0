"""Certified losses against 60-digit arithmetic, on matrices with nearly dependent columns."""

from decimal import Decimal, localcontext
from functools import cache

import numpy as np
import pytest

from numerics.engines import path, proximal
from numerics.engines.proximal import DenseSystem, curvature, penalised
from numerics.engines.proximal.newton import Lagrangian
from numerics.formulations import QP
from numerics.gauges import make_gauge
from numerics.programs import Design, loss_curves, solve
from numerics.requests import as_request

exact = np.vectorize(Decimal, otypes=[object])


def eliminate(M, b):
    """M⁻¹b, for a positive definite M."""
    T = np.column_stack([M, b])
    for j in range(len(b)):
        row = T[j] / T[j, j]
        T -= np.outer(T[:, j], row)
        T[j] = row
    return T[:, -1]


def minimiser(A, y, lam, blocks):
    """Of ½‖y − Ax‖² + λ·Σ‖Lx‖ over the blocks L, by Newton's method with a barrier whose weight falls to 0."""
    G, b, x = A.T @ A, y @ A, exact(np.zeros(A.shape[1]))

    def slope(x, mu, curved=False):
        gradient, H = G @ x - b, G.copy()
        for places, L in blocks:
            v = L @ x[places]
            root, along = (mu * mu + lam * lam * (v @ v)).sqrt(), v @ L
            weight = lam * lam / (mu + root)
            gradient[places] += weight * along
            if curved:
                H[np.ix_(places, places)] += weight * (L.T @ L - np.outer(along, along) * (weight / root))
        return gradient, H

    mu = y @ y
    while (mu := mu / 1000) > Decimal("1e-36") * lam * lam:
        decrement = mu
        while decrement > mu / 1000:
            gradient, H = slope(x, mu, curved=True)
            step = -eliminate(H, gradient)
            decrement, length = -(gradient @ step), Decimal(1)
            while decrement > mu / 10 and slope(x + length * step, mu)[0] @ step > 0:
                length /= 2
            x = x + length * step
    return x


def blocks_of(family, N):
    if family == "tv":
        return [(np.array([j, j + 1]), exact([[-1.0, 1.0]])) for j in range(N - 1)]
    size = {"l1": 1, "group(size=2)": 2, "l2": N}[family]
    return [(np.arange(j, j + size), exact(np.eye(size))) for j in range(0, N, size)]


@cache
def case(family, seed, gaps=(-9, -3), etas=(-9, -2)):
    """A problem, the parameter of each program that has the minimiser of QP at some λ, and its loss."""
    rng = np.random.default_rng(seed)
    m, N = [(12, 6), (8, 8), (7, 10)][seed % 3]
    gap, eta = 10 ** rng.uniform(*gaps), 10 ** rng.uniform(*etas)
    A, z, x0 = rng.normal(size=(m, N)) / np.sqrt(m), rng.normal(size=m), np.zeros(N)
    A[:, 2] = (A[:, 1] if seed % 2 else A[:, :2].mean(axis=1)) + gap * A[:, 2]
    x0[:3] = [[1, 1, 1], [1, 1, 0], [1, 2, 3], [0, 1, 1]][rng.integers(4)]
    lam = eta * 10 ** rng.uniform(-0.7, 0.5)
    with localcontext(prec=60):
        blocks, y = blocks_of(family, N), exact(A) @ exact(x0) + Decimal(eta) * exact(z)
        x = minimiser(exact(A), y, Decimal(lam), blocks)
        r, h = y - exact(A) @ x, (x - exact(x0)) / Decimal(eta)
        f, f0 = (sum(((L @ v[places]) ** 2).sum().sqrt() for places, L in blocks) for v in (x, exact(x0)))
        same = {"qp": lam, "ls_offset": f - f0, "bp": (r @ r).sqrt(), "sqrt": Decimal(lam) / (r @ r).sqrt()}
        if np.count_nonzero(abs(x) > 1e-20) >= m:  # ν may then have a whole segment of minimisers
            del same["sqrt"]
        return A, x0, eta, z, {name: np.array([float(value)]) for name, value in same.items()}, float(h @ h)


class OwnL1:
    def value(self, x):
        return np.abs(x).sum()

    def prox(self, v, t):
        return v - np.clip(v, -t, t)


def by_path(A, x0, eta, z, requests, gauge):
    return [fits.loss[0] for fits in path.fit(Design(A), x0, eta, z[None], requests, gauge)[0].values()]


def by_path_through_the_gram_matrix(A, x0, eta, z, requests, gauge):
    return [fits.loss[0] for fits in path.fit(Design(A), x0, eta, np.array([z] * 3), requests, gauge)[-1].values()]


def by_proximal_solver(A, x0, eta, z, requests, gauge):
    return [fits.loss[0] for fits in proximal.fit(DenseSystem(A, z), x0, eta, requests, gauge)[0].values()]


def by_descent(A, x0, eta, z, requests, gauge):
    """Through `solve`, which takes the data y. They are rounded, so the reference is made for them afresh."""
    y, lam = A @ x0 + eta * z, requests["qp"][0]
    with localcontext(prec=60):
        x = minimiser(exact(A), exact(y), Decimal(lam), blocks_of("l1", len(x0))).astype(float)
    error = np.linalg.norm(solve(A, y, "qp", lam).x - x) / np.linalg.norm(x)
    return error, path.descend(Design(A), y, QP, lam, gauge) is not None


def by_stage(solver, eta, requests):
    targets = [as_request(name, values).scaled(0.0, eta)[0] for name, values in requests.items()]
    with np.errstate(all="ignore"):
        return [point.h @ point.h if (point := solver()(target)) else np.nan for target in targets]


def by_newton(A, x0, eta, z, requests, gauge):
    return by_stage(lambda: Lagrangian(gauge, gauge.origin(x0 / eta), DenseSystem(A, z), z).solve, eta, requests)


def by_compiled_loops(A, x0, eta, z, requests, gauge):
    return by_stage(lambda: penalised.solver(DenseSystem(A, z), z, gauge.origin(x0 / eta), gauge), eta, requests)


L1_IN_DISGUISE = ["l1", "group(size=1)", "slope(weights=1)", "ksupport(k=1)", OwnL1]


@pytest.mark.parametrize(
    ("solver", "family", "spec", "accuracy", "share"),
    [
        (by_path, "l1", "l1", 1e-9, 1),
        (by_path_through_the_gram_matrix, "l1", "l1", 1e-9, 1),
        *((by_proximal_solver, "l1", spec, 1e-4, 0.7) for spec in L1_IN_DISGUISE),
        *((by_proximal_solver, family, family, 1e-4, 0.7) for family in ("group(size=2)", "l2", "tv")),
        (by_newton, "l1", "l1", 1e-4, 0.7),
    ],
)
def test_no_certified_loss_is_wrong_and_most_are_certified(solver, family, spec, accuracy, share):
    errors = []
    for seed in range(24 if spec == "l1" and solver is not by_proximal_solver else 12):
        A, x0, eta, z, requests, loss = case(family, seed)
        errors += [abs(ours / loss - 1) for ours in solver(A, x0, eta, z, requests, make_gauge(spec, len(x0)))]
    assert np.nanmax(errors) <= accuracy
    assert np.isfinite(errors).mean() >= share


@pytest.mark.parametrize(
    ("family", "spec"), [("l1", "group(size=1)"), ("l1", "slope(weights=1)"), ("group(size=2)", "group(size=2)")]
)
def test_the_compiled_loops_answer_rightly_or_leave_the_point(family, spec):
    """They leave most of the usual cases to Newton's method, so wider gaps and louder noise are tried too."""
    errors = []
    for seed in range(6):
        for A, x0, eta, z, requests, loss in (case(family, seed), case(family, seed, (-4, 0), (-3, -1))):
            errors += [
                abs(ours / loss - 1) for ours in by_compiled_loops(A, x0, eta, z, requests, make_gauge(spec, len(x0)))
            ]
    assert np.isfinite(errors).sum() >= 5
    assert np.nanmax(errors) <= 1e-4


def test_one_solve_is_right_whether_coordinate_descent_answers_or_not():
    cases = [case("l1", seed, *ranges) for seed in range(6) for ranges in [(), ((-4, 0), (-3, -1))]]
    errors, answered = zip(*(by_descent(*problem[:5], make_gauge("l1", 1)) for problem in cases), strict=True)
    assert max(errors) <= 1e-9
    assert set(answered) == {True, False}


@pytest.mark.parametrize("spec", [*L1_IN_DISGUISE, "nonnegative"])
def test_a_column_that_is_the_mean_of_two_others_to_six_places(spec):
    rng = np.random.default_rng(0)
    A, z, x0 = rng.normal(size=(12, 6)) / np.sqrt(12), rng.normal(size=12), np.ones(6)
    A[:, 2] = A[:, :2].mean(axis=1)
    A = A.round(6)
    with localcontext(prec=60):
        x = minimiser(exact(A), exact(A) @ exact(x0) + exact(z) / 100, Decimal("0.01"), blocks_of("l1", 6))
    loss = loss_curves(A, x0, 0.01, z, {"qp": [0.01]}, spec)["qp"][0, 0]
    assert loss == pytest.approx(np.sum((x.astype(float) - x0) ** 2) * 1e4, rel=1e-4)
    assert loss > 1e4  # the minimiser has moved along the dependence


@pytest.mark.parametrize("shortfall", [1e-6, 1e-10, 1e-14])
def test_the_path_resolves_a_loss_far_below_the_noise(shortfall):
    """With x₀ = 0 and λ just below its largest useful value, one entry is (|aᵀz| − λ)/‖a‖²."""
    rng = np.random.default_rng(0)
    A, z = rng.normal(size=(12, 20)), rng.normal(size=12)
    with localcontext(prec=60):
        correlations = abs(exact(z) @ exact(A))
        lam, a = float(correlations.max()) * (1 - shortfall), exact(A[:, correlations.argmax()])
        entry = float((correlations.max() - Decimal(lam)) / (a @ a))
    assert loss_curves(A, np.zeros(20), 1, z, {"qp": [lam]})["qp"][0, 0] / entry**2 == pytest.approx(1, rel=1e-9)
    assert solve(A, z, "qp", lam).gauge / entry == pytest.approx(1, rel=1e-9)


def test_the_probe_finds_what_a_factorisation_would(monkeypatch):
    """Large faces are only probed by products, which is forced here on small ones."""
    monkeypatch.setattr(curvature, "_FACTORISED", 0)
    test_no_certified_loss_is_wrong_and_most_are_certified(by_proximal_solver, "l1", "ksupport(k=1)", 1e-4, 0.7)
