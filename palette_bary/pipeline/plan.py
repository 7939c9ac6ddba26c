"""The plan: what will be read and written. It is checked before any work, and never changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from palette_bary.color.arrays import Pixels
from palette_bary.color.scales import Scale
from palette_bary.errors import FileError, UsageError
from palette_bary.files.finding import Findings, find
from palette_bary.files.images import heic
from palette_bary.files.paths import reachable
from palette_bary.files.sources import ArraySource
from palette_bary.files.writers import ArraySink, FileSink, Sink
from palette_bary.files.writing import Output, leftovers
from palette_bary.pipeline.destinations import Destination, format_of, name_outputs
from palette_bary.pipeline.full_scale import decide_scales
from palette_bary.pipeline.groups import (
    Group,
    Image,
    grouped,
    input_images,
    reference_images,
    with_partners,
    with_scales,
)
from palette_bary.pipeline.options import Inputs, Settings
from palette_bary.pipeline.preview import MOST_ROWS
from palette_bary.pipeline.recipes import Dependence, Recipes
from palette_bary.pipeline.results import FullScale
from palette_bary.pipeline.resuming import outputs_to_write
from palette_bary.pipeline.settings import as_list
from palette_bary.wording import counted

IN_OWN_VALUES = ("apply", "deflicker")  # These compare no file's colors with another's.


@dataclass(frozen=True)
class Plan:
    """What a job is to do. Images go by their numbers.

    Attributes:
        references: The groups whose average is the target, for `match`.
        destinations: Every file that the job makes, written already or not.
        sinks, luts, saved_palette, preview: Those that are still to be written.
        skipped: The images for which everything is written already.
        shown: The images in the preview.
        leftovers: Partial files from a run that was killed.
        full_scales: What was decided for the 16-bit data that declare none, if that isn't 16 bits.
    """

    groups: Sequence[Group]
    references: Sequence[Group] = ()
    destinations: Sequence[Destination] = ()
    sinks: Mapping[int, Sink] = field(default_factory=dict)
    luts: Mapping[Group, Output] = field(default_factory=dict)
    saved_palette: Output | None = None
    preview: Output | None = None
    skipped: frozenset[int] = frozenset()
    shown: frozenset[int] = frozenset()
    leftovers: Sequence[Path] = ()
    non_images: int = 0
    warnings: Sequence[str] = ()
    dry_run: bool = False
    full_scales: tuple[FullScale, ...] = ()

    @property
    def images(self) -> list[Image]:
        return sorted(images_in(self.groups), key=lambda image: image.number)

    def needs(self, image: Image) -> bool:
        return image.number not in self.skipped or image.number in self.shown

    @property
    def pending(self) -> list[Group]:
        return [group for group in self.groups if any(map(self.needs, group.images))]

    @property
    def has_work(self) -> bool:
        return bool(self.pending or self.saved_palette) and not self.dry_run


def images_in(groups: Sequence[Group]) -> list[Image]:
    return [image for group in groups for image in group.images]


def scaled(
    groups: Sequence[Group],
    references: Sequence[Group],
    settings: Settings,
    has_sequences: bool = False,
) -> tuple[list[Group], list[Group], tuple[FullScale, ...]]:
    """The same groups with each image's scale, and the guesses that went into those.

    The inputs are one set. With `has_sequences`, each clip is a set of its own.
    """
    targets = [*references, *(group.partner for group in groups if group.partner)]
    sets: dict[int | None, list[Image]] = {}
    for image in images_in(groups):
        is_alone = has_sequences and image.source.clip
        sets.setdefault(image.number if is_alone else None, []).append(image)
    scales: dict[Image, Scale] = {}
    guesses: list[FullScale] = []
    for images in sets.values():
        own_scales, guess = decide_scales(images, images_in(targets), settings)
        scales |= own_scales
        if guess and guess not in guesses:
            guesses.append(guess)
    return (
        [with_scales(group, scales) for group in groups],
        [with_scales(group, scales) for group in references],
        tuple(guesses),
    )


def plan_arrays(
    arrays: Sequence[Pixels], settings: Settings, references: Sequence[Pixels] = ()
) -> Plan:
    def as_images(own: Sequence[Pixels], noun: str) -> list[Image]:
        return [
            Image(number, ArraySource(Path(f"{noun} {number}"), pixels), origin=number)
            for number, pixels in enumerate(own)
        ]

    groups, targets, full_scales = scaled(
        grouped(as_images(arrays, "image"), weights=settings["weights"]),
        grouped(as_images(references, "reference")),
        settings,
    )
    sinks = dict.fromkeys(range(len(arrays)), ArraySink())
    return Plan(groups, targets, sinks=sinks, full_scales=full_scales)


def plan_files(
    command: str,
    inputs: Inputs,
    settings: Settings,
    *,
    to: Inputs | None = None,
    lut: Path | None = None,
    depends_on: Dependence = "itself",
) -> Plan:
    """`depends_on` says which of the inputs decide an image's result.

    Raises:
        UsageError: If an input is missing, or an output is in the way.
    """
    require_encoder(settings)
    folder = reachable(Path(settings["output"]))
    search = partial(
        find, recursive=settings["recursive"], output=folder, videos=settings["videos"]
    )
    found = search(as_list(inputs), passed_over=not_inputs(settings))
    images = input_images(found.images, settings, in_own_values=command in IN_OWN_VALUES)
    groups = grouped(images, settings["by_folder"], settings["weights"])

    aimed_at = Findings() if to is None else search(as_list(to))
    targets, references = aimed_at.images, list[Group]()
    if settings["paired"]:
        groups = with_partners(groups, targets)
    elif targets:
        references = grouped(reference_images(targets, images, settings), settings["by_folder"])

    full_scales: tuple[FullScale, ...] = ()
    if not lut and not settings["dry_run"]:  # A LUT is applied to the values as they are stored.
        groups, references, full_scales = scaled(
            groups, references, settings, command == "deflicker"
        )

    protected = {path for image in (*images, *images_in(references)) for path in image.files}
    protected.update([target.path for target in targets], [lut] if lut else [])
    destinations = name_outputs(groups, references, folder, settings, protected)
    recipes = Recipes(command, settings, groups, depends_on, references, lut)
    outputs, warnings = outputs_to_write(destinations, recipes, folder, settings)
    if videos := found.videos + aimed_at.videos:
        warnings.append(f"{counted(videos, 'clip')} passed over; --videos takes clips too")

    plan = Plan(groups, references, destinations, non_images=found.non_images, warnings=warnings)
    return with_outputs(replace(plan, full_scales=full_scales), outputs, settings)


def with_outputs(plan: Plan, outputs: Mapping[Destination, Output], settings: Settings) -> Plan:
    """Sort the files that are still to be written by what writes them."""
    sinks: dict[int, Sink] = {}
    luts: dict[Group, Output] = {}
    unfinished: set[int] = set()
    encoding, base = (
        (format_of(settings), settings["quality"], settings["strip_metadata"]),
        Path.cwd(),
    )
    for destination, output in outputs.items():
        if destination.kind == "image":
            (image,) = destination.images
            sinks[image.number] = FileSink(
                output, base / image.name, *encoding, destination.sidecars
            )
        elif destination.group:
            luts[destination.group] = output
        if destination.group:
            unfinished.update(image.number for image in destination.images)
    with_files = {image.number for own in plan.destinations if own.group for image in own.images}
    extras = {own.kind: output for own, output in outputs.items() if not own.group}
    return replace(
        plan,
        sinks=sinks,
        luts=luts,
        saved_palette=extras.get("saved palette"),
        preview=extras.get("preview"),
        skipped=frozenset(with_files - unfinished),
        shown=shown_among(len(plan.images)) if "preview" in extras else frozenset(),
        leftovers=leftovers(outputs.values()),
        dry_run=settings["dry_run"],
    )


def require_encoder(settings: Settings) -> None:
    if settings["format"] == "heic":
        try:
            heic.library()
        except FileError as error:
            raise UsageError(str(error)) from error


def not_inputs(settings: Settings) -> list[Path]:
    """Masks may lie among the inputs, and so may the palette or preview of a run being resumed."""
    paths = [settings["sample_mask"], settings["apply_mask"]]
    if settings["skip_existing"]:
        paths += [settings["save_palette"], settings["preview"]]
    return [Path(path) for path in paths if path]


def shown_among(count: int) -> frozenset[int]:
    """One image from each stretch of the set. Even steps could fall in with a bracket's."""
    rng = np.random.default_rng(0)
    stretches = np.array_split(np.arange(count), min(count, MOST_ROWS))
    return frozenset(int(rng.choice(stretch)) for stretch in stretches)
