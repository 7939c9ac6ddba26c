import numpy as np
import pytest

from palette_bary.fitting.subject.light import light_gap
from palette_bary.fitting.subject.plausibility import is_one_light
from tests.fitting.subject.helpers import WARM, link_of, lit

BROWN = (0.55, 0.27, 0.2)


def toy(fur):
    """With white paws."""
    shades = np.linspace(0.8, 1.1, 100)[:, None]
    return (shades * np.array(([fur] * 4 + [(0.7, 0.7, 0.68)]) * 20)).astype(np.float32)


def is_explained(first, second):
    link = link_of(first, second)
    return is_one_light(link.spots.colors, light_gap(link.spots.colors, link.noise), link.gap())


def test_a_cast_and_a_stop_are_light():
    assert is_explained(toy(BROWN), lit(toy(BROWN), WARM - 0.3))


@pytest.mark.parametrize(
    "fur", [(0.2, 0.27, 0.55), (0.55, 0.48, 0.2), (0.5, 0.5, 0.5), (0.22, 0.11, 0.08)]
)
def test_a_blue_olive_gray_or_dark_dye_is_not(fur):
    assert not is_explained(toy(BROWN), toy(fur))


def test_no_light_turns_white_into_black():
    white = np.full((50, 3), 0.8, np.float32)
    assert not is_explained(white, white / 5)
