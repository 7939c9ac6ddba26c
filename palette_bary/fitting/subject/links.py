"""Links two images that show one subject."""

from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.fitting.overlaps.grades import NO_GRADE, Grade
from palette_bary.fitting.overlaps.spots import Spots
from palette_bary.fitting.subject import people
from palette_bary.fitting.subject.light import LightGap, light_gap, noise_in, without_exposure
from palette_bary.fitting.subject.matches import Matches, matches_between, show_one_thing
from palette_bary.fitting.subject.neutrals import Neutral, held_back
from palette_bary.fitting.subject.outline import paired, subject_in
from palette_bary.fitting.subject.patches import Patches
from palette_bary.fitting.subject.plausibility import is_one_light

FEWEST_FOR_PEOPLE = 2  # So many matches on faces make it a pair of people.
FEWEST_COMPARED = 8  # Pairs of patches. Fewer can't outvote a wrong one.


class SubjectLink(NamedTuple):
    """The patches that are compared.

    Attributes:
        spots: Their colors and places in both images.
        radii: Half of a patch's side in each image, as places.
        noise: For each pair and channel, the variance of its gap.
        neutrals: Of each image as a whole.
        is_skin: Then it says nothing of exposure, since it may yet be two people's.
    """

    spots: Spots
    radii: tuple[float, float]
    noise: Colors
    neutrals: tuple[Neutral, Neutral]
    is_skin: bool

    def gap(self, first: Grade = NO_GRADE, second: Grade = NO_GRADE) -> LightGap:
        """What is left to correct between the images, once they have these grades."""
        colors, places = self.spots.colors, self.spots.places
        graded = np.stack([first.at(colors[0], places[0]), second.at(colors[1], places[1])])
        neutrals = self.neutrals[0].graded(first), self.neutrals[1].graded(second)
        gap = held_back(light_gap(graded, self.noise), *neutrals)
        return without_exposure(gap) if self.is_skin else gap

    def distance(self, first: Grade = NO_GRADE, second: Grade = NO_GRADE) -> float:
        """Between the subject's mean colors, in levels. Single patches differ by their shading."""
        return LEVELS * float(np.linalg.norm(self.spots.gaps(first, second).mean(0)))


def subject_link(first: Patches, second: Patches) -> SubjectLink | None:
    """None unless they surely show one subject, whose colors differ only as light makes them."""
    matches = matches_between(first, second)
    faces = people.on_faces(matches, first, second)
    rest = people.without_skin(matches, first, second)
    if len(faces.likeness) < FEWEST_FOR_PEOPLE:
        return link_from(rest, first, second) if show_one_thing(rest, first, second) else None
    if people.show_same_clothes(rest):
        link = link_from(rest, first, second)
        if link and people.faces_follow(faces, first, second, link.gap()):
            return link
    if people.show_same_face(faces):
        return link_from(faces, first, second, is_skin=True)
    return None


def link_from(
    matches: Matches, first: Patches, second: Patches, is_skin: bool = False
) -> SubjectLink | None:
    """The distinct matches say what the subject is, and then all of it is compared."""
    subjects = []
    for image, seeds in zip((first, second), matches.numbers[:, matches.is_distinct], strict=True):
        may_count = people.faces_in(image) if is_skin else ~people.skin_in(image)
        subjects.append(subject_in(image, seeds, may_count))
    here, there = paired(first, subjects[0], second, subjects[1])
    if len(here) < FEWEST_COMPARED:
        return None
    colors = np.stack([first.colors[here], second.colors[there]])
    noise = noise_in(colors[0], first.mottling[here]) + noise_in(colors[1], second.mottling[there])
    spots = Spots(colors, np.stack([first.places[here], second.places[there]]))
    radii, neutrals = (first.radius, second.radius), (first.neutral, second.neutral)
    link = SubjectLink(spots, radii, noise, neutrals, is_skin)
    return link if is_one_light(colors, light_gap(colors, noise), link.gap()) else None
