"""Decides, once for a job's files, which value stands for white in 16-bit data."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress

from palette_bary.color.scales import (
    FullScale,
    Reach,
    Scale,
    full_scale_at,
    reach_of,
    usual_bits_holding,
)
from palette_bary.color.spaces import SRGB
from palette_bary.errors import FileError, failing_alone
from palette_bary.files.depths import PICTURE, UNDECLARED, Depth
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.weighting import WeightedPicture
from palette_bary.files.paths import identity
from palette_bary.files.sources import Source
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.workers.mapping import (
    default_count,
    mapped,
    thread_pool,
    usual_pixel_count,
)

FULL = Reach(16, 16)
NARROWEST_FULL = 15  # Values that need more bits than 14 are 16-bit data, whatever else comes.


def decide_scales(
    inputs: Sequence[InputItem], targets: Sequence[InputItem], settings: Settings
) -> tuple[dict[InputItem, Scale], FullScale | None]:
    """The scales of the images that don't fill their range, and the guess if there was one."""
    depths: dict[InputItem, Depth] = {}
    for image in (*inputs, *targets):
        with suppress(FileError):  # It fails by name when it is read.
            depths[image] = image.source.depth()

    scales: dict[InputItem, Scale] = {}
    claims = {
        image: depth.declared_bits
        for image, depth in depths.items()
        if depth.declared_bits and not depth.is_loaded_in_full
    }
    for (image, bits), reach in zip(claims.items(), reaches_of([*claims], settings), strict=True):
        if reach.usual > bits:  # A program changed the values, and kept the tags.
            depths[image] = UNDECLARED
        else:
            scales[image] = Scale(full_scale_at(bits), full_scale_at(bits), is_declared=True)

    guess = guess_for(inputs, targets, depths, settings)
    if guess == FullScale(16, 16):
        return scales, None
    read, written = full_scale_at(guess.bits), full_scale_at(guess.output_bits)
    scales |= dict.fromkeys(undeclared(targets, depths), Scale(written, written))
    scales |= dict.fromkeys(undeclared(inputs, depths), Scale(read, written))
    return scales, guess


def undeclared(images: Sequence[InputItem], depths: Mapping[InputItem, Depth]) -> list[InputItem]:
    return [image for image in images if depths.get(image) == UNDECLARED]


def guess_for(
    inputs: Sequence[InputItem],
    targets: Sequence[InputItem],
    depths: Mapping[InputItem, Depth],
    settings: Settings,
) -> FullScale:
    """One depth for all inputs that declare none, since any one of them may just be dark.

    They are written at the depth of what gives them their look, so that they end up as bright.
    """
    open_inputs, open_targets = undeclared(inputs, depths), undeclared(targets, depths)
    if not (open_inputs or open_targets):
        return FullScale(16, 16)
    declared = max(depth.declared_bits or 0 for depth in depths.values())

    def depth_holding(bits: int) -> int:
        return declared if declared >= bits else usual_bits_holding(bits)

    reach = reach_of_all(open_inputs, settings)
    input_bits = depth_holding(reach.usual)
    givers = [depths[image] for image in targets or inputs if image in depths]
    if open_targets:
        output_bits = depth_holding(reach_of_all(open_targets, settings).usual)
        files = [{identity(image.name) for image in side} for side in (open_inputs, open_targets)]
        if not files[0].isdisjoint(files[1]):  # A target from among the inputs is one of their set.
            return FullScale(max(input_bits, output_bits), max(input_bits, output_bits))
    else:
        output_bits = 16 if 2 * givers.count(PICTURE) >= len(givers) else input_bits

    if not open_inputs:
        return FullScale(output_bits, output_bits)
    if output_bits == 16:  # No value can be stored above white then, so even strays must fit.
        return FullScale(depth_holding(reach.highest), 16)
    if input_bits == 16:
        return FullScale(16, output_bits)
    shared_bits = max(input_bits, output_bits)
    return FullScale(shared_bits, shared_bits)


def reach_of_all(images: Sequence[InputItem], settings: Settings) -> Reach:
    """From every pixel of every frame, up to the first image that fills its range."""
    reach = Reach()
    for image_reach in reaches_of(images, settings):
        reach = reach.joined(image_reach)
        if reach.usual >= NARROWEST_FULL:
            break
    return reach


def reaches_of(images: Sequence[InputItem], settings: Settings) -> Iterator[Reach]:
    if not images:
        return
    count = settings["jobs"] or default_count(usual_pixel_count([image.source for image in images]))
    with thread_pool(count) as pool:
        tasks = ((image.source,) for image in images)
        for done, reach in enumerate(mapped(pool, Future.result, count, reach_in, tasks), 1):
            if tell := settings["on_progress"]:
                tell("Finding the depth", done, len(images))
            yield reach


def reach_in(source: Source) -> Reach:
    reach = Reach()
    with suppress(FileError), failing_alone():  # It fails by name when it is read again.
        for picture in source.whole_pictures():
            reach = reach.joined(reach_of_picture(picture))
            if reach.usual == FULL.usual:
                break
    return reach


def reach_of_picture(picture: Picture) -> Reach:
    if picture.space != SRGB:  # A color space says what the values mean.
        return FULL
    frame = picture.frames[0]
    counts = WeightedPicture(picture).visible_in(frame)
    return reach_of(frame[..., : 1 if picture.is_gray else 3], counts)
