import numpy as np
import pytest

from palette_bary.fitting.subject.solving import lights_for
from tests.fitting.subject.helpers import COOL, WARM, link_of, lit, muted_colors

TRUTH = 0.8 * muted_colors()
LIGHTS = np.array([WARM, COOL, [0.1, 0.1, 0.1], [0, 0.1, 0]])
SEEN = [lit(TRUTH, light) for light in LIGHTS]


def lights(pairs, weights=(1, 1, 1, 1), still=()):
    edges = [(first, second, link_of(SEEN[first], SEEN[second]).gap()) for first, second in pairs]
    return lights_for(edges, np.array(weights), np.isin(range(4), still))


def assert_in_light(found, numbers, light):
    for number in numbers:
        assert np.abs(lit(SEEN[number], found[number]) - lit(TRUTH, light)).max() < 0.015


@pytest.mark.parametrize("weights", [(1, 1, 1, 1), (3, 1, 0, 1), (0, 1, 0, 0), (0, 0, 0, 0)])
def test_a_chain_ends_in_the_weighted_average_light(weights):
    found = lights([(0, 1), (1, 2), (2, 3)], weights)
    assert_in_light(found, range(4), np.average(LIGHTS, 0, weights if any(weights) else None))


def test_a_reference_is_held_and_another_subject_is_solved_by_itself():
    found = lights([(0, 1), (2, 3)], still=[0])
    assert not found[0].any()
    assert_in_light(found, (0, 1), WARM)
    assert_in_light(found, (2, 3), LIGHTS[2:].mean(0))


def test_an_image_with_no_link_is_left_alone():
    assert not lights([(0, 1)])[2:].any()
    assert not lights([]).any()
