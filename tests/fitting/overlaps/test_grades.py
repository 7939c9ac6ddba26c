import numpy as np
import pytest

from palette_bary.color.slopes import slopes_at
from palette_bary.fitting.overlaps.grades import (
    CURVES,
    KNOTS,
    MIXES,
    NO_GRADE,
    SHADING,
    TERMS,
    Grade,
    fit_of,
)
from tests.fitting.overlaps.helpers import colors_and_places

COLORS, PLACES = colors_and_places()
RAMP = np.linspace(0, 1, 64, dtype=np.float32)[:, None].repeat(3, 1)


def shaded_gains(seed):
    rng = np.random.default_rng(seed)
    amounts = NO_GRADE.brightened(rng.uniform(-0.4, 0.4, 3)).amounts
    amounts[SHADING] = rng.uniform(-0.15, 0.15, 6)
    return amounts


def finite_differences(amounts, step=2e-3):
    columns = []
    for nudge in step * np.eye(TERMS):
        above, below = (Grade(amounts + sign * nudge).at(COLORS, PLACES) for sign in (1, -1))
        columns.append((above - below) / (2 * step))
    return np.stack(columns, -1)


@pytest.mark.parametrize("seed", range(3))
def test_under_gains_and_a_shading_the_jacobian_equals_finite_differences(seed):
    amounts = shaded_gains(seed)
    jacobian = Grade(amounts).jacobian(COLORS, PLACES)
    np.testing.assert_allclose(jacobian, finite_differences(amounts), atol=2e-4)


@pytest.mark.parametrize("seed", range(3))
def test_under_bends_and_mixing_only_its_shading_part_is_approximate(seed):
    """That part takes each curve's slope at the nearest knot, and leaves the mixing out."""
    amounts, rng = shaded_gains(seed), np.random.default_rng(seed)
    amounts[CURVES] += rng.uniform(-0.015, 0.015, 3 * KNOTS)
    amounts[MIXES] = rng.uniform(-0.06, 0.06, 6)
    jacobian, expected = Grade(amounts).jacobian(COLORS, PLACES), finite_differences(amounts)
    exact = np.s_[..., : SHADING.start]
    np.testing.assert_allclose(jacobian[exact], expected[exact], atol=2e-4)
    error = np.linalg.norm((jacobian - expected)[..., SHADING])
    assert error < 0.1 * np.linalg.norm(expected[..., SHADING])


def test_brightening_is_a_gain_in_each_channel():
    grade = NO_GRADE.brightened(np.array([0.2, 0, -0.3]))
    np.testing.assert_allclose(grade(RAMP), RAMP * [1.2, 1, 0.7], atol=1e-6)


def test_mixing_leaves_grays_alone():
    amounts = np.zeros(TERMS)
    amounts[MIXES] = [0.1, 0.2, 0, 0, 0, 0]
    np.testing.assert_allclose(Grade(amounts)(RAMP), RAMP, atol=1e-6)
    np.testing.assert_allclose(Grade(amounts)(np.eye(3, dtype=np.float32))[:, 0], [0.7, 0.1, 0.2])


@pytest.mark.parametrize(("gain", "slope"), [(4, 2), (1.5, 1.5), (-1, 0.15)])
def test_a_fit_rises_and_keeps_the_slope_limit(gain, slope):
    fit = fit_of(NO_GRADE.brightened(np.full(3, gain - 1)), COLORS, max_slope=2)
    np.testing.assert_allclose(slopes_at(fit.color_map.function, COLORS), slope, atol=2e-3)


def test_a_grade_that_rounding_would_hide_gives_no_map():
    assert fit_of(NO_GRADE.brightened(np.full(3, 0.001)), COLORS, 4).color_map is None
    assert fit_of(NO_GRADE.brightened(np.full(3, 0.01)), COLORS, 4).color_map is not None
