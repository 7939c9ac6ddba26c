"""The plan: what will be read and written. It is checked before any work, and never changes."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from palette_bary.color.scales import FullScale, Scale
from palette_bary.errors import UsageError
from palette_bary.files.finding import Findings, FoundFile, find
from palette_bary.files.images.arrays import as_pixel_list
from palette_bary.files.paths import PathLike, reachable
from palette_bary.files.sources import Source
from palette_bary.files.writers import FileWriter
from palette_bary.files.writing import Output, leftovers
from palette_bary.pipeline.options.checking import as_list
from palette_bary.pipeline.options.declarations import Inputs, Settings
from palette_bary.pipeline.plan.checks import require_encoder
from palette_bary.pipeline.plan.destinations import Destination, format_of, name_outputs
from palette_bary.pipeline.plan.full_scale import decide_scales
from palette_bary.pipeline.plan.groups import (
    Group,
    InputItem,
    array_images,
    grouped,
    images_in,
    input_images,
    reference_images,
    with_partners,
    with_scales,
)
from palette_bary.pipeline.plan.job_signature import Dependence, JobSignature
from palette_bary.pipeline.plan.naming import with_weights_and_strengths
from palette_bary.pipeline.plan.resuming import outputs_to_write
from palette_bary.wording import counted

IN_OWN_VALUES = ("apply", "deflicker")  # These compare no file's colors with another's.
PREVIEW_ROWS = 8


@dataclass(frozen=True)
class RenderRequest:
    """What is wanted of one image. `lut` is its group's, and `shown` means in the preview."""

    image: InputItem
    writer: FileWriter | None = None
    lut: Output | None = None
    shown: bool = False


@dataclass(frozen=True)
class Plan:
    """What a job is to do.

    Attributes:
        references: The groups whose average is the target, for `match`.
        requests: For the groups that still have images to render.
        destinations: Every file that the job makes, written already or not.
        saved_palette, preview: If they are still to be written.
        skipped: The numbers of the images for which everything is written already.
        leftovers: Partial files from a run that was killed.
        full_scales: What was decided for the 16-bit data that declare none, if that isn't 16 bits.
    """

    groups: Sequence[Group]
    references: Sequence[Group] = ()
    requests: Mapping[Group, Sequence[RenderRequest]] = field(default_factory=dict)
    destinations: Sequence[Destination] = ()
    saved_palette: Output | None = None
    preview: Output | None = None
    skipped: frozenset[int] = frozenset()
    leftovers: Sequence[Path] = ()
    non_images: int = 0
    warnings: Sequence[str] = ()
    dry_run: bool = False
    full_scales: tuple[FullScale, ...] = ()

    @property
    def images(self) -> list[InputItem]:
        return sorted(images_in(self.groups), key=lambda image: image.number)

    @property
    def sources(self) -> list[Source]:
        return [image.source for image in (*self.images, *images_in(self.references))]

    @property
    def request_count(self) -> int:
        return sum(map(len, self.requests.values()))

    def requests_for(self, groups: Sequence[Group]) -> list[RenderRequest]:
        return [request for group in groups for request in self.requests.get(group, ())]

    @property
    def has_work(self) -> bool:
        return bool(self.requests or self.saved_palette) and not self.dry_run


def with_full_scales(plan: Plan, settings: Settings, has_sequences: bool = False) -> Plan:
    """The inputs are one set. With `has_sequences`, each clip is a set of its own."""
    targets = [*plan.references, *(group.partner for group in plan.groups if group.partner)]
    sets: dict[int | None, list[InputItem]] = {}
    for image in images_in(plan.groups):
        is_alone = has_sequences and image.source.clip
        sets.setdefault(image.number if is_alone else None, []).append(image)
    scales: dict[InputItem, Scale] = {}
    guesses: list[FullScale] = []
    for images in sets.values():
        set_scales, guess = decide_scales(images, images_in(targets), settings)
        scales |= set_scales
        if guess and guess not in guesses:
            guesses.append(guess)
    return replace(
        plan,
        groups=[with_scales(group, scales) for group in plan.groups],
        references=[with_scales(group, scales) for group in plan.references],
        full_scales=tuple(guesses),
    )


def plan_in_memory(
    images: Inputs | Sequence[ArrayLike],
    settings: Settings,
    to: Inputs | Sequence[ArrayLike] | None = None,
) -> Plan:
    """For the functions that write no file. Each of `images` and `to` is files, or arrays."""
    files, target_files = as_files(images), as_files(to)
    if not files and (settings["by_folder"] or settings["sample_mask"]):
        raise UsageError("by_folder and sample_mask are for files, and not for arrays")
    if settings["paired"] and not (files and target_files):
        raise UsageError("paired goes by names, so the images and `to` must be files")
    if files:
        inputs = input_images(search(files, settings, not_inputs(settings)).images, settings, False)
    else:
        inputs = array_images(as_pixel_list(images), "image")
    plan = plan_of(inputs, search(target_files, settings).images if target_files else [], settings)
    if to is not None and not target_files:
        plan = replace(plan, references=grouped(array_images(as_pixel_list(to), "reference")))
    plan = with_full_scales(plan, settings)
    requests = {group: [*map(RenderRequest, group.images)] for group in plan.groups}
    return replace(plan, requests=requests)


def as_files(given: Any) -> list[PathLike]:
    """Empty if they are arrays."""
    entries = [] if given is None else as_list(given)
    return entries if all(isinstance(entry, str | os.PathLike) for entry in entries) else []


def search(inputs: Inputs, settings: Settings, passed_over: Sequence[Path] = ()) -> Findings:
    folder = reachable(Path(settings["output"]))
    return find(as_list(inputs), settings["recursive"], folder, passed_over, settings["videos"])


def plan_of(images: Sequence[InputItem], targets: Sequence[FoundFile], settings: Settings) -> Plan:
    """With its groups and references alone."""
    groups = with_weights_and_strengths(grouped(images, settings["by_folder"]), settings)
    if settings["paired"]:
        return Plan(with_partners(groups, targets))
    references = reference_images(targets, images, settings) if targets else []
    return Plan(groups, grouped(references, settings["by_folder"]))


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
    found = search(inputs, settings, not_inputs(settings))
    images = input_images(found.images, settings, in_own_values=command in IN_OWN_VALUES)
    aimed_at = Findings() if to is None else search(to, settings)
    plan = plan_of(images, aimed_at.images, settings)
    if not lut and not settings["dry_run"]:  # A LUT is applied to the values as they are stored.
        plan = with_full_scales(plan, settings, has_sequences=command == "deflicker")

    groups, references, folder = plan.groups, plan.references, reachable(Path(settings["output"]))
    protected = {path for image in (*images, *images_in(references)) for path in image.files}
    protected.update([target.path for target in aimed_at.images], [lut] if lut else [])
    destinations = name_outputs(groups, references, folder, settings, protected)
    signature = JobSignature(command, settings, groups, depends_on, references, lut)
    outputs, warnings = outputs_to_write(destinations, signature, folder, settings)
    if videos := found.videos + aimed_at.videos:
        warnings.append(f"{counted(videos, 'clip')} passed over; --videos takes clips too")
    plan = replace(plan, destinations=destinations, non_images=found.non_images, warnings=warnings)
    return with_outputs(plan, outputs, settings)


def with_outputs(plan: Plan, outputs: Mapping[Destination, Output], settings: Settings) -> Plan:
    """Sort the files that are still to be written by what writes them."""
    writers: dict[int, FileWriter] = {}
    luts: dict[Group, Output] = {}
    encoding = format_of(settings), settings["quality"], settings["strip_metadata"]
    for file, output in outputs.items():
        if file.kind == "image":
            (image,) = file.images
            writers[image.number] = FileWriter(
                output, image.name.absolute(), *encoding, file.sidecars
            )
        elif file.group:
            luts[file.group] = output
    unfinished = {image.number for file in outputs if file.group for image in file.images}
    with_files = {image.number for file in plan.destinations if file.group for image in file.images}
    extras = {file.kind: output for file, output in outputs.items() if not file.group}
    skipped = frozenset(with_files - unfinished)
    shown = shown_among(len(plan.images)) if "preview" in extras else frozenset()

    requests: dict[Group, list[RenderRequest]] = {}
    for group in plan.groups:
        for image in group.images:
            writer, is_shown = writers.get(image.number), image.number in shown
            if is_shown or image.number not in skipped:
                request = RenderRequest(image, writer, luts.get(group), is_shown)
                requests.setdefault(group, []).append(request)
    return replace(
        plan,
        requests=requests,
        saved_palette=extras.get("saved palette"),
        preview=extras.get("preview"),
        skipped=skipped,
        leftovers=leftovers(outputs.values()),
        dry_run=settings["dry_run"],
    )


def not_inputs(settings: Settings) -> list[Path]:
    """Masks may lie among the inputs, and so may the palette or preview of a run being resumed."""
    paths = [settings["sample_mask"], settings["apply_mask"]]
    if settings["skip_existing"]:
        paths += [settings["save_palette"], settings["preview"]]
    return [Path(path) for path in paths if path]


def shown_among(count: int) -> frozenset[int]:
    """One image from each stretch of the set. Even steps could fall in with a bracket's."""
    rng = np.random.default_rng(0)
    stretches = np.array_split(np.arange(count), min(count, PREVIEW_ROWS))
    return frozenset(int(rng.choice(stretch)) for stretch in stretches)
