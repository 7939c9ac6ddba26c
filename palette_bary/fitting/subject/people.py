"""Stricter rules for people, whom the model can't tell apart as it does things."""

import numpy as np
from numpy.typing import NDArray

from palette_bary.fitting.subject.light import LightGap, likeliest_light
from palette_bary.fitting.subject.logs import logs_of, tints_of
from palette_bary.fitting.subject.matches import Matches, are_enough, cells_away
from palette_bary.fitting.subject.patches import Patches

FACE = 0.33  # The `face_likeness` of a human face. Those of cats, dogs and apes stay below it.
HEAD = 1.5  # In cells from a face: the ears, the hairline and the neck.
SKIN_TINT = 0.1  # A patch with a tint this near to the face's may be an arm or a hand.
# The median likeness of one person's face or clothes. That of strangers is mostly under 0.83.
SAME_PERSON = 0.85
FEWEST_OF_FACE = 25  # Matches. Smaller faces are all alike.
# As logarithms: the most exposure that clothes may ask for, and how far the faces' may be from it.
LARGEST_BY_CLOTHES, FACE_SHADING = 0.45, 0.3


def faces_in(patches: Patches) -> NDArray[np.bool_]:
    return patches.face_likeness > FACE


def skin_in(patches: Patches) -> NDArray[np.bool_]:
    """Erring toward too much. It goes by the image's own faces, so no cast misleads it."""
    faces = np.flatnonzero(faces_in(patches))
    if not len(faces):
        return np.zeros(len(patches.cells), bool)
    tints = tints_of(patches.colors)
    has_the_tint = np.linalg.norm(tints - np.median(tints[faces], 0), axis=1) < SKIN_TINT
    return has_the_tint | (cells_away(patches, faces).min(0) < HEAD)


def on_faces(matches: Matches, first: Patches, second: Patches) -> Matches:
    here, there = matches.numbers
    return matches.where(faces_in(first)[here] & faces_in(second)[there])


def without_skin(matches: Matches, first: Patches, second: Patches) -> Matches:
    here, there = matches.numbers
    return matches.where(~skin_in(first)[here] & ~skin_in(second)[there])


def show_same_clothes(matches: Matches) -> bool:
    return are_enough(matches) and bool(np.median(matches.likeness) >= SAME_PERSON)


def show_same_face(matches: Matches) -> bool:
    is_large = len(matches.likeness) >= FEWEST_OF_FACE and are_enough(matches)
    return is_large and bool(np.median(matches.likeness) >= SAME_PERSON)


def faces_follow(faces: Matches, first: Patches, second: Patches, gap: LightGap) -> bool:
    """Whether the clothes' exposure is the faces' too. The model takes a black suit for a blue."""
    here, there = faces.numbers
    steps = logs_of(second.colors[there]) - logs_of(first.colors[here])
    exposure = likeliest_light(gap).mean()
    is_told = abs(exposure) < LARGEST_BY_CLOTHES
    return bool(is_told and abs(np.median(steps.mean(1)) - exposure) < FACE_SHADING)
