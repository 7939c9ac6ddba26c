from dataclasses import replace

import numpy as np

from palette_bary.fitting.overlaps import links
from palette_bary.fitting.overlaps.links import link
from palette_bary.fitting.overlaps.second_look import link_on_a_second_look
from tests.fitting.overlaps.helpers import view
from tests.helpers import photo

IMAGE = photo("astronaut", 2)


def test_features_that_repeat_are_matched_where_a_few_others_say(monkeypatch):
    first, second = view(IMAGE[:220, :220]), view(IMAGE[20:240, 30:250], 0.8)
    # All but a few get a twin somewhere else, as a facade's windows have.
    rng, twins = np.random.default_rng(0), slice(20, None)
    second = replace(
        second,
        places=np.vstack([second.places, rng.permutation(second.places[twins])]),
        sizes=np.hstack([second.sizes, second.sizes[twins]]),
        descriptors=np.vstack([second.descriptors, second.descriptors[twins]]),
    )
    # And some are matched wrongly.
    second.descriptors[-12:] = first.descriptors[-12:] = rng.integers(0, 255, (12, 128))
    monkeypatch.setattr(links, "STRONGEST", None)  # The twins are listed last.
    assert link(first, second) is None
    spots = link_on_a_second_look(first, second)
    np.testing.assert_allclose(np.median(spots.colors[1] / spots.colors[0], 0), 0.8, atol=0.01)


def test_unrelated_photos_are_still_not_linked():
    for name in ("coffee", "chelsea", "rocket"):
        assert link_on_a_second_look(view(IMAGE), view(photo(name, 2))) is None
