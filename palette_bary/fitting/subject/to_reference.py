"""Holds one frame of a clip to a reference that shows its subject."""

from collections.abc import Sequence

import numpy as np

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.fitting.overlaps.grades import NO_GRADE
from palette_bary.fitting.subject.light import likeliest_light
from palette_bary.fitting.subject.links import subject_link
from palette_bary.fitting.subject.patches import Patches
from palette_bary.fitting.subject.relighting import relit
from palette_bary.fitting.to_reference import Hold


def subject_hold(frame: Patches, colors: Colors, references: Sequence[Patches]) -> Hold | None:
    """Onto the first reference that shows the subject. `colors` is a sample of the frame."""
    for reference in references:
        if link := subject_link(frame, reference):
            grade = relit(NO_GRADE, likeliest_light(link.gap()), colors)
            gaps = [link.spots.gaps(each, NO_GRADE) for each in (NO_GRADE, grade)]
            before, after = LEVELS * np.linalg.norm(gaps, axis=2).mean(1)
            return Hold(grade, (before, after))
    return None
