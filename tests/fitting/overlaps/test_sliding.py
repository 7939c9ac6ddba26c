from itertools import combinations

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from palette_bary.fitting.overlaps.sliding import link_by_sliding
from tests.fitting.overlaps.helpers import cells, view
from tests.helpers import photo


def test_tiles_are_linked_at_their_shift():
    scene = 255 * cells(seed=1, count=220, shape=(200, 480))
    spots = link_by_sliding(view(scene[:192, :256]), view(scene[5:197, 224:], 0.7))
    shifts = (spots.places[0] - spots.places[1]) * np.hypot(192, 256) / 2
    assert np.abs(shifts - [224, 5]).max() < 0.5


def sparse_cells(number):
    return 255 * cells(number, 2 + 3 * number)


def clear_sky(number):
    down, across = np.mgrid[:192, :256]
    tones = 120 + 0.05 * number * across - ((across - 128) ** 2 + (down - 96) ** 2) / 900
    return np.rint(tones[..., None] * [0.7, 0.9, 1.2])


def blur_with_a_logo(number):
    image = gaussian_filter(photo("coffee", 1)[40 * number :][:192, :256], (20, 20, 0))
    image[25 * number :, 40 * number :][:44, :44] = photo("astronaut", 4)[10:54, 35:79]
    return image


def dust_on_the_lens(number):
    return clear_sky(number) * (1 - 0.5 * cells(0, 40))


@pytest.mark.parametrize("make", [sparse_cells, clear_sky, blur_with_a_logo, dust_on_the_lens])
def test_unrelated_smooth_images_are_not_linked(make):
    views = [view(make(number)) for number in range(5)]
    assert not any(link_by_sliding(*pair) for pair in combinations(views, 2))
