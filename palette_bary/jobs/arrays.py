"""The jobs on images in memory.

An image is sRGB, shaped (height, width) or (height, width, 1 to 4 channels), with alpha last if
there are 2 or 4. It is uint8, uint16, or floating point from 0 to 1. Results have the same type and
shape, except that a gray image comes back as RGB when its new palette has color.
"""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from palette_bary.color.arrays import Pixels
from palette_bary.errors import PaletteBaryError, UsageError
from palette_bary.jobs.average import run_average
from palette_bary.jobs.deflicker import run_deflicker
from palette_bary.jobs.match import run_match
from palette_bary.pipeline.options import (
    AverageArrayOptions,
    DeflickerArrayOptions,
    HarmonizeArrayOptions,
    MatchArrayOptions,
)
from palette_bary.pipeline.plan import plan_arrays
from palette_bary.pipeline.report import Tally
from palette_bary.pipeline.settings import settings_from


def average_arrays(
    images: Sequence[ArrayLike], **options: Unpack[AverageArrayOptions]
) -> list[Pixels]:
    """New images that share the average of the images' palettes."""
    settings = settings_from(options, AverageArrayOptions)
    plan = plan_arrays(checked(images), settings)
    return results_of(run_average(plan, settings), images)


def match_arrays(
    images: Sequence[ArrayLike], to: Sequence[ArrayLike], **options: Unpack[MatchArrayOptions]
) -> list[Pixels]:
    """New images with the average palette of the images in the list `to`."""
    settings = settings_from(options, MatchArrayOptions)
    plan = plan_arrays(checked(images), settings, references=checked(to))
    return results_of(run_match(plan, settings), images)


def deflicker_arrays(
    frames: Sequence[ArrayLike], **options: Unpack[DeflickerArrayOptions]
) -> list[Pixels]:
    """New frames, in which things have the average of their colors in the frames around."""
    settings = settings_from(options, DeflickerArrayOptions)
    plan = plan_arrays(checked(frames), settings)
    return results_of(run_deflicker(plan, settings), frames)


def harmonize_arrays(
    images: Sequence[ArrayLike],
    to: Sequence[ArrayLike] | None = None,
    **options: Unpack[HarmonizeArrayOptions],
) -> list[Pixels]:
    """New images in which the same things have the same color: as in the list `to`, if given."""
    from palette_bary.jobs.harmonize import run_harmonize  # Only this job waits for SciPy.

    settings = settings_from(options, HarmonizeArrayOptions)
    plan = plan_arrays(checked(images), settings, references=[] if to is None else checked(to))
    return results_of(run_harmonize(plan, settings), images)


def checked(images: Sequence[ArrayLike]) -> list[Pixels]:
    is_one_image = isinstance(images, np.ndarray) and images.ndim < 4 and images.shape[-1] <= 4
    if not len(images) or is_one_image:
        raise UsageError("give a list of one or more images")
    return [as_pixels(image) for image in images]


def as_pixels(image: ArrayLike) -> Pixels:
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or not pixels.size or np.atleast_3d(pixels).shape[2] > 4:
        raise UsageError(
            f"an image must be (height, width) or (height, width, 1 to 4), not {pixels.shape}"
        )
    if pixels.dtype in (np.uint8, np.uint16):
        return pixels
    if pixels.dtype.kind != "f":
        raise UsageError(f"an image must be uint8, uint16 or floating point, not {pixels.dtype}")
    if not (pixels.min() > -1e-3 and pixels.max() < 1 + 1e-3):
        raise UsageError(
            f"a floating-point image must be from 0 to 1, not {pixels.min()} to {pixels.max()}"
        )
    return pixels.astype(np.float32, copy=False)


def results_of(tally: Tally, images: Sequence[ArrayLike]) -> list[Pixels]:
    results = []
    for number, image in enumerate(map(np.asarray, images)):
        outcome = tally.outcomes[number]
        if outcome.array is None:
            raise PaletteBaryError(f"image {number}: {outcome.error}")
        pixels = outcome.array.astype(image.dtype, copy=False)
        results.append(pixels.reshape(image.shape) if pixels.size == image.size else pixels)
    return results
