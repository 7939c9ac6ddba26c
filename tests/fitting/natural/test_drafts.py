import numpy as np
import pytest

from palette_bary.fitting.natural import drafts
from tests.fitting.natural.helpers import spread_colors

COLORS = spread_colors()


def test_a_grade_is_undone():
    np.testing.assert_allclose(drafts.undone(np.sqrt, np.sqrt(COLORS)), COLORS, atol=1e-3)


def test_a_color_goes_to_the_weighted_mean_of_how_the_images_show_it():
    grades = [lambda colors: colors / 0.8, lambda colors: colors / 1.2]
    for number, gain in enumerate([0.8, 1.2]):
        result = drafts.regraded(COLORS * gain, grades, [0.25, 0.75], number)
        np.testing.assert_allclose(result, COLORS * 1.1, atol=1e-3)


def test_gains_lead_to_the_mean_of_the_lights_that_are_known():
    lights, weights = [np.float32([0.6, 0.8, 1]), None, np.float32([0.9, 0.8, 0.7])], [1, 5, 2]
    np.testing.assert_allclose(drafts.gains_for(lights, weights, 0), [4 / 3, 1, 0.8], rtol=1e-5)
    assert (drafts.gains_for(lights, weights, 1) == 1).all()


@pytest.mark.parametrize("toning", [[1, 1, 1], [1, 0.85, 0.6]])
def test_gray_and_toned_pictures_are_not_colorful(toning):
    assert drafts.colorfulness(COLORS[:, :1] * np.float32(toning)) == 0
    assert drafts.colorfulness(COLORS * np.float32(toning)) == 1
