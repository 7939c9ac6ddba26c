import numpy as np

from palette_bary.fitting.overlaps.grades import NO_GRADE
from palette_bary.fitting.steadying import steadied
from tests.fitting.overlaps.helpers import colors_and_places

GAIN = NO_GRADE.brightened(np.ones(3)).amounts
COLORS = [colors_and_places(48)[0]] * 40
DRIFT = np.outer(np.linspace(0, 0.2, 40), GAIN)
FLICKER = np.outer(0.04 * (-1) ** np.arange(40), GAIN)


def test_the_flicker_of_the_reference_is_not_passed_on():
    result = steadied(DRIFT + FLICKER, np.zeros_like(DRIFT), COLORS)
    assert np.abs(result - DRIFT).max() < 0.25 * FLICKER.max()


def test_grades_that_undo_the_clips_own_flicker_are_kept():
    steps = np.diff(FLICKER, axis=0, prepend=FLICKER[:1])
    np.testing.assert_allclose(steadied(DRIFT + FLICKER, steps, COLORS), DRIFT + FLICKER, atol=1e-3)
