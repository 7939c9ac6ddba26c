import numpy as np
import pytest

from palette_bary.color.slopes import slopes_at
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.overlaps.grades import MIXES, NO_GRADE, Grade, fit_of
from palette_bary.fitting.subject.relighting import grade_for, relit
from tests.fitting.subject.helpers import COOL, WARM, lit, muted_colors

GRAYS = np.linspace(0, 1, 256, dtype=np.float32)[:, None].repeat(3, 1)


def test_with_room_to_spare_it_is_a_gain_on_top_of_the_fit():
    colors, grade = 0.8 * muted_colors(), Grade(NO_GRADE.brightened(COOL).amounts)
    grade.amounts[MIXES] = np.linspace(-0.05, 0.05, 6)
    result = relit(fit_of(grade, colors, 4), WARM, colors, 4).color_map.function(colors)
    assert np.allclose(result, lit(grade(colors), WARM), atol=1e-5)


def test_both_together_keep_to_the_largest_slope():
    colors = 0.3 * muted_colors()
    fit = fit_of(NO_GRADE.brightened(np.full(3, 0.4)), colors, 1.6)
    assert (
        slopes_at(relit(fit, np.full(3, 0.5), colors, 1.6).color_map.function, colors).max() < 1.61
    )


def test_no_light_changes_nothing():
    assert relit(Fit(), np.zeros(3), GRAYS, 4).color_map is None


@pytest.mark.parametrize("light", [0.02, 0.2, 0.6])
def test_highlights_are_rolled_off(light):
    result = grade_for(np.full(3, light), GRAYS)(GRAYS)
    assert result.max() < 1.002
    assert (np.diff(result, axis=0) > 0).all()
    assert np.allclose(result[:64], lit(GRAYS[:64], light), atol=1e-3)


def test_a_blown_sky_stays_white():
    result = grade_for(WARM - 0.2, GRAYS)(GRAYS)
    assert np.allclose(result[-1], 1, atol=0.002)
    assert np.allclose(result[:128], lit(GRAYS[:128], WARM - 0.2), atol=1e-3)
