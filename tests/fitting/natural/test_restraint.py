import numpy as np

from palette_bary.color.lab import Lab
from palette_bary.fitting.natural import restraint
from tests.fitting.natural.helpers import spread_colors

COLORS, ALL = spread_colors(), slice(None)


def test_a_change_of_levels_is_kept_and_a_bump_beyond_it_is_limited():
    old, limits = np.linspace(10, 90, 200, dtype=np.float32), np.full(200, 7, np.float32)
    levels = 0.9 * old + 5
    np.testing.assert_allclose(restraint.near_levels(old, levels, ALL, limits), levels, atol=1e-3)
    bumped = old + 30 * (np.abs(old - 50) < 10)
    assert 6.9 < (restraint.near_levels(old, bumped, ALL, limits) - old).max() < 7.01


def test_a_cast_may_go_further_toward_amber_than_toward_green():
    gray = np.full((1, 3), 0.5, np.float32)
    amber, green = np.float32([[20, 0, -20], [-20, 40, -20]]) / 255
    assert np.abs(restraint.excess_cast(gray, gray + amber)).max() < 1e-6
    # Of 60 levels along that axis, 12 are allowed.
    np.testing.assert_allclose(restraint.excess_cast(gray, gray + green)[0], 0.8 * green, atol=1e-4)


def test_a_plain_grade_follows_a_cast_and_a_saturation_up_to_its_limits():
    tints = 20 * np.exp(2j * np.pi * np.arange(12) / 12)
    old, weights = Lab(np.full(12, 50, np.float32), tints), np.ones(12, np.float32)
    for asked, given in ((1.2, 1.2), (3, 1.4), (0, 0.8)):
        result = restraint.plain_grade(old, Lab(old.tone, asked * tints + 4j), ALL, weights)
        np.testing.assert_allclose(result, given * tints + 4j, atol=0.01)


def test_only_doubt_keeps_a_blue_subject_from_turning_green():
    colors = COLORS.copy()
    colors[:20] = [0.2, 0.3, 0.7]
    drafted = colors.copy()
    drafted[:20] = [0.2, 0.5, 0.2]
    sure, _ = restraint.restrained(colors, drafted, ALL, restraint.Doubts(tone=0, tint=0))
    unsure, _ = restraint.restrained(colors, drafted, ALL, restraint.Doubts(tone=1, tint=1))
    np.testing.assert_allclose(sure, drafted, atol=1e-4)
    assert unsure[0, 2] - unsure[0, 1] > 0.25
