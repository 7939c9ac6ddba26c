"""Names the files that a job makes, and makes sure that none of them is an input."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from palette_bary.files.clips.containers import is_named_as_video
from palette_bary.files.images.formats import ALIASES
from palette_bary.files.outputs import LUT_SUFFIXES, output_name, safe_locations
from palette_bary.files.paths import identity, reachable
from palette_bary.files.sidecars import Sidecar, SidecarFinder
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import Group, InputItem


@dataclass(frozen=True, eq=False)
class Destination:
    """A file that a job makes.

    Attributes:
        images: Those whose content it shows.
        group: Whose map it is made with. None for a file about the whole set.
        location: Where `path` really leads.
        sidecars: The files that go beside an image.
    """

    kind: Literal["image", "LUT", "saved palette", "preview"]
    path: Path
    images: Sequence[InputItem]
    group: Group | None = None
    location: Path = Path()
    sidecars: Sequence[Sidecar] = ()

    @property
    def origin(self) -> str:
        if not self.group:
            return f"the {self.kind}"
        return str(self.images[0].name if self.kind == "image" else self.group.name)


def format_of(settings: Settings) -> str | None:
    return ALIASES.get(settings["format"] or "", settings["format"])


def name_outputs(
    groups: Sequence[Group],
    references: Sequence[Group],
    folder: Path,
    settings: Settings,
    protected: Iterable[Path],
) -> list[Destination]:
    named: list[Destination] = []
    finder, protected = SidecarFinder(), list(protected)
    for group in groups:
        paths = [folder / output_name(image.place, format_of(settings)) for image in group.images]
        if not settings["no_images"]:
            for image, path in zip(group.images, paths, strict=True):
                found = [] if is_named_as_video(path) else finder.of(image.name, path)
                protected += [sidecar.source for sidecar in found]
                sidecars = [sidecar for sidecar in found if not is_in_place(sidecar, path)]
                named.append(Destination("image", path, [image], group, sidecars=sidecars))
        if kind := settings["lut"]:
            stem = folder / folder_place(group) if settings["by_folder"] else paths[0]
            path = stem.with_name(stem.name + LUT_SUFFIXES[kind])
            named.append(Destination("LUT", path, group.images, group))
    if palette := settings["save_palette"]:
        voters = [image for group in references or groups for image in group.images]
        named.append(Destination("saved palette", reachable_file(Path(palette)), voters))
    if preview := settings["preview"]:
        images = [image for group in groups for image in group.images]
        named.append(Destination("preview", reachable_file(Path(preview)), images))
    # Two images with one stem share their .prj, which is then written once.
    beside = {
        (file.path.with_name(sidecar.name), str(sidecar.source))
        for file in named
        for sidecar in file.sidecars
    }
    locations = safe_locations(
        [*((file.path, file.origin) for file in named), *sorted(beside)], protected
    )
    return [replace(file, location=place) for file, place in zip(named, locations, strict=False)]


def is_in_place(sidecar: Sidecar, output: Path) -> bool:
    """As a.prj is for an a.png that is written beside its a.tif."""
    return identity(sidecar.source) == identity(output.with_name(sidecar.name))


def folder_place(group: Group) -> Path:
    """A folder's place under the output directory, or its file name if its images go to the top."""
    place = group.images[0].place.parent
    return place if place.parts else Path(os.path.basename(os.path.abspath(group.name)) or "folder")


def reachable_file(path: Path) -> Path:
    return reachable(path.parent) / path.name
