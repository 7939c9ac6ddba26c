"""Reads one image's colors."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import Colors, Pixels, to_unit
from palette_bary.color.blankness import is_blank
from palette_bary.color.layout import Layout, layout_of, spread_over
from palette_bary.color.look import free_share
from palette_bary.color.palette import POINTS
from palette_bary.color.sampling import Share, pick_pixels, reweighted, total_weight
from palette_bary.color.spaces import ColorSpace
from palette_bary.errors import FileError
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.weighting import WeightedPicture
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import InputItem

LAYOUT_FRAMES = 6


class Reading(NamedTuple):
    """Colors drawn from one image, or from some of a folder's. The rest is as in a `Sample`."""

    share: Share | None = None
    blankness: str | None = None
    space: ColorSpace | None = None
    failures: Mapping[int, str] = {}
    layout: Layout | None = None


def load(image: InputItem, frame: Picture | None = None) -> WeightedPicture:
    """The image, or this frame of it."""
    if image.problem:
        raise FileError(image.problem)
    picture = frame or image.source.load()
    mask = image.sample_mask
    return WeightedPicture(
        picture, mask.levels_as_reduced(picture) if mask else None, image.scale.read
    )


def working_colors(weighted: WeightedPicture, pixels: Pixels) -> Colors:
    """With white at 1. The few values beyond the full scale count as white, but aren't made so."""
    colors = to_unit(weighted.picture.color(pixels))
    if weighted.full_scale < 1:
        colors = np.minimum(colors / np.float32(weighted.full_scale), 1)
    return weighted.picture.space.to_working(colors)


def draw_colors(weighted: WeightedPicture, most: int, seed: int) -> Share | None:
    """About `most` colors from all frames, by their weights, or fewer from a small image.

    None if no pixel counts.
    """
    frames = [(frame, weighted.weights_in(frame)) for frame in weighted.picture.frames]
    totals = [total_weight(frame, weights) for frame, weights in frames]
    pixel_count = sum(totals) / weighted.full_weight
    if original := weighted.picture.original:
        sampled = len(frames) * math.prod(frames[0][0].shape[:2])
        pixel_count *= original.frames * math.prod(original.size) / sampled
    count = min(most, max(POINTS, int(pixel_count / 2)))
    picked = [
        pick_pixels(frame, weights, total, -(-count * total // sum(totals)), seed)
        for (frame, weights), total in zip(frames, totals, strict=True)
        if total
    ]
    if not picked:
        return None
    colors = working_colors(weighted, np.concatenate(picked))
    return Share(colors, pixel_count)


def read_colors(weighted: WeightedPicture, most: int, settings: Settings) -> Reading:
    space = weighted.picture.space
    if not (share := draw_colors(weighted, most, settings["seed"])):
        where = "" if weighted.mask is None else " inside its mask"
        return Reading(None, f"it has no visible pixels{where}", space)
    if settings["keep"]:
        free = free_share(share.colors, settings["keep"])
        if not free.any():
            return Reading(None, "all of its colors are kept", space)
        share = Share(reweighted(share.colors, free), share.pixels * float(free.mean()))
    frames = weighted.picture.frames
    middle = frames[len(frames) // 2]
    blank = is_blank(share.colors, middle, weighted.weights_in(middle))
    return Reading(share, "it has only one color" if blank else None, space)


def layout_in(weighted: WeightedPicture, settings: Settings) -> Layout | None:
    """As it is displayed. A clip's is the mean over a few frames, which is short if they differ."""
    picture, layouts = weighted.picture, []
    for frame in picture.frames[:: -(-len(picture.frames) // LAYOUT_FRAMES)]:
        few, weights = spread_over(frame.shape), weighted.weights_in(frame)
        tones = frame[few][..., : 1 if picture.is_gray else 3].mean(2, dtype=np.float32)
        counts = weights(few) > 0 if weights else np.ones(tones.shape, bool)
        if settings["keep"]:
            counts &= free_share(working_colors(weighted, frame[few]), settings["keep"]) > 0
        if counts.any():
            layouts.append(layout_of(picture.upright(tones), picture.upright(counts)))
    return np.mean(layouts, 0) if layouts else None
