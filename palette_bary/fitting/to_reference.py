"""Holds the frames of a clip to a reference that shows some of the same things."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import LEVELS
from palette_bary.fitting.overlaps import grades
from palette_bary.fitting.overlaps.grades import Grade
from palette_bary.fitting.overlaps.links import link
from palette_bary.fitting.overlaps.spots import grade_onto
from palette_bary.fitting.overlaps.views import View

# No shading: where a frame overlaps only a part of the reference, one would wobble in time.
STIFFNESS = grades.stiffness()


class Hold(NamedTuple):
    """One frame's grade, and the mean gap on the shared spots before and after it, in levels."""

    grade: Grade
    gaps: tuple[float, float]


def hold_for(view: View, references: Sequence[View]) -> Hold | None:
    """Onto the first reference that the frame shares anything with."""
    for reference in references:
        if spots := link(view, reference):
            grade, left = grade_onto(spots, STIFFNESS + grades.stiffness_at_ends(view.colors))
            gaps = spots.colors[0] - spots.colors[1]
            before, after = np.linalg.norm([gaps, left], axis=2).mean(1)
            return Hold(grade, (before * LEVELS, after * LEVELS))
    return None


def grades_over(holds: Mapping[int, Hold]) -> Iterator[Grade]:
    """For frames 0, 1, 2 and so on. One with no hold gets a blend of the nearest that have one."""
    last, previous = -1, next(iter(holds.values())).grade
    for upcoming, hold in holds.items():
        for number in range(last + 1, upcoming + 1):
            share = (number - last) / (upcoming - last)
            yield Grade(previous.amounts + share * (hold.grade.amounts - previous.amounts))
        last, previous = upcoming, hold.grade
    while True:
        yield previous
