"""A job's images, in groups that share one map, with their masks, weights and partners."""

import os
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from palette_bary.color.arrays import Pixels
from palette_bary.color.scales import FULL_RANGE, Scale
from palette_bary.errors import FileError, UsageError
from palette_bary.files.finding import FoundFile, find
from palette_bary.files.masks import Mask
from palette_bary.files.pairing import Namesakes
from palette_bary.files.paths import PathLike, identity
from palette_bary.files.sources import ArraySource, FileSource, Source
from palette_bary.pipeline.options.declarations import Settings


@dataclass(frozen=True)
class InputItem:
    """One image or clip of a job.

    Attributes:
        number: Its position among the job's images.
        place: Its name under the output directory, by which it is also paired.
        origin: The number of the file, directory or pattern that it came from.
        problem: Why it fails without being read.
        scale: Which of its values stands for white.
    """

    number: int
    source: Source
    place: Path = Path()
    origin: int = 0
    sample_mask: Mask | None = None
    apply_mask: Mask | None = None
    problem: str | None = None
    scale: Scale = FULL_RANGE
    strength: float = 1.0

    @property
    def name(self) -> Path:
        return self.source.name

    @property
    def files(self) -> list[Path]:
        masks = [mask.source for mask in (self.sample_mask, self.apply_mask) if mask]
        return [source.name for source in (self.source, *masks) if isinstance(source, FileSource)]

    def frame_count(self) -> int:
        with suppress(FileError):  # It is reported when the clip is read.
            return self.source.clip.frame_count() if self.source.clip else 1
        return 0


@dataclass(frozen=True, eq=False)
class Group:
    """One image, or with --by-folder a folder's. `partner` is its own target, with --paired."""

    name: Path
    images: tuple[InputItem, ...]
    weight: float = 1.0
    partner: Group | None = None


def images_in(groups: Sequence[Group]) -> list[InputItem]:
    return [image for group in groups for image in group.images]


class Masks:
    """One mask for all inputs, or a directory in which they are found by name."""

    def __init__(self, path: PathLike | None) -> None:
        self.path = None if path is None else Path(path)
        self.namesakes = None
        if self.path and os.path.isdir(self.path):
            self.namesakes = Namesakes(find([self.path], recursive=True).images)
        elif self.path and not os.path.isfile(self.path):
            raise UsageError(f"the mask {path} doesn't exist")

    def of_input(self, found: FoundFile) -> Mask | None:
        if self.path and self.namesakes:
            return self._the_one(self.namesakes.of(found.name), found)
        return Mask(FileSource(self.path, Path.cwd())) if self.path else None

    def of_reference(self, found: FoundFile) -> Mask | None:
        """The one mask if it fits, since a color card is at the same place in the reference."""
        if not self.namesakes:
            mask = self.of_input(found)
            return mask if mask and mask.has_size_of(FileSource(found.path, Path.cwd())) else None
        matches = self.namesakes.of(found.name)
        return self._the_one(matches, found) if matches else None

    def _the_one(self, matches: list[Path], found: FoundFile) -> Mask:
        if len(matches) != 1:
            count = len(matches) or "no"
            raise UsageError(f"{self.path} has {count} masks named like {found.name}; it needs one")
        return Mask(FileSource(matches[0], Path.cwd()))


def input_images(
    found: Sequence[FoundFile], settings: Settings, in_own_values: bool
) -> list[InputItem]:
    sample_masks, apply_masks = Masks(settings["sample_mask"]), Masks(settings["apply_mask"])
    images, base = [], Path.cwd()
    for number, file in enumerate(found):
        masks = sample_masks.of_input(file), apply_masks.of_input(file)
        source = FileSource(file.path, base, in_own_values)
        images.append(InputItem(number, source, file.name, file.origin, *masks))
    return images


def array_images(arrays: Sequence[Pixels], noun: str) -> list[InputItem]:
    return [
        InputItem(number, ArraySource(Path(f"{noun} {number}"), pixels), origin=number)
        for number, pixels in enumerate(arrays)
    ]


def reference_images(
    references: Sequence[FoundFile], inputs: Sequence[InputItem], settings: Settings
) -> list[InputItem]:
    """In a directory, a mask of the reference's name may have been drawn for another file."""
    masks, base = Masks(settings["sample_mask"]), Path.cwd()
    owners = {image.sample_mask: image.name for image in inputs if image.sample_mask}
    images = []
    for number, found in enumerate(references):
        mask = masks.of_reference(found)
        if masks.namesakes and mask in owners and identity(owners[mask]) != identity(found.path):
            mask = None
        images.append(InputItem(number, FileSource(found.path, base), sample_mask=mask))
    return images


def grouped(images: Sequence[InputItem], by_folder: bool = False) -> list[Group]:
    folders = {image.name.parent for image in images} if by_folder else set()
    folder_keys = {folder: identity(folder) for folder in folders}
    members: dict[Hashable, list[InputItem]] = {}
    for image in images:
        key = folder_keys[image.name.parent] if by_folder else image.number
        members.setdefault(key, []).append(image)
    return [
        Group(group[0].name.parent if by_folder else group[0].name, tuple(group))
        for group in members.values()
    ]


def with_partners(groups: Sequence[Group], references: Sequence[FoundFile]) -> list[Group]:
    """Give each group the references that have its images' names, and their sample masks too."""
    namesakes, base = Namesakes(references), Path.cwd()
    result = []
    for group in groups:
        images, partners = [], []
        for image in group.images:
            name = image.place
            matches = namesakes.of(name)
            if len(matches) == 1:
                mask = image.sample_mask and replace(image.sample_mask, stretches=True)
                partners.append(
                    InputItem(image.number, FileSource(matches[0], base), sample_mask=mask)
                )
                images.append(image)
            else:
                problem = f"--to has {len(matches) or 'no'} images named like {name}; it needs one"
                images.append(replace(image, problem=problem))
        partner = Group(partners[0].name, tuple(partners)) if partners else None
        result.append(replace(group, images=tuple(images), partner=partner))
    return result


def with_scales(group: Group, scales: Mapping[InputItem, Scale]) -> Group:
    images = tuple(replace(image, scale=scales.get(image, image.scale)) for image in group.images)
    partner = group.partner and with_scales(group.partner, scales)
    return replace(group, images=images, partner=partner)
