"""Holds the frames of a clip to a reference that shows some of the same things.

Each shot is held by itself. A frame that has left the reference behind is held to its neighbors.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.color.palette import fewer
from palette_bary.fitting.overlaps import grades, links
from palette_bary.fitting.overlaps.grades import NO_GRADE, TERMS, Grade, Matrix
from palette_bary.fitting.overlaps.mixing import FULL_MIX, ORDINARY, calls_for_a_mix, mix_onto
from palette_bary.fitting.overlaps.spots import Spots, explained, grade_onto, mean_gap, unchanged
from palette_bary.fitting.overlaps.views import View, ViewSampler
from palette_bary.fitting.steadying import moves_of, steadied

# No grade has a shading: where a frame overlaps only a part of the reference, one would wobble.
STEP_STIFFNESS = grades.stiffness(suppleness=0.2)  # Errors add up from frame to frame.
MEMORY = (LEVELS / 3) ** 2  # The frame before counts as one spot that is known to so many levels.
# The share of a frame's layout that the one before explains: under the first there is a cut, and
# under the second there may be.
SAME_SHOT, SURELY_ONE_SHOT = 0.5, 0.9
KEPT_COLORS, KEPT_SPOTS = 48, 32  # Of each frame, until its shot ends.
SHORTEST_SHOT = 12  # In frames. Anything shorter may be a flash, or a blur as the camera swings.


class Partner(NamedTuple):
    """A still reference, or the frame that a reference clip has at this moment."""

    view: View
    is_timed: bool


class FrameLinks(NamedTuple):
    """One frame's links.

    Attributes:
        colors: A sample of its own.
        at_ends: The stiffness that keeps its blown and crushed areas.
        step: The grade onto the usable frame before. None at a cut.
        may_be_cut: Whether the step explains the frame poorly, as between two dark shots.
        spots: Shared with the reference.
        keeps_light: Whether it is to have the light of its neighbors. Not so if the reference's
            light may be changing as well: if it follows a clip, or that clip isn't running.
    """

    number: int
    colors: Colors
    at_ends: Matrix
    step: Grade | None
    may_be_cut: bool
    spots: Spots | None
    keeps_light: bool


@dataclass
class HeldFrame:
    """The little that is kept of a frame. `grade` is None until it has one."""

    number: int
    colors: Colors
    step: Grade
    grade: Grade | None
    spots: Spots | None
    keeps_light: bool


class Holds(NamedTuple):
    """What a clip's frames get.

    Attributes:
        grades: By frame number.
        gaps: The mean gap on each linked frame's spots before and after, in levels.
        unlinked: The frames' numbers in each shot that shares nothing with the reference.
    """

    grades: dict[int, Grade]
    gaps: list[tuple[float, float]]
    unlinked: list[list[int]]

    @property
    def strangers(self) -> list[int]:
        """The frames that are left as they are, since another shot's cast is not theirs."""
        return [number for shot in self.unlinked if len(shot) >= SHORTEST_SHOT for number in shot]

    def in_order(self) -> Iterator[Grade]:
        found = self.grades | dict.fromkeys(self.strangers, NO_GRADE)
        return grades_over(dict(sorted(found.items())))


def links_of(
    number: int, before: View | None, view: View, partners: Sequence[Partner]
) -> FrameLinks:
    """To the frame before, and to the first partner that it shares anything with."""
    step, may_be_cut = step_onto(before, view) if before else (None, True)
    shared, keeps_light = None, bool(partners)
    for partner in partners:
        if shared := link_to(view, partner):
            keeps_light = not partner.is_timed
            break
    colors, at_ends = fewer(view.colors, KEPT_COLORS), grades.stiffness_at_ends(view.colors)
    return FrameLinks(number, colors.copy(), at_ends, step, may_be_cut, shared, keeps_light)


def step_onto(before: View, view: View) -> tuple[Grade | None, bool]:
    """The grade onto the frame before, or None at a cut, and whether there may be a cut."""
    # The camera either moved with the features, or stood still while something else did.
    motions, matches = [links.IDENTITY], links.matches_between(view, before)
    if matches and (motion := links.flat_motion(matches)[0]) is not None:
        motions.append(motion)
    samplers = ViewSampler(view), ViewSampler(before)
    best, share = None, SAME_SHOT
    for spots in (links.spots_under(motion, *samplers) for motion in motions):
        if spots.colors.shape[1] >= links.FEWEST_SPOTS:
            step, gaps = grade_onto(spots, STEP_STIFFNESS)
            if (its_share := explained(gaps, spots.colors[1])) > share:
                best, share = step, its_share
    return best, share < SURELY_ONE_SHOT


def link_to(view: View, partner: Partner) -> Spots | None:
    if (spots := links.link(view, partner.view)) or not partner.is_timed:
        return spots
    # A copy's frame may have too few features, but it is framed as the original is.
    stretch = np.diag([*(partner.view.extent / view.extent), 1])
    spots = links.spots_under(stretch, ViewSampler(view), ViewSampler(partner.view))
    return links.thinned(spots) if links.layout_match(spots) > links.EXACT_LAYOUT else None


def holds_for(frames: Iterable[FrameLinks]) -> Holds:
    found, gaps, unlinked = dict[int, Grade](), list[tuple[float, float]](), []
    for shot in shots_in(frames):
        if any(frame.spots for frame in shot):
            for frame, grade in zip(shot, grades_for(shot), strict=True):
                found[frame.number] = grade
                if spots := frame.spots:
                    gaps.append(
                        (mean_gap(spots, NO_GRADE, NO_GRADE), mean_gap(spots, grade, NO_GRADE))
                    )
        else:
            unlinked.append([frame.number for frame in shot])
    return Holds(found, gaps, unlinked)


def shots_in(frames: Iterable[FrameLinks]) -> Iterator[list[HeldFrame]]:
    """Frames are graded as they come, from each shot's first link on, so no spots pile up."""
    shot: list[HeldFrame] = []
    is_mixed = None
    for frame in frames:
        # Where both sides have a link of their own, a needless cut costs little.
        if shot and (frame.step is None or (frame.may_be_cut and frame.spots and shot[-1].spots)):
            yield shot
            shot, is_mixed = [], None
        step = frame.step or NO_GRADE
        held = HeldFrame(frame.number, frame.colors, step, None, None, frame.keeps_light)
        if shot and shot[-1].grade:
            held.grade = carried(shot[-1].grade, held, step)
        if frame.spots:
            if is_mixed is None:  # One choice for the shot, or its frames would jump.
                is_mixed = calls_for_a_mix(frame.spots)
            held.grade = fitted(frame.spots, frame.at_ends, is_mixed, held)
            held.spots = links.thinned(unchanged(frame.spots, held.grade, NO_GRADE), KEPT_SPOTS)
        shot.append(held)
    if shot:
        yield shot


def fitted(spots: Spots, at_ends: Matrix, is_mixed: bool, frame: HeldFrame) -> Grade:
    """Colors that the spots lack stay as the frame's grade so far has them."""
    onto = mix_onto if is_mixed else grade_onto
    stiffness = at_ends + (FULL_MIX if is_mixed else ORDINARY)
    if not frame.grade:
        return onto(spots, stiffness)[0]
    moves = moves_of(frame.colors)
    memory = MEMORY * moves.T @ moves
    around = np.linalg.solve(stiffness + memory, memory @ frame.grade.amounts)
    return onto(spots, stiffness + memory, Grade(around))[0]


def carried(grade: Grade, frame: HeldFrame, step: Grade) -> Grade:
    """A neighbor's grade, for the frame that `step` takes to that neighbor's colors."""
    if not frame.keeps_light:
        return grade
    colors = np.stack([frame.colors, grade(step(frame.colors))])
    nowhere = np.zeros((*colors.shape[:2], 2), np.float32)
    return mix_onto(Spots(colors, nowhere), ORDINARY, grade)[0]


def grades_for(shot: Sequence[HeldFrame]) -> list[Grade]:
    """Frames between two links are carried from both sides, so there is no jump at either."""
    amounts = np.zeros((len(shot), TERMS))
    for is_linked, run in groupby(range(len(shot)), lambda place: bool(shot[place].spots)):
        places = list(run)
        for place in places:
            amounts[place] = (shot[place].grade or NO_GRADE).amounts
        if is_linked or places[-1] + 1 == len(shot):
            continue
        backward = shot[places[-1] + 1].grade or NO_GRADE
        for place in reversed(places):
            backward = carried(backward, shot[place], Grade(-shot[place + 1].step.amounts))
            share = (place - places[0] + 1) / (len(places) + 1) if places[0] else 1
            amounts[place] += share * (backward.amounts - amounts[place])
    steps = np.stack([frame.step.amounts for frame in shot])
    return [*map(Grade, steadied(amounts, steps, [frame.colors for frame in shot]))]


def grades_over(found: Mapping[int, Grade]) -> Iterator[Grade]:
    """For frames 0, 1, 2 and so on. One with no grade gets a blend of the nearest that have one."""
    last, previous = -1, next(iter(found.values()))
    for upcoming, grade in found.items():
        for number in range(last + 1, upcoming + 1):
            share = (number - last) / (upcoming - last)
            yield Grade(previous.amounts + share * (grade.amounts - previous.amounts))
        last, previous = upcoming, grade
    while True:
        yield previous
