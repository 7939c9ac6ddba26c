import numpy as np

from palette_bary.fitting.subject.light import LightGap
from palette_bary.fitting.subject.logs import tints_of
from palette_bary.fitting.subject.neutrals import held_back, neutral_in
from tests.fitting.subject.helpers import WARM, lit, muted_colors

GRAY, SAND = neutral_in(muted_colors()), neutral_in(lit(muted_colors(), WARM))
UNSURE = np.eye(3) / 0.1**2


def test_the_gray_is_found_among_vivid_colors():
    colors = np.vstack([muted_colors(), np.tile(np.float32([0.1, 0.6, 0.05]), (400, 1))])
    assert np.abs(tints_of(neutral_in(lit(colors, WARM)).color) - WARM + WARM.mean()).max() < 0.04


def test_grays_that_agree_hold_a_correction_back():
    assert np.ptp(held_back(LightGap(WARM, UNSURE), GRAY, GRAY).light) < 0.02


def test_grays_that_differ_allow_a_correction_but_cause_none():
    assert np.abs(held_back(LightGap(WARM, UNSURE), GRAY, SAND).light - WARM).max() < 0.02
    assert not held_back(LightGap(np.zeros(3), UNSURE), GRAY, SAND).light.any()


def test_a_black_image_has_a_finite_gray():
    assert np.isfinite(neutral_in(np.zeros((9, 3), np.float32)).color).all()
