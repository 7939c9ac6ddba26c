"""Gives each frame the average palette of its neighbors, by following the links between them."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import Colors
from palette_bary.color.fitted_map import FittedMap
from palette_bary.color.palette import Palette
from palette_bary.color.slopes import slopes_at
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.links import NODES, Link, Shift


class Correction(NamedTuple):
    """The moves at NODES that steady frame `number`, with white at `full_scale`."""

    number: int
    moves: Colors
    full_scale: float


def corrections(links: Iterable[Link], window: int) -> Iterator[Correction]:
    """One for each link, in order. No window reaches across a cut."""
    cuts_passed = 0

    def shot_of(link: Link) -> int:
        nonlocal cuts_passed
        cuts_passed += link.shifts is None
        return cuts_passed

    for _, shot in groupby(links, shot_of):
        yield from corrections_within(shot, window)


def corrections_within(shot: Iterable[Link], window: int) -> Iterator[Correction]:
    """Each frame is in the middle of its window, except near the ends, where it stays full."""
    held: deque[Link] = deque(maxlen=window)
    frames_after_middle = (window - 1) // 2
    waiting = 0  # How many of the last frames have no correction yet.
    for link in shot:
        held.append(link)
        waiting += 1
        while len(held) == window and waiting > frames_after_middle:
            yield correction_at(held, window - waiting)
            waiting -= 1
    for place in range(len(held) - waiting, len(held)):
        yield correction_at(held, place)


def correction_at(links: Sequence[Link], place: int) -> Correction:
    """Follow the links from one frame to each of the others, and average where its colors land."""
    own = links[place]
    full_scale = max(link.full_scale for link in links)
    # These weights read a straight-line fit at this frame. A plain mean would drag the end frames.
    times = np.array([link.number - own.number for link in links], float)
    weights = np.linalg.pinv(np.stack([np.ones_like(times), times], 1))[0].astype(np.float32)
    start = NODES * np.float32(full_scale)
    total = np.zeros_like(start)

    colors = start
    for later in range(place + 1, len(links)):
        forth, _ = shifts_of(links[later])
        colors = forth(colors)
        total += weights[later] * (colors - start)
    colors = start
    for earlier in reversed(range(place)):
        _, back = shifts_of(links[earlier + 1])
        colors = back(colors)
        total += weights[earlier] * (colors - start)
    return Correction(own.number, total / np.float32(full_scale), full_scale)


def shifts_of(link: Link) -> tuple[Shift, Shift]:
    assert link.shifts, "only a shot's first link is a cut"
    return link.shifts


def fit_in_time(correction: Correction, palette: Palette, max_slope: float) -> Fit:
    if not correction.moves.any():
        return Fit()
    shift, colors = Shift(correction.moves), palette.scaled(correction.full_scale)
    # Each link keeps the limit on the slope, but a chain of them might not.
    slope = slopes_at(shift, colors[::32]).max()
    if slope > max_slope:
        shift = Shift(correction.moves * np.float32((max_slope - 1) / (slope - 1)))
    return Fit(FittedMap(shift, colors, full_scales=(correction.full_scale,) * 2))
