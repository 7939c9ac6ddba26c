"""Tries a frame's correction on its pins, since a palette can't show what differs by place."""

from dataclasses import replace

import cv2
import numpy as np

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.recoloring import Recoloring
from palette_bary.fitting.in_time.cells import SOFTENING, Cells, blurred
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.render.images import recolor_item
from palette_bary.pipeline.render.outcome import Outcome
from palette_bary.pipeline.sample.frames import colors_in


def moves_under(how: Recoloring, pins: Picture, image: InputItem) -> Colors:
    """As displayed."""
    changed = pins.copy()
    recolor_item(changed, replace(how, smooth=False), image)
    moves = colors_in(changed, how.full_scales[1]) - colors_in(pins, how.full_scales[0])
    return np.ascontiguousarray(moves)


def moved_by(moves: Colors, cells: Cells) -> Cells:
    of_cells = cv2.resize(moves, cells.sums.shape[1::-1], interpolation=cv2.INTER_AREA)
    sums = cells.sums.copy()
    sums[..., :3] += blurred(np.asarray(of_cells, np.float32), SOFTENING) * sums[..., 3:]
    return replace(cells, sums=sums)


def measured_on(moves: Colors, outcome: Outcome, cells: Cells) -> Outcome:
    """With the figures of these moves, where the frame counts."""
    counts = cv2.resize(cells.sums[..., 3], moves.shape[1::-1]).ravel()
    shares, moves = counts / counts.sum(), moves.reshape(-1, 3)
    moved = round(float(np.sqrt((shares @ np.square(moves)).sum())) * LEVELS, 2)
    if outcome.means is None:
        return replace(outcome, moved=moved)
    before = outcome.means[0]
    return replace(outcome, moved=moved, means=np.stack([before, before + shares @ moves]))
