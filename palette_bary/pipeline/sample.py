"""The sample stage: from a group of images to its palette."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import NamedTuple

from palette_bary.color.layout import Layout
from palette_bary.color.palette import Palette
from palette_bary.color.sampling import SAMPLES, Pool, Share
from palette_bary.color.spaces import SRGB, ColorSpace
from palette_bary.errors import FileError, failing_alone
from palette_bary.files.images.picture import Picture
from palette_bary.fitting.palettes import palette_from
from palette_bary.pipeline import pixels
from palette_bary.pipeline.groups import Group, Image
from palette_bary.pipeline.options import Settings
from palette_bary.pipeline.workers import Mapper, in_this_thread

KEPT_BYTES = 450 << 20  # Of decoded images, to save decoding them again.
IMAGES_A_TASK, FEWEST_TASKS = 16, 32
FEWEST_COLORS = 2048  # From each image of a large folder.


@dataclass(frozen=True, eq=False)
class Sample:
    """What reading a group gave.

    Attributes:
        blankness: Why there is no palette, where that is not an error.
        failures: Why each image that can't be used can't, by its number.
        space, picture: A lone image's color space, and the image as decoded if that was worth
            keeping.
    """

    palette: Palette | None = None
    blankness: str | None = None
    failures: Mapping[int, str] = field(default_factory=dict)
    space: ColorSpace = SRGB
    picture: Picture | None = None


class Part(NamedTuple):
    """Colors from some of a folder's images. `blankness` is None if any of them has content."""

    share: Share | None = None
    blankness: str | None = None
    failures: Mapping[int, str] = {}
    layout: Layout | None = None


def sample_groups(
    groups: Sequence[Group],
    settings: Settings,
    run: Mapper = in_this_thread,
    kept_bytes: float = 0,
    most_colors: int = SAMPLES,
) -> Iterator[Sample]:
    """Each group's sample, in order. Pictures are kept with them within `kept_bytes` in all."""
    pieces = [pieces_of(group) for group in groups]
    tasks = (
        (piece, len(group.images), settings, kept_bytes / len(groups), most_colors)
        for group, own in zip(groups, pieces, strict=True)
        for piece in own
    )
    results = run(read_piece, tasks)
    return (assembled(islice(results, len(own))) for own in pieces)


def sample_alone(group: Group, settings: Settings, most_colors: int = SAMPLES) -> Sample:
    """For a worker that goes on to render the image, and so keeps its picture."""
    return next(sample_groups([group], settings, kept_bytes=math.inf, most_colors=most_colors))


def pieces_of(group: Group) -> list[Sequence[Image]]:
    """A folder is read in several tasks, so that all workers can help."""
    size = min(IMAGES_A_TASK, max(1, len(group.images) // FEWEST_TASKS))
    return [group.images[start : start + size] for start in range(0, len(group.images), size)]


def read_piece(
    images: Sequence[Image], group_size: int, settings: Settings, kept_bytes: float, most: int
) -> Sample | Part:
    """The whole sample of a lone image, or else a part of a folder's."""
    if group_size > 1:
        count = max(FEWEST_COLORS, 2 * most // group_size)
        return joined(read_image(image, count, settings)[0] for image in images)
    part, picture = read_image(images[0], most, settings, with_layout=settings["natural"])
    if not picture:
        return sample_from(part)
    is_kept = sum(frame.nbytes for frame in picture.frames) <= kept_bytes
    return replace(sample_from(part), space=picture.space, picture=picture if is_kept else None)


def assembled(results: Iterator[Sample | Part]) -> Sample:
    first = next(results)
    if isinstance(first, Sample):
        return first
    return sample_from(joined(part for part in chain([first], results) if isinstance(part, Part)))


def read_image(
    image: Image, most: int, settings: Settings, with_layout: bool = False
) -> tuple[Part, Picture | None]:
    try:
        with failing_alone():
            weighed = pixels.load(image)
            share, blankness = pixels.read_colors(weighed, most, settings)
            layout = pixels.layout_in(weighed, settings) if with_layout else None
    except FileError as error:
        return Part(failures={image.number: str(error)}), None
    return Part(share, blankness, layout=layout), weighed.picture


def joined(parts: Iterable[Part]) -> Part:
    """A blank tile is part of its slide, so in a folder its colors count like any others."""
    pool, has_content, blankness = Pool(), False, None
    failures: dict[int, str] = {}
    for part in parts:
        if part.share:
            pool.add(part.share)
            has_content |= not part.blankness
        blankness = blankness or part.blankness
        failures |= part.failures
    return Part(pool.share(), None if has_content else blankness, failures)


def sample_from(part: Part) -> Sample:
    if part.blankness or not part.share:
        return Sample(None, part.blankness, part.failures)
    palette = palette_from(part.share.colors, part.share.pixels, part.layout)
    return Sample(palette, None, part.failures)
