"""The jobs on images in memory.

An image is sRGB, shaped (height, width) or (height, width, 1 to 4 channels), with alpha last if
there are 2 or 4. It is uint8, uint16, or floating point from 0 to 1. Results have the same type and
shape, except that a gray image comes back as RGB when its new palette has color.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from palette_bary.color.arrays import Pixels
from palette_bary.errors import PaletteBaryError, UsageError
from palette_bary.jobs.averaging import run_average
from palette_bary.jobs.deflickering import run_deflicker
from palette_bary.jobs.items import Item
from palette_bary.jobs.job import Job
from palette_bary.jobs.matching import run_match
from palette_bary.jobs.options import DEFAULT_WINDOW, FitOptions, Options
from palette_bary.jobs.results import Report
from palette_bary.weights import normalized


def average_arrays(
    images: Sequence[ArrayLike],
    *,
    weights: Sequence[float] | None = None,
    **options: Unpack[FitOptions],
) -> list[Pixels]:
    """New images that share the average of the images' palettes."""
    job = Job("average", as_items(images, weights), Options(**options))
    return results_of(job, run_average(job), images)


def match_arrays(
    images: Sequence[ArrayLike], to: Sequence[ArrayLike], **options: Unpack[FitOptions]
) -> list[Pixels]:
    """New images with the average palette of the images in the list `to`."""
    job = Job("match", as_items(images), Options(**options))
    return results_of(job, run_match(job, as_items(to)), images)


def deflicker_arrays(
    frames: Sequence[ArrayLike], *, window: int = DEFAULT_WINDOW, **options: Unpack[FitOptions]
) -> list[Pixels]:
    """New frames, each with the average palette of its neighbors in time."""
    job = Job("deflicker", as_items(frames), Options(**options))
    return results_of(job, run_deflicker(job, window), frames)


def as_items(images: Sequence[ArrayLike], weights: Sequence[float] | None = None) -> list[Item]:
    if not len(images) or (
        isinstance(images, np.ndarray) and images.ndim < 4 and images.shape[-1] <= 4
    ):
        raise UsageError("give a list of one or more images")
    shares = normalized(weights, len(images))
    return [
        Item(Path(f"image {index}"), array=as_pixels(image), weight=shares[index])
        for index, image in enumerate(images)
    ]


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


def results_of(job: Job, report: Report, images: Sequence[ArrayLike]) -> list[Pixels]:
    for failure in report.failures:
        raise PaletteBaryError(f"{failure.input}: {failure.error}")
    results = []
    for item, image in zip(job.items, map(np.asarray, images), strict=True):
        pixels = job.arrays[item].astype(image.dtype, copy=False)
        results.append(pixels.reshape(image.shape) if pixels.size == image.size else pixels)
    return results
