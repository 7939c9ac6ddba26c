import numpy as np
import pytest

from palette_bary.fitting.overlaps.grades import NO_GRADE
from palette_bary.fitting.subject.solving import subject_grades
from tests.fitting.subject.helpers import COOL, WARM, link_of, lit, muted_colors

TRUTH = 0.8 * muted_colors()
LIGHTS = np.array([WARM, COOL, [0.1, 0.1, 0.1], [0, 0.1, 0]])
SEEN = [lit(TRUTH, light) for light in LIGHTS]
NONE_STILL = [False] * 4


def links(*pairs):
    return {(first, second): link_of(SEEN[first], SEEN[second]) for first, second in pairs}


def assert_in_light(grades, numbers, light):
    for number in numbers:
        assert np.abs(grades[number](SEEN[number]) - lit(TRUTH, light)).max() < 0.015


@pytest.mark.parametrize("weights", [(1, 1, 1, 1), (3, 1, 0, 1), (0, 1, 0, 0), (0, 0, 0, 0)])
def test_a_chain_ends_in_the_weighted_average_light(weights):
    grades = subject_grades(links((0, 1), (1, 2), (2, 3)), SEEN, weights, NONE_STILL)
    assert_in_light(grades, range(4), np.average(LIGHTS, 0, weights if any(weights) else None))


def test_a_reference_is_held_and_another_subject_is_solved_by_itself():
    grades = subject_grades(links((0, 1), (2, 3)), SEEN, [1] * 4, [True, False, False, False])
    assert grades[0] is NO_GRADE
    assert_in_light(grades, (0, 1), WARM)
    assert_in_light(grades, (2, 3), LIGHTS[2:].mean(0))


def test_an_image_with_no_link_is_left_alone():
    assert subject_grades(links((0, 1)), SEEN, [1] * 4, NONE_STILL)[2:] == [NO_GRADE] * 2
    assert subject_grades({}, SEEN, [1] * 4, NONE_STILL) == [NO_GRADE] * 4


def test_a_scene_of_overlaps_follows_the_one_image_that_shows_the_subject():
    onto_first = NO_GRADE.brightened(np.exp(WARM - COOL) - 1)
    grades = subject_grades(
        links((1, 2)),
        SEEN,
        [1] * 4,
        [False, False, True, False],
        scenes=[0, 0, 1, 2],
        grades=[NO_GRADE, onto_first, NO_GRADE, NO_GRADE],
    )
    assert_in_light(grades, (0, 1, 2), LIGHTS[2])
