import numpy as np
import pytest

from palette_bary.fitting.natural import backdrop
from tests.fitting.natural.helpers import spread_colors


def on_ground(color, share=0.5):
    colors = spread_colors()
    colors[: int(share * len(colors))] = color
    return colors


@pytest.mark.parametrize(
    ("level", "share", "is_found"),
    [(0.9, 0.4, True), (0.9, 0.3, False), (0.05, 0.4, False), (0.05, 0.5, True)],
)
def test_a_ground_must_be_large_and_a_dark_one_larger(level, share, is_found):
    found = backdrop.backdrop_in(on_ground(level, share))
    assert found == pytest.approx([level] * 3, abs=1e-4) if is_found else found is None


def test_each_ground_shows_its_light_unless_it_is_blown_or_hidden():
    warm = [0.9, 0.85, 0.8]
    clouds = [on_ground(warm), on_ground(0.85), on_ground(1), spread_colors()]
    first, second, blown, hidden = backdrop.lights_on_backdrop(clouds)
    np.testing.assert_allclose([first, second], [warm, [0.85] * 3], atol=1e-4)
    assert blown is None and hidden is None


def test_grounds_of_different_colors_are_no_backdrop():
    assert backdrop.lights_on_backdrop([on_ground(0.1 + 0.8 * color) for color in np.eye(3)]) == []


def test_only_a_modest_change_of_light_explains_the_bulk():
    old, gains = spread_colors(), np.float32([1.1, 1.05, 1])
    new = old * gains
    new[:300] = new[:300, ::-1]
    np.testing.assert_allclose(backdrop.gains_of_bulk(old, new), gains, atol=1e-4)
    assert backdrop.gains_of_bulk(old, old * 1.5) is None


def test_a_new_hue_is_repainting_but_more_saturation_is_not():
    old = on_ground([0.7, 0.3, 0.3], share=0.1)
    gray = old.mean(1, keepdims=True)
    assert not backdrop.is_repainted(old, gray + 1.5 * (old - gray), leeway=1)
    assert backdrop.is_repainted(old, on_ground([0.3, 0.3, 0.7], share=0.1), leeway=1)
