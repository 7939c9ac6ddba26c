import numpy as np

from palette_bary.fitting.subject.light import likeliest_light
from tests.fitting.subject.helpers import WARM, link_of, lit, muted_colors


def test_a_light_is_found_in_spite_of_shading_and_wrong_matches():
    rng, colors = np.random.default_rng(1), muted_colors()
    seen = lit(colors, WARM + rng.normal(0, 0.1, (len(colors), 1)))
    seen[:30] = rng.uniform(0.1, 0.9, (30, 3))
    assert np.abs(likeliest_light(link_of(colors, seen).gap()) - WARM).max() < 0.02


def test_a_channel_near_zero_says_nothing():
    yellow = np.tile(np.float32([0.7, 0.55, 0.02]), (50, 1))
    glossy = yellow + np.float32([0, 0, 0.08])
    assert np.abs(likeliest_light(link_of(yellow, glossy).gap())).max() < 0.02


def test_skin_tells_the_tint_but_not_the_exposure():
    colors = muted_colors()
    light = likeliest_light(link_of(colors, lit(colors, WARM - 0.5), is_skin=True).gap())
    assert np.abs(light - WARM).max() < 0.02
