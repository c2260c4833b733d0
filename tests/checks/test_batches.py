import numpy as np

from checks.execution import runner
from checks.execution.workers import Pool
from checks.experiment.batch import Together, one_point, simulate


def scaled(at, sample):
    return {"X": at.plans[0][-1000] * sample.rng.standard_normal(3)}


def all_scaled(at, samples):
    return {"X": np.array([scaled(at, sample)["X"] for sample in samples])}


def drawn(experiments, first=0):
    return [found["X"] for found in runner.run([simulate(experiments, 0, first)], Pool(1))[0]]


def test_a_draw_is_the_same_alone_together_or_in_a_later_part():
    plan = [1.0] * 1000
    (alone,) = drawn([one_point("x", scaled, plan, 11)])
    (together,) = drawn([one_point("x", Together(all_scaled), plan, 11, batch=3)], first=2)
    assert alone.shape == (11, 3) and len(np.unique(alone)) == 33
    assert np.array_equal(alone[2:], together)


def test_live_settings_that_print_alike_are_not_confused():
    one, other = np.ones(2000), np.ones(2000)
    other[-1000] = 2
    assert repr(one) == repr(other)
    once, twice = drawn([one_point("x", scaled, plan, 4, storable=False) for plan in (one, other)])
    assert np.array_equal(2 * once, twice)
