import numpy as np
import pytest

from palette_bary.fitting.overlaps.grades import MIXES, NO_GRADE, Grade
from palette_bary.fitting.subject.relighting import relit
from tests.fitting.subject.helpers import COOL, WARM, lit, muted_colors

GRAYS = np.linspace(0, 1, 256, dtype=np.float32)[:, None].repeat(3, 1)


def test_with_room_to_spare_it_is_a_gain_on_top_of_the_grade():
    colors, grade = 0.8 * muted_colors(), Grade(NO_GRADE.brightened(COOL).amounts)
    grade.amounts[MIXES] = np.linspace(-0.05, 0.05, 6)
    assert np.allclose(relit(grade, WARM, colors)(colors), lit(grade(colors), WARM), atol=1e-5)


@pytest.mark.parametrize("light", [0.02, 0.2, 0.6])
def test_highlights_are_rolled_off(light):
    result = relit(NO_GRADE, np.full(3, light), GRAYS)(GRAYS)
    assert result.max() < 1.002
    assert (np.diff(result, axis=0) > 0).all()
    assert np.allclose(result[:64], lit(GRAYS[:64], light), atol=1e-3)


def test_a_blown_sky_stays_white():
    result = relit(NO_GRADE, WARM - 0.2, GRAYS)(GRAYS)
    assert np.allclose(result[-1], 1, atol=0.002)
    assert np.allclose(result[:128], lit(GRAYS[:128], WARM - 0.2), atol=1e-3)
