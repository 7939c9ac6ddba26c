"""What is kept of an image for finding and measuring the spots that it shares with others."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, Pixels, from_unit, highest_channel
from palette_bary.color.clipping import is_unclipped
from palette_bary.color.palette import LUMA

Places = NDArray[np.float32]
"""(count, 2): across and down from the middle of the image as displayed, with 1 at the corners."""

LARGEST_AREA = 2.0  # In places: that of a square frame.
THUMBNAIL_SIDE = 256  # The longest, in pixels, of the copy that spots are read from.
CRUSHED, BLOWN = 4, 251  # In levels of the highest channel. A spot beyond them is not compared.
NEARLY_WHITE = 225  # With no channel under this, a partly blown pixel is a glint, and says little.
MOSTLY = 0.9  # So much of a spot's area must count, and be unclipped.
FEATURE_CONTRAST = 0.03  # SIFT's threshold. OpenCV's default of 0.04 would find fewer.


@dataclass(frozen=True, eq=False)
class View:
    """One image, as displayed.

    Attributes:
        thumbnail: (height, width, 4): colors multiplied by how much they count, and then that.
            The colors have white at 1.
        extent: Half of the width and of the height, as places.
        places, sizes, descriptors: Of its SIFT features, the strongest first.
        colors: A sample of all its colors, clipped ones included.
        blown: (height, width, 3): how much of the thumbnail is blown in each channel, of 255. None
            if it has no such pixels.
    """

    thumbnail: NDArray[np.float16]
    extent: NDArray[np.float32]
    places: Places
    sizes: NDArray[np.float32]
    descriptors: NDArray[np.uint8]
    colors: Colors
    blown: NDArray[np.uint8] | None = None


class Detail(NamedTuple):
    """How closely to look.

    Attributes:
        side: The longest, in pixels, at which features are looked for.
        counts_clipped: Whether blown and crushed pixels are compared like any others.
        by_channel: Whether a pixel that is blown in some channels is still compared in the rest.
        for_subject: Whether a vision model is to see the image too.
    """

    side: int
    features: int
    counts_clipped: bool = False
    by_channel: bool = False
    for_subject: bool = False

    @property
    def largest_side(self) -> int:
        return max(self.side, THUMBNAIL_SIDE)


def view_of(colors: Colors, weights: NDArray[Any], detail: Detail) -> View:
    """From an image that is reduced to the detail's `largest_side`, with white at 1."""
    height, width = weights.shape
    radius = float(np.hypot(height, width)) / 2
    extent = np.array([width, height], np.float32) / np.float32(2 * radius)
    tones = reduced(colors @ LUMA, detail.side)[..., 0]
    is_shown = reduced((weights > 0) * np.uint8(255), detail.side)[..., 0] == 255
    points, descriptors = features_in(tones, is_shown, detail.features)
    size = np.array(tones.shape[::-1], np.float32)
    pixels = np.array([point.pt for point in points], np.float32).reshape(-1, 2)
    places = ((pixels - (size - 1) / 2) * (2 * extent / size)).astype(np.float32)
    sizes = np.array([point.size for point in points], np.float32)
    sizes *= 2 / np.hypot(*size)

    is_known = detail.counts_clipped | is_unclipped(highest_channel(colors), CRUSHED, BLOWN)
    blown = None
    if detail.by_channel:
        is_blown = colors >= BLOWN / LEVELS
        has_color = highest_channel(colors < NEARLY_WHITE / LEVELS)
        is_partly_blown = highest_channel(is_blown) & has_color & (weights > 0)
        if is_partly_blown.any():
            is_known |= is_partly_blown
            blown = reduced((is_blown & is_partly_blown[..., None]) * np.uint8(255), THUMBNAIL_SIDE)
    known = (weights * is_known).astype(np.float32)
    thumbnail = reduced(cv2.cvtColor(colors, cv2.COLOR_RGB2RGBA) * known[..., None], THUMBNAIL_SIDE)
    counted = np.flatnonzero(weights > 0)
    sample = colors.reshape(-1, 3)[counted[:: max(1, len(counted) // 2048)]]
    return View(thumbnail.astype(np.float16), extent, places, sizes, descriptors, sample, blown)


def reduced(frame: Pixels, side: int) -> Pixels:
    height, width = frame.shape[:2]
    if (scale := side / max(height, width)) < 1:
        size = max(1, round(width * scale)), max(1, round(height * scale))
        frame = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
    return np.atleast_3d(frame)


def area_around(places: Places) -> float:
    return cv2.contourArea(cv2.convexHull(places.astype(np.float32)))


def features_in(
    tones: NDArray[np.float32], is_shown: NDArray[np.bool_], count: int
) -> tuple[list[cv2.KeyPoint], NDArray[np.uint8]]:
    # Evened-out contrast gives a dark frame the features of a bright one.
    levels = cv2.createCLAHE(2.0).apply(from_unit(tones / max(float(tones.max()), 1e-6), np.uint8))
    finder = cv2.SIFT.create(4 * count, contrastThreshold=FEATURE_CONTRAST)
    points, descriptors = finder.detectAndCompute(levels, is_shown.astype(np.uint8))
    if not points:
        return [], np.empty((0, 128), np.uint8)
    # Large features outlast a change of viewpoint, which foliage's many small ones don't.
    order = np.argsort([-point.response * point.size for point in points], kind="stable")[:count]
    return [points[number] for number in order.tolist()], np.asarray(descriptors[order], np.uint8)


class ViewSampler:
    """Reads a view's mean colors in small squares."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.sums = cv2.integral(view.thumbnail.astype(np.float32), sdepth=cv2.CV_32F)
        self.blown_sums = None
        if view.blown is not None:
            self.blown_sums = cv2.integral(view.blown / np.float32(255), sdepth=cv2.CV_32F)
        self.size = np.array(view.thumbnail.shape[1::-1], np.float32)

    def colors_at(self, places: Places, radii: NDArray[Any]) -> tuple[Colors, NDArray[np.bool_]]:
        """In the data's own units, and whether each square lies inside and counts throughout."""
        colors, is_known = self.channels_at(places, radii)
        return colors, np.all(is_known, axis=1)

    def channels_at(self, places: Places, radii: NDArray[Any]) -> tuple[Colors, NDArray[np.bool_]]:
        """The same, with an answer for each channel, since some may be blown."""
        scale = self.size / (2 * self.view.extent)
        middles, halves = places * scale + self.size / 2, radii[:, None] * scale
        (left, top), (right, bottom) = (middles - halves).T, (middles + halves).T
        across = np.array([right, left, right, left], np.float32)
        down = np.array([bottom, bottom, top, top], np.float32)

        def totals_in(sums: NDArray[Any]) -> NDArray[Any]:
            at = cv2.remap(sums, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            return at[0] - at[1] - at[2] + at[3]

        totals = totals_in(self.sums)
        known_areas = totals[:, 3:].repeat(3, 1)
        if self.blown_sums is not None:
            known_areas -= totals_in(self.blown_sums)
        is_known = known_areas > MOSTLY * 4 * halves.prod(1, keepdims=True)
        colors = totals[:, :3] / np.maximum(totals[:, 3:], 1e-6)
        return colors.astype(np.float32), is_known
