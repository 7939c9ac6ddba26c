import numpy as np

from palette_bary.fitting.overlaps.spots import Spots
from palette_bary.fitting.subject.overlaps import in_one_dye
from tests.fitting.subject.helpers import WARM, lit, muted_colors


def spots_with(here, there):
    """A fifth of them have these colors, and all are then lit differently."""
    colors = np.stack([muted_colors()] * 2)
    colors[0, :40], colors[1, :40] = here, there
    colors[1] = lit(colors[1], WARM)
    return Spots(colors, np.zeros((2, 200, 2), np.float32))


def test_a_thing_in_another_color_is_left_out():
    spots = spots_with((0.7, 0.15, 0.1), (0.1, 0.2, 0.6))
    assert np.array_equal(in_one_dye(spots).colors, spots.colors[:, 40:])


def test_grass_that_is_matched_with_soil_changes_nothing():
    spots = spots_with((0.4, 0.48, 0.28), (0.48, 0.4, 0.3))
    assert in_one_dye(spots) is spots
