"""The files that GIS programs keep beside an image: world files, `.prj`, `.aux.xml` and `.msk`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from palette_bary.errors import FileError
from palette_bary.files.images import reading
from palette_bary.files.metadata import gdal
from palette_bary.files.writing import Output

SidecarKind = Literal["world file", ".prj", ".aux.xml", ".msk"]


@dataclass(frozen=True)
class Sidecar:
    """`name` is that of its copy, which lies beside the image's output."""

    kind: SidecarKind
    source: Path
    name: str


class SidecarFinder:
    """Lists each folder once, which is far faster than asking for every name that may exist."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, str]] = {}

    def of(self, image: Path, output: Path) -> list[Sidecar]:
        listing, found = self._listing(image.parent), {}
        for kind, source_name, copy_name in possible_names(image, output):
            if (name := listing.get(source_name.casefold())) and copy_name not in found:
                # On Linux, a.TFW stays a.TFW.
                is_same = source_name == copy_name
                source = (image.parent / name).absolute()
                found[copy_name] = Sidecar(kind, source, name if is_same else copy_name)
        return list(found.values())

    def _listing(self, folder: Path) -> dict[str, str]:
        if folder not in self._listings:
            self._listings[folder] = {}
            with suppress(OSError):  # A folder may let its files be read, but not listed.
                self._listings[folder] = {name.casefold(): name for name in os.listdir(folder)}
        return self._listings[folder]


def possible_names(image: Path, output: Path) -> list[tuple[SidecarKind, str, str]]:
    """Each kind, its name beside the image, and its name beside the output."""
    names: list[tuple[SidecarKind, str, str]] = [
        (".prj", f"{image.stem}.prj", f"{output.stem}.prj"),
        (".aux.xml", image.name + reading.AUXILIARY, output.name + reading.AUXILIARY),
        (".msk", image.name + reading.EXTERNAL_MASK, output.name + reading.EXTERNAL_MASK),
    ]
    for ending in (short_world_suffix(image), f"{image.suffix}w", ".wld"):
        new_ending = ending if output.suffix == image.suffix else short_world_suffix(output)
        names.append(("world file", image.stem + ending, output.stem + new_ending))
    return names


def short_world_suffix(image: Path) -> str:
    """.tfw for .tif and .tiff, .jgw for .jpg, and so on."""
    return f"{image.suffix[:2]}{image.suffix[-1:]}w"


def carry_over(
    sidecars: Sequence[Sidecar], image: Output, is_converted: bool, strip: bool
) -> list[str]:
    """Write the sidecars beside this output, and return any notes."""
    stripped: list[str] = []
    for sidecar in sidecars:
        path, location = (file.with_name(sidecar.name) for file in (image.path, image.location))
        output = replace(image, path=path, location=location, receipt=None)
        if strip and sidecar.kind != ".msk":
            stripped.append(sidecar.kind)
            output.remove_earlier()  # It would locate the new image as well as it did the old.
        elif not (is_converted and sidecar.kind == ".msk"):  # The mask has become transparency.
            write_unless_there(output, new_content(sidecar, is_converted, strip))
    return [f"--strip-metadata dropped its {' and '.join(stripped)}"] if stripped else []


def new_content(sidecar: Sidecar, is_converted: bool, strip: bool) -> bytes:
    data = reading.read_sidecar(sidecar.source)
    if sidecar.kind == ".aux.xml":
        return gdal.auxiliary_for_output(data, keeps_bands=not is_converted)
    if sidecar.kind == ".msk" and strip:
        from palette_bary.files.images.tiff import external_mask  # tifffile is slow to load.

        with reading.as_file_error(reading.DAMAGED_MASK):
            return external_mask.bare(data)
    return data


def write_unless_there(output: Output, data: bytes) -> None:
    """A run that was killed may have written it, and two images may share one."""
    try:
        output.write(data)
    except FileError:
        if not (os.path.isfile(output.location) and reading.read_sidecar(output.location) == data):
            raise
