import numpy as np
import pytest

from palette_bary.fitting.overlaps.grades import MIXES, NO_GRADE, SHADING, Grade, stiffness
from palette_bary.fitting.overlaps.spots import explained, grade_onto
from tests.fitting.overlaps.helpers import colors_and_places, spots_of


@pytest.mark.parametrize("moved", [0, 60])
def test_a_known_grade_is_recovered_in_spite_of_spots_that_moved(moved):
    amounts = NO_GRADE.brightened(np.array([0.15, -0.05, -0.2])).amounts
    amounts[MIXES], amounts[SHADING.start] = [0.03, 0, 0, -0.02, 0.02, 0], 0.08
    truth, (colors, places) = Grade(amounts), colors_and_places()
    graded = truth.at(colors, places)
    graded[:moved] = colors_and_places(moved, seed=1)[0]
    found, _ = grade_onto(spots_of(colors, graded, places), stiffness(falloff=0.15))
    unseen = colors_and_places(seed=2)
    assert np.abs(found.at(*unseen) - truth.at(*unseen)).max() < 1.5 / 255


def test_only_a_related_layout_is_explained():
    (colors, places), (others, _) = colors_and_places(), colors_and_places(seed=1)
    for second, least, most in ((colors**0.8, 0.99, 1), (others, -np.inf, 0.3)):
        _, gaps = grade_onto(spots_of(colors, second, places), stiffness())
        assert least < explained(gaps, second) <= most
