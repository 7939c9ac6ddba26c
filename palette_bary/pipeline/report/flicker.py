"""Follows how the same things change from frame to frame, before and after `deflicker`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.agreement import Agreement
from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.fitting.in_time.cells import Cells, lengths, tile_means
from palette_bary.fitting.in_time.frames import Step

STRETCH, FEWEST_STEPS = 16, 6  # Flicker is looked for over so many steps at a time, and at least.
PLAIN = 3.0  # In levels a frame: how far a tile must go back and forth to be seen flickering.
FEWEST_TILES = 2  # One may be a glint.
WIDESPREAD = 0.5  # Flicker in this share of the tiles has no one place.
PLACES = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)


class Steadied(NamedTuple):
    """A frame's cells, before and after its correction."""

    number: int
    since: int | None
    step: Step | None
    before: Cells
    after: Cells


class Leftover(NamedTuple):
    """Flicker that remains: its size in levels a frame, where it is, and in which frames."""

    levels: float
    place: str
    first: int
    last: int


class FlickerMeter:
    """Cuts and what has moved are left out. A thing whose light alone changed is not."""

    def __init__(self) -> None:
        self._leftovers: list[Leftover] = []
        self._last: Steadied | None = None
        self._squares, self._count = np.zeros(2), 0
        self._numbers: list[int] = []
        self._stretch: list[tuple[Colors, NDArray[np.bool_]]] = []

    def add(self, frame: Steadied) -> None:
        last, self._last, step = self._last, frame, frame.step
        if not (last and step and frame.since == last.number):
            self._end_stretch()
            return
        before = changes_between(last.before, frame.before, step)
        after = changes_between(last.after, frame.after, step)
        if step.has_stayed.any():
            self._squares += [
                np.square(lengths(c[step.has_stayed])).mean() for c in (before, after)
            ]
            self._count += 1
        is_resized = self._stretch and self._stretch[0][0].shape != after.shape
        if is_resized or len(self._stretch) == STRETCH:
            self._end_stretch()
        self._stretch.append((after * step.has_stayed[..., None], step.has_stayed))
        self._numbers += [last.number, frame.number]

    def agreements(self) -> list[Agreement]:
        """One, or none if no two frames showed the same things."""
        if not self._count:
            return []
        return [Agreement(*np.sqrt(self._squares / self._count).round(2).tolist())]

    def leftover(self) -> Leftover | None:
        """The worst, with the frames from the first that has any to the last."""
        self._end_stretch()
        if not self._leftovers:
            return None
        first, last = self._leftovers[0].first, self._leftovers[-1].last
        return max(self._leftovers)._replace(first=first, last=last)

    def _end_stretch(self) -> None:
        if len(self._stretch) >= FEWEST_STEPS:
            changes, has_stayed = (np.stack(part) for part in zip(*self._stretch, strict=True))
            sizes = flicker_in(changes) / np.maximum(has_stayed.sum(0), FEWEST_STEPS)
            if (is_plain := sizes > PLAIN).sum() >= FEWEST_TILES:
                levels, place = float(sizes[is_plain].mean()), place_of(sizes * is_plain)
                self._leftovers.append(Leftover(levels, place, self._numbers[0], self._numbers[-1]))
        self._stretch, self._numbers = [], []


def changes_between(earlier: Cells, later: Cells, step: Step) -> Colors:
    """Of each tile, in levels."""
    later = later.seen_from(earlier, step.motion)
    is_shared = earlier.is_known & later.is_known
    return tile_means((later.colors - earlier.colors) * is_shared[..., None]) * LEVELS


def flicker_in(changes: Colors) -> NDArray[np.float32]:
    """How far each tile travels, beyond going there and back once, as when a shadow passes."""
    course = np.cumsum(changes, 0)
    span = course.max(0, initial=0) - course.min(0, initial=0)
    return lengths((np.abs(changes).sum(0) - 2 * span).clip(0))


def place_of(sizes: NDArray[np.float32]) -> str:
    if np.mean(sizes > 0) >= WIDESPREAD:
        return "across the frame"
    row, column = np.unravel_index(sizes.argmax(), sizes.shape)
    return PLACES[int(3 * (row + 0.5) / sizes.shape[0])][int(3 * (column + 0.5) / sizes.shape[1])]
