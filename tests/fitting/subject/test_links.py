from itertools import combinations

import numpy as np

from examples.make_inputs import cup_in, photo
from palette_bary.fitting.subject.light import likeliest_light
from palette_bary.fitting.subject.links import subject_link
from palette_bary.fitting.subject.people import faces_in
from tests.fitting.subject.helpers import COOL, WARM, lit, needs_model, patches, patches_in

pytestmark = needs_model


def test_the_places_that_are_compared_lie_on_the_subject():
    cups = [cup_in("autumn"), cup_in("stream", 12, 0.85, (300, 220))]
    link = subject_link(patches(lit(cups[0][0], WARM)), patches(lit(cups[1][0], COOL)))
    for places, (_, is_cup) in zip(link.spots.places, cups, strict=True):
        columns, rows = (places * np.hypot(400, 480) / 2 + (240, 200)).astype(int).T
        assert is_cup[rows, columns].mean() > 0.9


def test_unrelated_photos_are_not_linked():
    names = ("astronaut", "autumn", "bowl", "chelsea", "coffee", "dogs", "peaks")
    for first, second in combinations(names, 2):
        assert subject_link(patches_in(first), patches_in(second)) is None, (first, second)


def test_only_people_have_faces():
    has_face = [faces_in(patches_in(name)).any() for name in ("astronaut", "chelsea", "dogs")]
    assert has_face == [True, False, False]


def test_a_face_of_another_tone_is_not_made_equally_light():
    face = photo("astronaut", (175, 70, 275, 175), 400)
    link = subject_link(patches(face), patches(lit(face, -0.5)))
    assert link.is_skin
    assert abs(likeliest_light(link.gap()).mean()) < 0.02
