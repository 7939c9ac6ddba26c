import numpy as np
import pytest

from palette_bary.fitting.overlaps.scene import fit_scene, scenes_of
from tests.fitting.overlaps.helpers import colors_and_places, spots_of

GAINS = np.array([[1.15, 1, 0.85], [0.8, 0.9, 1], [1, 1.1, 1.2]], np.float32)


def test_images_that_are_linked_however_indirectly_are_one_scene():
    assert scenes_of(6, [(0, 2), (1, 5), (2, 4)]) == [0, 1, 0, 2, 0, 1]
    assert scenes_of(2, []) == [0, 1]


@pytest.mark.parametrize(
    ("weights", "still", "shares"),
    [
        ([1, 1, 1], [False] * 3, [1 / 3] * 3),
        ([3, 0, 1], [False] * 3, [0.75, 0, 0.25]),
        ([1, 1, 1], [False, False, True], [0, 0, 1]),
    ],
)
def test_a_chain_ends_at_its_weighted_average_or_at_its_reference(weights, still, shares):
    links = {}
    for first, second in ((0, 1), (1, 2)):
        colors, places = colors_and_places(seed=first)
        links[first, second] = spots_of(colors * GAINS[first], colors * GAINS[second], places)
    colors, _ = colors_and_places(seed=5)
    found = fit_scene(links, [colors * gains for gains in GAINS], weights, still)
    for grade, gains in zip(found, GAINS, strict=True):
        assert np.abs(grade(colors * gains) - colors * (shares @ GAINS)).max() < 1.5 / 255


def test_a_loose_link_in_one_corner_does_not_shade_the_rest_of_the_frame():
    colors, places = colors_and_places(400)
    corner, rng = places / 3 + 0.35, np.random.default_rng(0)
    # As with foliage seen from two sides: the light differs from place to place, and spot to spot.
    other = colors * (1 + 0.75 * places[:, :1]) + rng.normal(0, 0.06, colors.shape)
    links = {(0, 1): spots_of(colors, other, corner)}
    grade, _ = fit_scene(links, [colors, other.astype(np.float32)], [1, 1], [False, True])
    gray, far_corner = np.full((1, 3), 0.5, np.float32), np.full((1, 2), -0.5, np.float32)
    assert np.abs(grade.at(gray, far_corner) - gray).max() < 0.04
