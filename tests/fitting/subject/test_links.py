from functools import cache
from itertools import combinations

import numpy as np
from palette_bary.fitting.subject.to_reference import subject_hold

from examples.make_inputs import catalog, photo
from palette_bary.color.lab import to_lab
from palette_bary.fitting.overlaps.grades import fit_of
from palette_bary.fitting.subject.light import likeliest_light
from palette_bary.fitting.subject.links import subject_link
from palette_bary.fitting.subject.people import faces_in
from palette_bary.fitting.subject.solving import subject_grades
from tests.fitting.subject.helpers import COOL, WARM, cup_in, lit, needs_model, patches, patches_in

pytestmark = needs_model

CUPS = [cup_in("autumn"), cup_in("stream", 12, 0.85, (300, 220)), cup_in("peaks", -10, 1.1)]
SEEN = [lit(cup, light) for (cup, _), light in zip(CUPS, (WARM, COOL, -WARM - COOL), strict=True)]


@cache
def cup_patches():
    return [patches(picture) for picture in SEEN]


def sample_of(picture):
    return picture.reshape(-1, 3)[::97]


def tint_between(first, second):
    return np.abs(to_lab(first).tint - to_lab(second).tint).mean()


def harmonized(pictures, images):
    pairs, count = combinations(range(len(images)), 2), len(images)
    links = {pair: link for pair in pairs if (link := subject_link(*(images[n] for n in pair)))}
    samples = [sample_of(picture) for picture in pictures]
    grades = subject_grades(links, samples, [1] * count, [False] * count)
    maps = [fit_of(*each, 3).color_map for each in zip(grades, samples, strict=True)]
    return [
        color_map.function(picture) if color_map else picture
        for color_map, picture in zip(maps, pictures, strict=True)
    ]


def test_one_cup_in_three_places_loses_its_casts_and_a_stranger_is_left_alone():
    *results, cat = harmonized([*SEEN, photo("chelsea")], [*cup_patches(), patches_in("chelsea")])
    assert cat is photo("chelsea")
    truths = [truth for truth, _ in CUPS]
    assert np.mean(list(map(tint_between, SEEN, truths))) > 6
    assert np.mean(list(map(tint_between, results, truths))) < 2


def test_the_places_that_are_compared_lie_on_the_subject():
    link = subject_link(*cup_patches()[:2])
    for places, (_, is_cup) in zip(link.spots.places, CUPS, strict=False):
        columns, rows = (places * np.hypot(400, 480) / 2 + (240, 200)).astype(int).T
        assert is_cup[rows, columns].mean() > 0.9


def test_a_frame_is_held_to_a_reference():
    references = [patches_in("chelsea"), cup_patches()[0]]
    hold = subject_hold(cup_patches()[1], sample_of(SEEN[1]), references)
    truth = lit(CUPS[1][0], WARM)
    assert tint_between(hold.grade(SEEN[1]), truth) < tint_between(SEEN[1], truth) / 2.5
    assert hold.gaps[1] < hold.gaps[0]
    assert subject_hold(patches_in("dogs"), sample_of(photo("dogs")), references) is None


def test_unrelated_photos_are_not_linked():
    names = ("astronaut", "autumn", "bowl", "chelsea", "coffee", "dogs", "peaks")
    for first, second in combinations(names, 2):
        assert subject_link(patches_in(first), patches_in(second)) is None, (first, second)


def test_a_product_keeps_each_of_its_colors():
    inputs = list(catalog())
    pictures = [each.pixels.astype(np.float32) for each in inputs]
    results = harmonized(pictures, [patches(picture) for picture in pictures])
    for result, each in zip(results, inputs, strict=True):
        assert tint_between(result, each.truth.astype(np.float32)) < 2


def test_only_people_have_faces():
    has_face = [faces_in(patches_in(name)).any() for name in ("astronaut", "chelsea", "dogs")]
    assert has_face == [True, False, False]


def test_a_face_of_another_tone_is_not_made_equally_light():
    face = photo("astronaut", (175, 70, 275, 175), 400)
    link = subject_link(patches(face), patches(lit(face, -0.5)))
    assert link.is_skin
    assert abs(likeliest_light(link.gap()).mean()) < 0.02
