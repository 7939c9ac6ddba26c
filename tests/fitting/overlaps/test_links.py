import numpy as np

from palette_bary.fitting.overlaps.links import link, matches_between
from tests.fitting.overlaps.helpers import view
from tests.helpers import photo

IMAGE = photo("astronaut", 2)


def test_a_shifted_crop_is_linked_at_its_shift_and_with_its_gains():
    gains = np.array([0.9, 0.8, 0.6])
    spots = link(view(IMAGE[:200, :200]), view(IMAGE[20:220, 50:250], gains))
    shifts = (spots.places[0] - spots.places[1]) * np.hypot(200, 200) / 2
    assert len(shifts) > 100 and np.abs(shifts - [50, 20]).max() < 1
    np.testing.assert_allclose(np.median(spots.colors[1] / spots.colors[0], 0), gains, atol=0.01)


def test_unrelated_and_featureless_images_are_not_linked():
    assert link(view(IMAGE), view(photo("coffee", 2))) is None
    assert link(view(IMAGE), view(np.full_like(IMAGE, 128))) is None


def test_a_logo_in_common_is_no_link():
    first, second = photo("coffee", 2)[:140, :220].copy(), photo("chelsea", 2)[:140, :220].copy()
    first[-64:, :64] = second[-64:, :64] = IMAGE[150:214, 60:124]
    assert matches_between(view(first), view(second))
    assert link(view(first), view(second)) is None


def test_a_pale_sky_is_not_linked_to_an_overcast_one():
    clear, overcast = (0.8 * photo("coffee", 2) for _ in range(2))
    clear[:80], overcast[:80] = (170, 190, 215), 190
    spots = link(view(clear), view(overcast))
    assert np.quantile(np.abs(spots.colors[0] - spots.colors[1]), 0.95) < 2 / 255
