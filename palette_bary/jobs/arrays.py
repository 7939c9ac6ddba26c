"""The jobs on images in memory.

An image is sRGB, shaped (height, width) or (height, width, 1 to 4 channels), with alpha last if
there are 2 or 4. It is uint8, uint16, or floating point from 0 to 1. Results have the same type and
shape, except that a gray image comes back as RGB when its new palette has color.
"""

from collections.abc import Callable, Sequence
from typing import Unpack

from numpy.typing import ArrayLike

from palette_bary.color.arrays import Pixels
from palette_bary.errors import PaletteBaryError
from palette_bary.files.images.arrays import as_pixel_list, like
from palette_bary.jobs.average import run_average
from palette_bary.jobs.deflicker import run_deflicker
from palette_bary.jobs.match import run_match
from palette_bary.pipeline.options.checking import settings_from
from palette_bary.pipeline.options.declarations import (
    AverageArrayOptions,
    DeflickerArrayOptions,
    HarmonizeArrayOptions,
    MatchArrayOptions,
    Settings,
)
from palette_bary.pipeline.plan.planning import Plan, plan_in_memory
from palette_bary.pipeline.report.totals import RunTotals


def average_arrays(
    images: Sequence[ArrayLike], **options: Unpack[AverageArrayOptions]
) -> list[Pixels]:
    """New images that share the average of the images' palettes."""
    return on_arrays(run_average, settings_from(options, AverageArrayOptions), images)


def match_arrays(
    images: Sequence[ArrayLike], to: Sequence[ArrayLike], **options: Unpack[MatchArrayOptions]
) -> list[Pixels]:
    """New images with the average palette of the images in the list `to`."""
    return on_arrays(run_match, settings_from(options, MatchArrayOptions), images, to)


def deflicker_arrays(
    frames: Sequence[ArrayLike], **options: Unpack[DeflickerArrayOptions]
) -> list[Pixels]:
    """New frames, in which things have the average of their colors in the frames around."""
    return on_arrays(run_deflicker, settings_from(options, DeflickerArrayOptions), frames)


def harmonize_arrays(
    images: Sequence[ArrayLike],
    to: Sequence[ArrayLike] | None = None,
    **options: Unpack[HarmonizeArrayOptions],
) -> list[Pixels]:
    """New images in which the same things have the same color: as in the list `to`, if given."""
    from palette_bary.jobs.harmonize import run_harmonize  # Only this job waits for SciPy.

    return on_arrays(run_harmonize, settings_from(options, HarmonizeArrayOptions), images, to)


def on_arrays(
    job: Callable[[Plan, Settings], RunTotals],
    settings: Settings,
    images: Sequence[ArrayLike],
    to: Sequence[ArrayLike] | None = None,
) -> list[Pixels]:
    targets = None if to is None else as_pixel_list(to)
    totals, results = job(plan_in_memory(as_pixel_list(images), settings, targets), settings), []
    for number, image in enumerate(images):
        outcome = totals.outcomes[number]
        if outcome.array is None:
            raise PaletteBaryError(f"image {number}: {outcome.error}")
        results.append(like(image, outcome.array))
    return results
