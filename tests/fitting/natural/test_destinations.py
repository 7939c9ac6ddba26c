import numpy as np
import pytest

from palette_bary.color.palette import Palette
from palette_bary.fitting.natural.destinations import Limits, destinations_for, share_for_contrast
from palette_bary.fitting.natural.restraint import Doubts
from tests.fitting.natural.helpers import spread_colors


def faded(colors):
    return 0.1 + 0.8 * colors


@pytest.mark.parametrize(("keeps_grounds", "black"), [(True, 0), (False, 0.1)])
def test_colors_go_as_drafted_but_a_ground_that_is_kept_stays(keeps_grounds, black):
    colors = spread_colors()
    colors[:100] = 0
    limits = Limits(Doubts(0, 0), keeps_grounds, overshoot=0)
    old, new, masses = destinations_for(Palette(colors), faded, limits, count=400)
    assert len(old) == len(new) == len(masses) == 400
    np.testing.assert_allclose(new[0], black, atol=1e-4)
    is_inside = old.max(1) > 0.2
    np.testing.assert_allclose(new[is_inside], faded(old[is_inside]), atol=1e-4)
    assert (masses[0] > 0.1) == keeps_grounds


def test_the_fainter_a_picture_is_the_less_of_its_move_it_gets():
    colors, moves = spread_colors(), np.full((10, 3), 0.2, np.float32)
    blank, faint, full = (share_for_contrast(colors * scale, moves) for scale in (0, 0.05, 1))
    assert blank < 1e-4 and 0.05 < faint < 0.2 and full == pytest.approx(1)
