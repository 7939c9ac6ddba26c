"""The sample stage for the jobs that fit on shared spots: from an image to its view."""

from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import strips
from palette_bary.color.look import free_share
from palette_bary.errors import FileError, failing_alone
from palette_bary.fitting.overlaps.views import Detail, View, reduced, view_of
from palette_bary.pipeline import pixels
from palette_bary.pipeline.groups import Image
from palette_bary.pipeline.options import Settings

BLANKNESS_COLORS = 1 << 14
FOR_PHOTOS = {"fast": Detail(640, 1000), "normal": Detail(900, 2000), "best": Detail(1400, 4000)}
FOR_CLIPS = {"fast": Detail(320, 400), "normal": Detail(480, 800), "best": Detail(900, 2000)}
# Neighboring frames are easy to register. What is blown in only some of them is flicker too.
FOR_FRAMES = {
    "fast": Detail(160, 200, counts_clipped=True),
    "normal": Detail(192, 300, counts_clipped=True),
    "best": Detail(640, 1000, counts_clipped=True),
}


class Viewed(NamedTuple):
    """Without a view, one of the others says why."""

    view: View | None = None
    blankness: str | None = None
    error: str | None = None


def read_view(image: Image, detail: Detail, settings: Settings) -> Viewed:
    try:
        with failing_alone():
            return viewed(pixels.load(image), detail, settings)
    except FileError as error:
        return Viewed(error=str(error))


def viewed(weighed: pixels.Weighed, detail: Detail, settings: Settings) -> Viewed:
    _, blankness = pixels.read_colors(weighed, BLANKNESS_COLORS, settings)
    if blankness:
        return Viewed(blankness=blankness)
    picture, frame = weighed.picture, weighed.picture.frames[0]
    small = picture.upright(reduced(frame, detail.largest_side))
    colors = np.ascontiguousarray(pixels.working_colors(weighed, small))
    weights = free_share(colors, settings["keep"]) > 0.5
    if pixel_weights := weighed.weights_in(frame):
        counts = np.vstack(
            [pixel_weights(rows) > weighed.full_weight // 2 for rows in strips(frame)]
        )
        # A reduced pixel that is partly hidden has some of the hidden color in it.
        weights &= (
            picture.upright(reduced(counts * np.uint8(255), detail.largest_side)[..., 0]) == 255
        )
    if not weights.any():
        return Viewed(blankness="too few of its pixels count")
    return Viewed(view_of(colors, weights, detail))
