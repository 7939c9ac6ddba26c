"""For `deflicker`: a frame's view, and single pixels from all over it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors, from_unit
from palette_bary.color.palette import LUMA
from palette_bary.errors import FileError, failing_alone
from palette_bary.files.clips.clip import scaled
from palette_bary.files.images.picture import Metadata, Original, Picture
from palette_bary.files.images.steady_parts import pins_of
from palette_bary.files.images.weighting import WeightedPicture
from palette_bary.files.metadata import exif
from palette_bary.fitting.overlaps.views import THUMBNAIL_SIDE
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.sample import pixels
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.views import FOR_FRAMES, sample_frame


class FrameSample(NamedTuple):
    """A frame that has a view also has its `pins`: a small picture of single pixels."""

    sample: Sample
    pins: Picture | None = None
    pin_tones: NDArray[np.uint8] | None = None  # As displayed, and with white at 255.


def sample_in_sequence(image: InputItem, frame: Picture | None, settings: Settings) -> FrameSample:
    """Of the image, or of this frame of it, which is then kept."""
    try:
        with failing_alone():
            picture = pixels.load(image, frame).picture
    except FileError as error:
        return FrameSample(Sample(failures={image.number: str(error)}))
    sample = sample_frame(image, picture, FOR_FRAMES[settings["effort"]], settings, True)
    sample = replace(sample, picture=frame)
    if not sample.view:
        return FrameSample(sample)
    pins = pins_in(picture)
    return FrameSample(sample, pins, from_unit(colors_in(pins, image.scale.read) @ LUMA, np.uint8))


def pins_in(picture: Picture) -> Picture:
    frame = picture.frames[0]
    size = scaled((frame.shape[0], frame.shape[1]), THUMBNAIL_SIDE / max(frame.shape[:2]))
    return Picture(
        picture.format,
        [pins_of(frame, size) if picture.pins is None else picture.pins],
        picture.space,
        Metadata(exif=exif.with_orientation(None, picture.orientation)),
        picture.has_alpha,
        palette=picture.palette,
        original=picture.original or Original(frame.shape[:2], 1),
    )


def colors_in(pins: Picture, full_scale: float) -> Colors:
    """As displayed."""
    weighted = WeightedPicture(pins, full_scale=full_scale)
    return pixels.working_colors(weighted, pins.upright(pins.frames[0]))
