"""From a group of images to its palette."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, starmap
from typing import TYPE_CHECKING

from palette_bary.color.palette import Palette
from palette_bary.color.sampling import SAMPLES, Pool
from palette_bary.color.spaces import SRGB, ColorSpace
from palette_bary.errors import FileError, failing_alone
from palette_bary.files.images.picture import Picture
from palette_bary.fitting.palettes import palette_from
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import Group, InputItem
from palette_bary.pipeline.sample import pixels
from palette_bary.pipeline.sample.pixels import Reading
from palette_bary.pipeline.workers.mapping import Mapper

if TYPE_CHECKING:
    from palette_bary.fitting.overlaps.views import View
    from palette_bary.fitting.subject.glimpses import Glimpse
    from palette_bary.fitting.subject.patches import Patches

KEPT_BYTES = 200 << 20  # Of decoded images, to save decoding them again.
IMAGES_A_TASK, FEWEST_TASKS = 16, 32
FEWEST_COLORS = 2048  # From each image of a large folder.


@dataclass(frozen=True, eq=False)
class Sample:
    """What reading a group, or a frame, gave.

    Attributes:
        blankness: Why there is nothing to fit, where that is not an error.
        failures: Why each image that can't be used can't, by its number.
        space: The color space of its first image.
        picture: A lone image as decoded, if that was worth keeping.
        view: For the jobs that compare the things that images show.
        glimpse, patches: For finding its subject: what the model is to see, and then what it saw.
    """

    palette: Palette | None = None
    blankness: str | None = None
    failures: Mapping[int, str] = field(default_factory=dict)
    space: ColorSpace = SRGB
    picture: Picture | None = None
    view: View | None = None
    glimpse: Glimpse | None = None
    patches: Patches | None = None

    @property
    def problem(self) -> str | None:
        return next(iter(self.failures.values()), self.blankness)


def sample_groups(
    groups: Sequence[Group],
    settings: Settings,
    run: Mapper = starmap,
    kept_bytes: float = 0,
    most_colors: int = SAMPLES,
) -> Iterator[Sample]:
    """Each group's sample, in order. Pictures are kept with them within `kept_bytes` in all."""
    pieces_by_group = [pieces_of(group) for group in groups]
    tasks = (
        (piece, len(group.images), settings, kept_bytes / len(groups), most_colors)
        for group, pieces in zip(groups, pieces_by_group, strict=True)
        for piece in pieces
    )
    results = run(read_piece, tasks)
    return (assembled(islice(results, len(pieces))) for pieces in pieces_by_group)


def pieces_of(group: Group) -> list[Sequence[InputItem]]:
    """A folder is read in several tasks, so that all workers can help."""
    size = min(IMAGES_A_TASK, max(1, len(group.images) // FEWEST_TASKS))
    return [group.images[start : start + size] for start in range(0, len(group.images), size)]


def read_piece(
    images: Sequence[InputItem], group_size: int, settings: Settings, kept_bytes: float, most: int
) -> Sample | Reading:
    """The whole sample of a lone image, or else a part of a folder's."""
    if group_size > 1:
        count = max(FEWEST_COLORS, 2 * most // group_size)
        return joined(read_image(image, count, settings)[0] for image in images)
    reading, picture = read_image(images[0], most, settings, with_layout=settings["natural"])
    is_kept = picture and sum(frame.nbytes for frame in picture.frames) <= kept_bytes
    return replace(sample_from(reading), picture=picture if is_kept else None)


def assembled(results: Iterator[Sample | Reading]) -> Sample:
    first = next(results)
    if isinstance(first, Sample):
        return first
    parts = (part for part in chain([first], results) if isinstance(part, Reading))
    return sample_from(joined(parts))


def read_image(
    image: InputItem, most: int, settings: Settings, with_layout: bool = False
) -> tuple[Reading, Picture | None]:
    try:
        with failing_alone():
            weighted = pixels.load(image)
            reading = pixels.read_colors(weighted, most, settings)
            layout = pixels.layout_in(weighted, settings) if with_layout else None
    except FileError as error:
        return Reading(failures={image.number: str(error)}), None
    return reading._replace(layout=layout), weighted.picture


def joined(parts: Iterable[Reading]) -> Reading:
    """A blank tile is part of its slide, so in a folder its colors count like any others."""
    pool, has_content, blankness, space = Pool(), False, None, None
    failures: dict[int, str] = {}
    for part in parts:
        if part.share:
            pool.add(part.share)
            has_content |= not part.blankness
        blankness, space = blankness or part.blankness, space or part.space
        failures |= part.failures
    return Reading(pool.share(), None if has_content else blankness, space, failures)


def sample_from(reading: Reading) -> Sample:
    sample = Sample(None, reading.blankness, reading.failures, reading.space or SRGB)
    if reading.blankness or not (share := reading.share):
        return sample
    return replace(sample, palette=palette_from(share.colors, share.pixels, reading.layout))
