"""Gives what each frame shows the colors that it has in the frames around it."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import Colors
from palette_bary.color.palette import is_gray
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.overlaps import grades, links
from palette_bary.fitting.overlaps.grades import NO_GRADE, SHADING, TERMS, Grade, Matrix
from palette_bary.fitting.overlaps.spots import Spots, explained, grade_onto, with_same_mean
from palette_bary.fitting.overlaps.views import View, ViewSampler

SAME_SHOT = 0.5  # Frames whose layouts match less than this are on two sides of a cut.
LEAST_OVERLAP = 0.45  # The share of its spots that a frame must keep, or a nearer one takes over.
SPOTS = 400  # How many are spread over a frame.
END_WEIGHT = 0.65  # With hard ends, a frame's flicker would make a step as it enters and leaves.
STIFFNESS = grades.stiffness(falloff=0.02, unevenness=0.02)  # Some shading, for uneven flicker.


class Frame(NamedTuple):
    """`motion` takes places in the usable frame before to this one's. It is None at a cut."""

    number: int
    view: View
    motion: Matrix | None


class Window(NamedTuple):
    frames: Sequence[Frame]
    place: int  # Of the frame that it is for.

    @property
    def number(self) -> int:
        return self.frames[self.place].number


@lru_cache(32)  # A frame is in the windows of all its neighbors.
def sampler_of(view: View) -> ViewSampler:
    return ViewSampler(view)


def register(number: int, before: View | None, view: View) -> Frame:
    """The camera either moved with the features, or stood still while something else did."""
    if before is None or is_gray(before.colors) != is_gray(view.colors):
        return Frame(number, view, None)
    motions = [links.IDENTITY]
    if matches := links.matches_between(before, view):
        motions += [motion for motion in links.flat_motion(matches)[:1] if motion is not None]
    samplers = sampler_of(before), sampler_of(view)
    scores = [links.layout_match(links.spots_under(motion, *samplers)) for motion in motions]
    best = max(scores)
    return Frame(number, view, motions[scores.index(best)] if best > SAME_SHOT else None)


def windows_over(frames: Iterable[Frame], size: int) -> Iterator[Window]:
    """One for each frame, in order. No window reaches across a cut."""
    cuts_passed = 0

    def shot_of(frame: Frame) -> int:
        nonlocal cuts_passed
        cuts_passed += frame.motion is None
        return cuts_passed

    for _, shot in groupby(frames, shot_of):
        yield from windows_within(shot, size)


def windows_within(shot: Iterable[Frame], size: int) -> Iterator[Window]:
    """Each frame is in the middle of its window, except near the ends, where it stays full."""
    held: deque[Frame] = deque(maxlen=size)
    frames_after_middle = (size - 1) // 2
    waiting = 0  # How many of the last frames have no window yet.
    for frame in shot:
        held.append(frame)
        waiting += 1
        while len(held) == size and waiting > frames_after_middle:
            yield Window(list(held), size - waiting)
            waiting -= 1
    for place in range(len(held) - waiting, len(held)):
        yield Window(list(held), place)


def trend_weights(window: Window) -> Matrix:
    """Weights that read a straight-line fit at the window's frame. A mean would drag the ends."""
    times = np.array([frame.number - window.number for frame in window.frames], float)
    is_end = (np.abs(times) == np.abs(times).max()) & (np.abs(times) > 2)
    roots = np.sqrt(np.where(is_end, END_WEIGHT, 1))
    return np.linalg.pinv(np.stack([roots, roots * times], 1))[0] * roots


def fit_in_time(window: Window, max_slope: float) -> Fit:
    """The weighted mean of the grades that take the frame to each of the others."""
    view = window.frames[window.place].view
    colors = view.colors
    places, radius = links.grid_over(view, SPOTS)
    spots, is_known = sampler_of(view).colors_at(places, np.full(len(places), radius))
    spots, places = spots[is_known], places[is_known]

    weights, amounts, moves = trend_weights(window), np.zeros(TERMS), np.zeros(3)
    for direction in (1, -1):
        for place, grade in grades_toward(window, direction, colors):
            amounts += weights[place] * grade.amounts
            moves += weights[place] * (grade.at(spots, places) - spots).sum(0)
    # A shading comes before the curves, so the mean grade isn't quite the mean of the results.
    missing = moves - (Grade(amounts).at(spots, places) - spots).sum(0)
    grade = Grade(amounts).brightened(missing / (spots.sum(0) + 1e-3))
    return grades.fit_of(grade, colors, max_slope)


def grades_toward(window: Window, direction: int, colors: Colors) -> Iterator[tuple[int, Grade]]:
    """From the window's frame to each one on one side of it.

    Only the motions are chained. The colors are compared directly, so their errors don't add up,
    until the camera has moved too far; then the last frame that was reached takes over.
    """
    frames = window.frames
    base = last = sampler_of(frames[window.place].view)
    to_base = to_last = NO_GRADE
    motion, first_count = links.IDENTITY, 0
    for place in range(window.place + direction, len(frames) if direction > 0 else -1, direction):
        step = frames[place if direction > 0 else place + 1].motion
        assert step is not None, "only a shot's first frame is a cut"
        step = step if direction > 0 else np.linalg.inv(step)
        other, motion = sampler_of(frames[place].view), step @ motion
        spots = links.spots_under(motion, base, other, SPOTS)
        first_count = first_count or spots.colors.shape[1]
        enough = max(links.FEWEST_SPOTS, LEAST_OVERLAP * first_count)
        grade, match = compared(spots, enough)
        if match < SAME_SHOT and base is not last:
            base, to_base, motion = last, to_last, step
            spots = links.spots_under(motion, base, other, SPOTS)
            grade, _ = compared(spots, links.FEWEST_SPOTS)
        last, to_last = other, chained(to_base, grade, colors)
        yield place, to_last


def compared(spots: Spots, enough: float) -> tuple[Grade, float]:
    """The grade from one frame to the other, and how well their layouts match."""
    if spots.colors.shape[1] < enough:
        return NO_GRADE, 0.0
    grade, gaps = grade_onto(spots, STIFFNESS)
    return with_same_mean(grade, spots, gaps), explained(gaps, spots.colors[1])


def chained(first: Grade, second: Grade, colors: Colors) -> Grade:
    """One grade that does what the two do in turn."""
    if first is NO_GRADE:
        return second
    both, few = first.amounts + second.amounts, colors[::8]
    rows = NO_GRADE.jacobian(few, np.zeros((len(few), 2), np.float32)).reshape(-1, TERMS)
    rows[:, SHADING] = 0
    missing = (second(first(few)) - Grade(both)(few)).ravel()
    return Grade(both + np.linalg.solve(rows.T @ rows + 1e-5 * STIFFNESS, rows.T @ missing))
