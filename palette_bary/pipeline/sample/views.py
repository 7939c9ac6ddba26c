"""For the jobs that fit on shared spots: from an image, or a frame of a clip, to its view."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from palette_bary.color.arrays import strips
from palette_bary.color.look import free_share
from palette_bary.errors import FileError, failing_alone
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.weighting import WeightedPicture
from palette_bary.fitting.overlaps.views import Detail, reduced, view_of
from palette_bary.fitting.subject.glimpses import PATCH_COUNTS, glimpse_of
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.sample import pixels
from palette_bary.pipeline.sample.palettes import Sample, sample_from

FEW_COLORS = 1 << 14  # Enough to tell a blank frame, and for a palette that is only reported on.
FOR_PHOTOS = {
    "fast": Detail(640, 1000, by_channel=True),
    "normal": Detail(900, 2000, by_channel=True),
    "best": Detail(1400, 4000, by_channel=True),
}
FOR_BURSTS = Detail(256, 300, by_channel=True)
FOR_CLIPS = {
    "fast": Detail(320, 400, by_channel=True),
    "normal": Detail(480, 800, by_channel=True),
    "best": Detail(900, 2000, by_channel=True),
}
# Neighboring frames are easy to register. What is blown in only some of them is flicker too.
FOR_FRAMES = {
    "fast": Detail(160, 200, counts_clipped=True),
    "normal": Detail(192, 300, counts_clipped=True),
    "best": Detail(640, 1000, counts_clipped=True),
}


def frames_of(image: InputItem, detail: Detail) -> Iterator[Picture]:
    """Small copies of a clip's frames."""
    assert image.source.clip
    return image.source.clip.small_frames(detail.largest_side)


def sample_frame(
    image: InputItem,
    frame: Picture | None,
    detail: Detail | None,
    settings: Settings,
    with_palette: bool = False,
) -> Sample:
    """Of the image, or of this frame of it, which is then kept. Without `detail` it has no view.

    A clip that is given as one image, as the reference of stills, counts by its first frame.
    """
    try:
        with failing_alone():
            if not frame and image.source.clip:
                frame = next(frames_of(image, FOR_CLIPS[settings["effort"]]))
            weighted = pixels.load(image, frame)
            reading = pixels.read_colors(weighted, FEW_COLORS, settings)
            sample = sample_from(reading if with_palette else reading._replace(share=None))
            if detail and not sample.blankness:
                sample = with_view(sample, weighted, detail, settings)
    except FileError as error:
        return Sample(failures={image.number: str(error)})
    return replace(sample, picture=frame) if with_palette else sample


def with_view(
    sample: Sample, weighted: WeightedPicture, detail: Detail, settings: Settings
) -> Sample:
    picture, frame = weighted.picture, weighted.picture.frames[0]
    small = picture.upright(reduced(frame, detail.largest_side))
    colors = np.ascontiguousarray(pixels.working_colors(weighted, small))
    counts = free_share(colors, settings["keep"]) > 0.5
    if weights := weighted.weights_in(frame):
        shows = np.vstack([weights(rows) > weighted.full_weight // 2 for rows in strips(frame)])
        # A reduced pixel that is partly hidden has some of the hidden color in it.
        shown_share = reduced(shows * np.uint8(255), detail.largest_side)[..., 0]
        counts &= picture.upright(shown_share) == 255
    if not counts.any():
        return replace(sample, blankness="too few of its pixels count")
    patch_count = PATCH_COUNTS[settings["effort"]]
    glimpse = glimpse_of(colors, counts, patch_count) if detail.for_subject else None
    return replace(sample, view=view_of(colors, counts, detail), glimpse=glimpse)
