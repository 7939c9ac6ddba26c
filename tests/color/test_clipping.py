import numpy as np
import pytest

from palette_bary import average_arrays, match_arrays
from palette_bary.color.clipping import is_unclipped, known_weights
from tests.helpers import photo, rms, to_bytes


def with_slab(image, level):
    return np.pad(image, ((len(image), 0), (0, 0), (0, 0)), constant_values=level)


def test_each_end_weighs_at_most_half_a_percent():
    levels = np.repeat([255, 247, 128, 0], [300, 200, 497, 3]).astype(np.float32)
    weights = known_weights(levels[:, None].repeat(3, 1) / 255)
    np.testing.assert_allclose(weights[[0, 300, 500, 999]], [1 / 80, 81 / 160, 1, 1], rtol=1e-3)


@pytest.mark.parametrize("level", [255, 0])
def test_a_clipped_area_stays_at_its_end_and_moves_nothing_else(level):
    image = to_bytes(1.1 * photo("astronaut") / 255 - 0.03)
    slabbed, plain = average_arrays([with_slab(image, level), image])
    assert abs(slabbed[: len(image)].mean() - level) < 4
    assert rms(slabbed[len(image) :], image) < 3 and rms(plain, image) < 3


def test_an_exact_match_to_a_faded_target_still_fades_it():
    image = photo("astronaut", 2)
    faded = to_bytes(0.15 + 0.65 * image / 255)
    (result,) = match_arrays([with_slab(image, 255)], [faded], natural=False)
    assert abs(result[:100].mean() - 204) < 12


def test_a_value_well_past_an_end_is_unclipped_only_in_a_wider_gamut():
    values = np.float32([-9, -2, 3, 4, 251, 252, 257, 264]) / 255
    assert is_unclipped(values, 3, 252).tolist() == [0, 0, 0, 1, 1, 0, 0, 0]
    assert is_unclipped(values, 3, 252, beyond=3).tolist() == [1, 0, 0, 1, 1, 0, 0, 1]
