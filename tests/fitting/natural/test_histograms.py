import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from palette_bary.fitting.natural.histograms import Grid, blurred, evened_out, likeness
from tests.fitting.natural.helpers import FALLING, RISING, things


def test_a_grid_just_holds_its_colors_and_gives_them_back():
    colors = things(RISING)
    grid = Grid.around([colors])
    places = grid.places(colors)
    np.testing.assert_allclose(np.quantile(places, [0.001, 0.999], 0).T, [[4, 36]] * 3, atol=1)
    np.testing.assert_allclose(grid.colors(places), colors, atol=1e-5)


@pytest.mark.parametrize(("side", "sigma"), [(40, 2), (20, 1)])
def test_the_blur_is_a_gaussian_whose_radius_is_in_the_finest_cells(side, sigma):
    volume = np.random.default_rng(0).random((side,) * 3, np.float32)
    expected = gaussian_filter(volume, sigma, mode="constant", truncate=8)
    np.testing.assert_allclose(blurred(volume, 2.0), expected, atol=1e-5)


def test_likeness_goes_by_the_colors_and_not_by_their_amounts():
    clouds = things(RISING), things(FALLING), things(RISING, seed=1)
    first, same_things, same_amounts = map(Grid.around(clouds).places, clouds)
    assert likeness([first, same_things]) > 0.85
    assert likeness([first, same_amounts]) < 0.2


@pytest.mark.parametrize(("power", "share"), [(0, 0.1), (0.5, 0.25), (1, 0.5)])
def test_evening_out_divides_by_a_power_of_the_density(power, share):
    colors = np.repeat(np.float32([[0.2] * 3, [0.8] * 3]), [900, 100], 0)
    assert np.mean(evened_out(colors, power, 500) > 0.5) == pytest.approx(share, abs=0.01)
