"""Runs a picture through a LUT, keeping it indexed or gray where the result allows."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from palette_bary.color.arrays import LEVELS, Colors, Pixels, from_unit, strips, to_unit, white_of
from palette_bary.color.baking import SHAPER_GAMMA
from palette_bary.color.local_light import LocalLight, response_of
from palette_bary.color.look import free_share
from palette_bary.color.lut import Lut
from palette_bary.color.scales import continued_beyond
from palette_bary.color.shading import Shading, from_the_middle, gain_at, response
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.weighting import WeightedPicture

if TYPE_CHECKING:
    from palette_bary.files.images.steady_parts import SteadyParts


@dataclass(frozen=True)
class Recoloring:
    """A LUT, and how pixels are to go through it.

    Attributes:
        full_scales: The values that stand for white before it, and after it.
        smooth: Whether faint detail is kept from growing.
        keep: The ends that it leaves alone, which smoothing must then do too.
        shading: A change across the frame, which comes before it.
        is_capped: Whether no value may rise beyond the full scale, which the file declares.
        local_light: Another change across the frame, and the places that are to stay as they are.
        hides_overshoot: Whether a video's superwhites and sub-blacks are to stay out of sight.
    """

    lut: Lut
    full_scales: tuple[float, float] = (1.0, 1.0)
    smooth: bool = False
    keep: Collection[str] = ()
    shading: Shading | None = None
    is_capped: bool = False
    local_light: LocalLight | None = None
    hides_overshoot: bool = False

    @property
    def is_the_same_everywhere(self) -> bool:
        return self.shading is None and self.local_light is None

    def without_steady_parts(self) -> Recoloring:
        if not (light := self.local_light):
            return self
        rest = None if light.gains is None else replace(light, is_steady=None)
        return replace(self, local_light=rest)


Lighting = Callable[[slice, Colors], Colors]
"""What is added to the values in these rows of a frame."""


def recolor(picture: Picture, how: Recoloring, amount: Pixels | None = None) -> None:
    """`amount` is how much of the change is made, as a mask in stored orientation."""
    picture.changed = True
    # Smoothing and shading make colors that no index has.
    if picture.palette is not None:
        how = replace(how, smooth=False, shading=None, local_light=None)
    if amount is not None:
        picture.palette = None
    if picture.palette is not None:
        how.lut.recolor(picture.palette)
    was_gray = picture.is_gray
    picture.widen_gray()
    for frame in picture.frames:
        no_data = None if picture.valid is None else frame[~picture.valid]
        steady_parts = steady_parts_of(frame, picture, how, how.full_scales[0])
        with rounded_once(frame, how) as values:
            recolor_frame(values, picture, how, amount)
        if steady_parts:
            steady_parts.restore_in(frame)
        if picture.valid is not None:
            frame[~picture.valid] = no_data
    if was_gray and all(looks_gray(frame, how.full_scales[1]) for frame in picture.frames):
        picture.frames = [
            frame.take([1, 3][: frame.shape[2] - 2], axis=2) for frame in picture.frames
        ]
    elif was_gray:
        picture.notes.append("gray became RGB, because its new palette has color")
        if picture.metadata.icc and picture.metadata.icc[16:20] == b"GRAY":
            picture.metadata.icc = picture.space.icc


def recolor_frame(frame: Pixels, picture: Picture, how: Recoloring, amount: Pixels | None) -> None:
    if how.shading is not None:
        relight(frame, picture, shaded(frame, picture, how.shading), how, amount)
    if (light := how.local_light) and light.gains is not None:
        relight(frame, picture, gained(frame, picture, light.gains, light.shoulder), how, amount)
    with continued_beyond(frame, how.full_scales[0]):
        if how.smooth:
            smooth_frame(frame, picture, how, amount)
        else:
            how.lut.recolor(frame, amount)
        if how.is_capped:
            white = round(how.full_scales[1] * white_of(frame.dtype))
            frame[..., :3] = frame[..., :3].clip(max=white)


@contextmanager
def rounded_once(frame: Pixels, how: Recoloring) -> Iterator[Pixels]:
    """After gains, a LUT may move colors by a fraction of a level, which 8 bits would lose."""
    if frame.dtype != np.uint8 or not how.local_light or how.local_light.gains is None:
        yield frame
        return
    deep = np.multiply(frame, white_of(np.uint16) // LEVELS, dtype=np.uint16)
    yield deep
    for rows in strips(frame):
        frame[rows] = from_unit(to_unit(deep[rows]), frame.dtype)


def steady_parts_of(
    frame: Pixels, picture: Picture, how: Recoloring, contrast: float
) -> SteadyParts | None:
    """`contrast` is how far white is from black in the frame's values, with 1 for plain RGB."""
    old_scale, new_scale = how.full_scales  # If they differ, no value means what it did.
    if not how.local_light or how.local_light.is_steady is None or old_scale != new_scale:
        return None
    from palette_bary.files.images.steady_parts import SteadyParts  # As in `smooth_frame`.

    return SteadyParts.of(frame, picture.as_stored(how.local_light.is_steady), contrast)


def shaded(frame: Pixels, picture: Picture, shading: Shading) -> Lighting:
    shape = picture.upright(frame).shape[:2]
    down, across = (from_the_middle(size, shape) for size in shape)
    stored = [picture.as_stored(places) for places in np.broadcast_arrays(across, down[:, None])]

    def added(rows: slice, values: Colors) -> Colors:
        gain = gain_at(shading, stored[0][rows], stored[1][rows])
        return np.dstack([gain] * frame.shape[2]) * response(values)

    return added


def gained(frame: Pixels, picture: Picture, gains: Colors, shoulder: float) -> Lighting:
    import cv2  # As in `smooth_frame`.

    height, width, channels = frame.shape
    stored = np.pad(picture.as_stored(gains), ((0, 0), (0, 0), (0, channels - 3)))
    # Only stretched across, since the whole of a large frame would take much memory.
    wide = cv2.resize(stored, (width, len(stored)), interpolation=cv2.INTER_LINEAR)
    rises = np.diff(wide, axis=0, append=wide[-1:])
    places = ((np.arange(height) + 0.5) * len(wide) / height - 0.5).clip(0)
    above, parts = places.astype(np.intp), (places % 1).astype(np.float32)[:, None, None]

    def added(rows: slice, values: Colors) -> Colors:
        gain = wide[above[rows]] + rises[above[rows]] * parts[rows]
        return np.asarray(gain * response_of(values, shoulder), np.float32)

    return added


def relight(
    frame: Pixels, picture: Picture, lighting: Lighting, how: Recoloring, amount: Pixels | None
) -> None:
    scale, gamma = np.float32(how.full_scales[0]), SHAPER_GAMMA if picture.space.is_linear else 1
    is_encoded = scale != 1 or gamma != 1
    for rows in strips(frame):
        # Whole pixels are several times faster than three channels of four.
        values = to_unit(frame[rows])
        if is_encoded:
            values = (values / scale) ** (1 / gamma)
        added = lighting(rows, values)
        if how.keep:
            added *= free_share(values[..., :3], how.keep)[..., None]
        if amount is not None:
            added *= to_unit(amount[rows])[..., None]
        values += added
        values = values.clip(0) ** gamma * scale if is_encoded else np.maximum(values, 0)
        alpha = frame[rows, :, 3:].copy()
        frame[rows] = from_unit(values, frame.dtype)
        frame[rows, :, 3:] = alpha


def smooth_frame(frame: Pixels, picture: Picture, how: Recoloring, amount: Pixels | None) -> None:
    # Only here, so that the commands which never smooth don't wait for OpenCV.
    from palette_bary.color.smoothing.canvas import Canvas
    from palette_bary.color.smoothing.recoloring import recolor_smoothly

    visible = WeightedPicture(picture, amount).visible_in(frame)
    canvas = Canvas(frame, how.lut, visible, amount, how.full_scales, picture.space.is_linear)
    recolor_smoothly(canvas, how.keep)


def looks_gray(pixels: Pixels, full_scale: float) -> bool:
    """Whether the channels differ by no more than rounding at 8 bits could make them."""
    tolerance = max(white_of(pixels.dtype) * full_scale / LEVELS, pixels.dtype.kind != "f")
    return all(
        np.abs(pixels[rows, :, 0:3:2].astype(np.float32) - pixels[rows, :, 1:2]).max() <= tolerance
        for rows in strips(pixels)
    )
