import numpy as np
import pytest

from palette_bary.fitting.natural import alignment
from palette_bary.fitting.natural.histograms import Grid
from tests.fitting.natural.helpers import FALLING, RISING, spread_colors, things


@pytest.mark.parametrize(("size", "by_gains", "left"), [(0.02, False, 0.5), (0.06, True, 0.1)])
def test_ridges_meet_under_a_cast_whatever_their_heights(size, by_gains, left):
    colors, cast = things(RISING), np.float32([1 + size, 1, 1 - size])
    clouds = colors, things(FALLING) * cast
    grid, start = Grid.around(clouds), [alignment.UNMOVED] * 2
    basis = alignment.gains_on(grid) if by_gains else alignment.ANY_GRADE
    first, second = alignment.by_ridges(
        list(map(grid.places, clouds)), start, (3, 2, 1.2, 0.8), basis
    )
    gaps = first.on_colors(grid, colors) - second.on_colors(grid, colors * cast)
    assert np.abs(gaps).mean() < left * np.abs(colors - colors * cast).mean()


def test_the_basis_of_gains_holds_only_gains():
    grid = Grid.around([spread_colors()])
    colors = 0.3 + spread_colors() / 3  # Past the grid's edge, a grade levels off.
    amounts = (alignment.gains_on(grid) @ np.float32([1, -2, 0.5])).reshape(-1, 3)
    ratios = alignment.GridGrade(amounts).on_colors(grid, colors) / colors
    assert np.ptp(ratios, axis=0).max() < 1e-4 and np.abs(ratios - 1).max() > 0.01


def test_extents_give_clouds_one_middle_and_one_length():
    noise = np.random.default_rng(0).uniform(-1, 1, (2000, 3)).astype(np.float32)
    clouds = 16 + noise * np.float32([8, 2, 2]), 22 + noise * np.float32([12, 2, 2])
    first, second = alignment.by_extent(clouds)
    assert np.abs(first(clouds[0]) - second(clouds[1])).max() < 0.7


def test_by_quantiles_a_cloud_and_its_shifted_copy_meet_halfway():
    colors, shift = spread_colors(), np.float32([0.1, 0, -0.06])
    for moved in alignment.by_quantiles([colors, colors + shift]):
        np.testing.assert_allclose(moved, colors + shift / 2, atol=1e-4)
