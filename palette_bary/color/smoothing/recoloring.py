"""The two passes over a frame: the coarse bands on a small copy, and then the fine ones."""

from collections import deque
from collections.abc import Collection, Sequence
from itertools import pairwise

import cv2
import numpy as np

from palette_bary.color.arrays import Pixels
from palette_bary.color.look import free_share
from palette_bary.color.smoothing import bands, faintness
from palette_bary.color.smoothing.bands import Tile
from palette_bary.color.smoothing.canvas import Canvas
from palette_bary.color.smoothing.faintness import Limit
from palette_bary.color.smoothing.regions import Region, patches, shrunk, tilings

FINE, COARSE = range(faintness.FINE_BANDS), range(faintness.FINE_BANDS, len(faintness.USUAL))
SHRINK = 2 ** len(FINE)
# How far beyond a tile its bands reach, in the frame and in the small copy.
FINE_MARGIN, COARSE_MARGIN = 20, 64
COARSE_BORDER = 16  # In pixels of the small copy: how far it is continued past the frame.


def recolor_smoothly(canvas: Canvas, keep: Collection[str] = ()) -> None:
    """Change the canvas's frame in place. The ends in `keep` get the LUT alone."""
    frame = canvas.frame
    coarse_excess = excess_in_coarse_bands(canvas)
    samples = [canvas.read(patch) for patch in patches(frame.shape)]
    limits = faintness.limits_in(samples, FINE, canvas.has_holes)
    waiting: deque[tuple[Region, Pixels]] = deque()
    for place, padded, inside in tilings(frame.shape, FINE_MARGIN):
        # A tile is written only once those that have it in their margin are read.
        while waiting and waiting[0][0][0].stop <= padded[0].start:
            region, pixels = waiting.popleft()
            frame[region] = pixels
        tile = canvas.read(padded)
        free = free_share(tile[..., :3], keep)[..., None] if keep else None
        mapped, excess = excess_in(canvas, tile, limits, coarse_excess[shrunk(padded, SHRINK)])
        excess = cv2.transform(excess, bands.FROM_OPPONENT)
        mapped -= excess if free is None else excess * free
        waiting.append((place, canvas.pixels_for(mapped[inside], place)))
    for region, pixels in waiting:
        frame[region] = pixels


def excess_in_coarse_bands(canvas: Canvas) -> Tile:
    """For the whole frame, at 1 / SHRINK of its size."""
    height, width = canvas.frame.shape[:2]
    small = np.empty((-(-height // SHRINK), -(-width // SHRINK), 4), np.float32)
    for place, padded, inside in tilings((height, width), 2 * SHRINK):
        tile = cv2.pyrDown(cv2.pyrDown(canvas.read(padded)))
        small[shrunk(place, SHRINK)] = tile[shrunk(inside, SHRINK)]
    samples = [small[patch].copy() for patch in patches(small.shape)]
    limits = faintness.limits_in(samples, COARSE, canvas.has_holes)
    # Continued straight past the frame's edge, since a mirror would turn a ramp into a crease.
    border = 0 if canvas.has_holes else COARSE_BORDER
    small = np.pad(small, ((border,) * 2, (border,) * 2, (0, 0)), "reflect", reflect_type="odd")
    excess = np.empty_like(small)
    for place, padded, inside in tilings(small.shape, COARSE_MARGIN):
        excess[place] = excess_in(canvas, small[padded].copy(), limits)[1][inside]
    return excess[border : -border or None, border : -border or None]


def excess_in(
    canvas: Canvas, tile: Tile, limits: Sequence[Limit], coarser: Tile | None = None
) -> tuple[Tile, Tile]:
    """The tile through the LUT, and the faint detail that this adds, as lightness and tints.

    There is a limit for each band to look at. `coarser` is the excess in the bands beyond those.
    The tile is used up.
    """
    old = bands.pyramid(tile, len(limits), canvas.has_holes)
    old_energies = []
    for fine, coarse in pairwise(old):
        old_band = bands.band(fine, coarse, canvas.has_holes)
        old_energies.append(bands.energy(old_band, scratch=old_band))
    new = [canvas.mapped(level) for level in old]
    parts: list[Tile] = []
    for level, (limit, old_energy) in enumerate(zip(limits, old_energies, strict=True)):
        new_band = bands.band(new[level], new[level + 1], canvas.has_holes)
        content = faintness.content_in(old_energy, limit)
        share = faintness.share_to_remove(content, old_energy, bands.energy(new_band))
        new_band *= bands.spread_over(share, new_band)
        parts.append(new_band)
    for part in reversed(parts):
        if coarser is not None:
            part += bands.doubled(coarser, part)
        coarser = part
    return new[0], parts[0]
