"""Every quantity in the table, and new ones that are written from x̂ and x₀."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.random import SeedSequence
from scipy.stats import norm

from checks.conjecture.measure import Plan, measure
from checks.conjecture.schema import Measure, validated
from numerics import Model, Sample
from numerics.formulations import QP
from numerics.quantities import QUANTITIES, Quantity
from numerics.requests import as_requests


class MaxError(Quantity):
    name, description, needs_noise = "test_max", "largest error over η", True

    def of(self, solution):
        return np.abs(solution.h).max()


class FalseDiscoveries(Quantity):
    name, description, noise_power = "test_false", "number of false discoveries", 0

    def of(self, solution):
        return np.count_nonzero((solution.x != 0) & (solution.x0 == 0))


def sample(number=1):
    return Sample(SeedSequence(number), SeedSequence(0))


@pytest.mark.parametrize("quantity", [*QUANTITIES.values(), MaxError(), FalseDiscoveries()], ids=repr)
@pytest.mark.parametrize("engine", ["tail", "matrix-free"])
def test_a_quantity_agrees_with_the_dense_solver_on_the_same_matrix(quantity, engine):
    draw = sample().draw(Model(500, 400, 3, eta=1e-3, force_engine=engine))
    parameters = np.array([2.2e-3, 4e-3])
    lazy = draw.fit({QP: parameters}, keep_solutions=True)[QP]
    dense = draw._fit_in_full(as_requests({QP: parameters}), keep_x=True)[QP]
    assert quantity.values(draw, lazy) == pytest.approx(quantity.values(draw, dense), rel=2e-4)
    low, high = quantity.bounds(draw, lazy, parameters, farthest=False)
    assert (low <= high).all()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"force_engine": "tail"},
        {"force_engine": "matrix-free"},
        {"matrix": "identity"},
        {"gauge": "group(size=2)", "force_engine": "tail", "eta": 1e-5},
        {"gauge": "slope", "force_engine": "matrix-free", "eta": 1e-5},
        {"gauge": "tv", "eta": 1e-5},
        {"gauge": "tv", "matrix": "identity", "eta": 1e-5},
    ],
    ids=str,
)
def test_solutions_keep_an_error_that_subtraction_would_lose(settings):
    model = Model(**{"N": 100, "m": 100, "s": 2, "eta": 1e-25} | settings)
    draw, requests = sample().draw(model), {"qp": [3 * model.eta, -1], "ls_offset": [0, 1e3 * model.eta]}
    for fits in draw.fit(requests, keep_solutions=True).values():
        assert fits.certified[0]
        for found, certified, loss, size in zip(fits.solutions, fits.certified, fits.loss, fits.gauge, strict=True):
            assert (found is not None) == certified
            if certified:
                assert found.h @ found.h == pytest.approx(loss, rel=1e-9)
                assert model.signal_law.f.value(found.x) == pytest.approx(size, rel=1e-9)
                np.testing.assert_allclose(found.x0 + found.error, found.x, atol=1e-9)
    assert all(fits.solutions is None and fits.x is None for fits in draw.fit(requests).values())


def test_a_registered_quantity_is_measured_at_ten_billion_columns(monkeypatch):
    """With m ≫ dim the Lasso thresholds x₀ + η·g softly, which gives both means in closed form."""
    model, threshold, draws = Model(10**10, 10**9, 1, eta=1e-30), 6.0, 200
    plans = []
    for quantity in MaxError(), FalseDiscoveries():
        monkeypatch.setitem(QUANTITIES, quantity.name, quantity)
        entry = validated(Measure, {"program": "qp", "parameter": 1, "quantity": quantity.name})
        plans.append(Plan(quantity.name, model, (), entry.program, (threshold * model.eta,), quantity=entry.quantity))
    found = [measure(SimpleNamespace(plans=[plans]), sample(number)) for number in range(draws)]
    largest, false = (np.mean([one[plan.name] for one in found]) for plan in plans)
    expected = 2 * model.N * norm.sf(threshold)
    assert model.engine == "tail"
    assert largest == pytest.approx(threshold, abs=4 / np.sqrt(draws))
    assert false == pytest.approx(expected, abs=4 * np.sqrt(expected / draws))
