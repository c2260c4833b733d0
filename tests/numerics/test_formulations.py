"""Every program in the table, and how a solver is chosen for it."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.random import SeedSequence

from gaugecheck.errors import InputError
from numerics import Model, Sample, fit_draws, make_gauge, solve
from numerics.engines import choice, path, proximal
from numerics.formulations import LS, PROGRAMS, QP, PenalisedFit, Program

RNG = np.random.default_rng(0)
A, Y = RNG.standard_normal((20, 12)), RNG.standard_normal(20)
RELATED = [program for program in PROGRAMS.values() if type(program).parameter_of is not Program.parameter_of]


def draw_of(model, number=1):
    return Sample(SeedSequence(number), SeedSequence(0)).draw(model)


@pytest.mark.parametrize("gauge", ["l1", "group(size=3)"])
@pytest.mark.parametrize("program", RELATED, ids=repr)
def test_the_related_parameter_gives_the_same_fit(program, gauge):
    qp = solve(A, Y, QP, 1.5, gauge)
    parameter = program.parameter_of(PenalisedFit(1.5, qp.residual, 1.5 / qp.residual, qp.gauge))
    assert qp.x.any()
    np.testing.assert_allclose(solve(A, Y, program.name, parameter, gauge).x, qp.x, atol=1e-5)


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=repr)
def test_a_program_scales_and_regularises_as_it_says(program):
    small, large = (solve(A, Y, program, parameter) for parameter in _two_parameters(program))
    assert program.direction * (small.gauge - large.gauge) > 0
    scaled = solve(A, 8 * Y, program, _two_parameters(program)[0] * 8**program.noise_power)
    np.testing.assert_allclose(scaled.x, 8 * small.x, atol=1e-4)
    assert pickle.loads(pickle.dumps(program)) == program


def _two_parameters(program):
    return np.linalg.norm(Y) * np.array([0.9, 0.95]) if program.limits_residual else (0.2, 0.4)


def test_answers_come_back_under_the_keys_that_were_given():
    model = Model(40, 30, 2, eta=0.01, amplitude=3)
    fits = draw_of(model).fit({"ls": [5.5], "ls_offset": [-0.5], LS: [-0.5]})
    assert list(fits) == ["ls", "ls_offset", LS]
    assert [one.gauge[0] for one in fits.values()] == pytest.approx([5.5] * 3)
    assert (model.tuned("ls"), model.tuned(LS)) == (6, 0)


class Squared(Program):
    """Minimise ‖r‖² + κ·f(x), which is QP at κ/2."""

    name, symbol = "squared", "κ"

    def objective(self, parameter, residual, gauge):
        return residual**2 + parameter * gauge


def test_a_new_program_is_declined_by_what_does_not_know_it(monkeypatch):
    monkeypatch.setitem(PROGRAMS, "squared", Squared())
    lazy, huge = Model(2000, 400, 2, 0.01), Model(10**10, 10**9, 2, 0.01)
    for call in (
        lambda: proximal.fit(proximal.DenseSystem(A, Y), np.zeros(12), 1.0, {"squared": [1]}, make_gauge("l2", 12)),
        lambda: draw_of(huge).solve("squared", 1),
        lambda: lazy.tuned("squared"),
        lambda: lazy.predicted("squared", 1),
    ):
        with pytest.raises(InputError, match="squared"):
            call()

    assert solve(A, Y, "squared", 1).x == pytest.approx(solve(A, Y, "qp", 0.5).x, abs=1e-4)  # by splitting

    def halved(design, x0, eta, noise, requests, gauge, *, keep_x):
        asked = {key: request._replace(program=QP, values=request.values / 2) for key, request in requests.items()}
        return path.fit(design, x0, eta, noise, asked, gauge, keep_x=keep_x)

    monkeypatch.setattr(choice, "SOLVERS", [*choice.SOLVERS, replace(path.SOLVER, fit=halved, programs=[Squared()])])
    assert solve(A, Y, "squared", 3).objective == pytest.approx(2 * solve(A, Y, "qp", 1.5).objective)
    fits = draw_of(lazy).fit({"squared": [0.08], "qp": [0.04]})
    assert lazy.engine == "tail"
    assert fits["squared"].loss == pytest.approx(fits["qp"].loss)


@pytest.mark.parametrize(
    ("settings", "calls"),
    [
        ({"fixed_matrix": True}, [5]),
        ({"fixed_matrix": True, "gauge": "slope"}, [5]),
        ({"fixed_matrix": True, "gauge": "group(size=2)"}, [1] * 5),  # whose signal is random
        ({}, [1] * 5),
        ({"force_engine": "tail"}, []),
    ],
)
def test_draws_are_solved_together_where_only_the_noise_differs(settings, calls, monkeypatch):
    model, requests, rows = Model(60, 200, 2, 0.01, **settings), {"qp": [0.03, 0.05], "ls_offset": [0]}, []
    alone = [draw_of(model, number).fit(requests) for number in range(1, 6)]

    def counting(matrix, x0, eta, noise, *rest, fit=choice.fit, **options):
        rows.append(len(noise))
        return fit(matrix, x0, eta, noise, *rest, **options)

    monkeypatch.setattr(choice, "fit", counting)
    together = fit_draws((draw_of(model, number) for number in range(1, 6)), requests)
    assert rows == calls
    for one, other in zip(alone, together, strict=True):
        for key in requests:
            assert other[key].loss == pytest.approx(one[key].loss, rel=model.accuracy)
