import math

import numpy as np
import pytest

from numerics.tuning.search import GridSearch, RiskCurve


@pytest.mark.parametrize("best", [1e-3, 1.0, 300.0])
@pytest.mark.parametrize("weakening", [1, -1])
def test_a_search_finds_the_least_and_both_doublings_wherever_it_starts(best, weakening):
    """The risk 1 + 25·log²(p/best) doubles at p = best·exp(±1/5)."""
    coarse = 2.0 ** np.arange(-20, 21)[::weakening]
    search, asked = GridSearch(coarse, (0.4 < coarse) & (coarse < 3), 1e-3, 1e-9), []
    while len(wanted := search.ask(0.2, 1.05)):
        asked += list(wanted)
        search.tell(wanted, 1 + 25 * np.log(wanted[None] / best) ** 2)
    assert search.curve.least == pytest.approx(1, rel=0.01)
    assert [search.curve.crossing(side)[0] for side in (-1, 1)] == pytest.approx(best * np.exp([-0.2, 0.2]), rel=0.005)
    assert min(best, 0.5) / 4 <= min(asked) and max(asked) <= 4 * max(best, 2)  # two coarse steps too far at most
    assert len(asked) == len(set(asked))


def test_a_crossing_stops_where_the_risk_is_not_known():
    curve = RiskCurve(np.arange(5.0), np.array([[np.inf, 1, 1.5, np.nan, 9]]))
    assert curve.crossing(-1) == (1, math.inf)
    assert curve.crossing(1) == pytest.approx((2, math.nan), nan_ok=True)
    assert curve.known.crossing(1)[1] == 9


def test_a_held_out_draw_takes_the_choice_of_the_other_half():
    losses = np.array([[0.0, 5], [7, 1], [2, 6], [8, 3]])
    assert RiskCurve(np.arange(2.0), losses).held_out(losses).tolist() == [5, 7, 6, 8]
