import numpy as np
import pytest

from checks.papers.berk.numerics.ties import diameter, ls_losses


def test_a_repeated_column_makes_a_segment_of_minimisers() -> None:
    # QP at λ = 1 puts a weight of 2 on the first two columns, in any proportion.
    A, y, x = np.array([[1.0, -1, 0], [0, 0, 1]]), np.array([3, 0.5]), np.array([2.0, 0, 0])
    low, high = diameter(A, y, x)
    assert low == pytest.approx(np.sqrt(8))
    assert high >= low
    assert diameter(A[:, [0, 2]], y, x[[0, 2]]) == (0, 0)


def test_losses_on_a_line_of_interpolants() -> None:
    # The line x₁ + 2x₂ = 2 enters the ball of radius 4 at (10/3, −2/3) and leaves it at (−2, 2).
    least, low, high = ls_losses(np.array([[1.0, 2]]), np.zeros(2), 0.5, np.array([4.0]), np.array([0.5, 4]))
    assert least == pytest.approx([1, 4])
    assert low == pytest.approx([1, 4 * 104 / 9])
    assert (high == low).all()


def test_a_plane_of_interpolants_is_only_bracketed() -> None:
    _, low, high = ls_losses(np.array([[1.0, 0, 0]]), np.zeros(3), 1.0, np.ones(1), np.array([3.0]))
    assert low[0] <= 5 + 1e-9 < high[0]
