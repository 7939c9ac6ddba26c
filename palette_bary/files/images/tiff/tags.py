"""Moves a TIFF's descriptive tags to a picture's metadata, and back into a written file."""

import re
import struct

from palette_bary.files.images.picture import Picture
from palette_bary.files.images.tiff.native import Native
from palette_bary.files.metadata import exif, photoshop, thumbnails
from palette_bary.files.metadata.tiff_tags import RESOLUTION, STORAGE, Tag

# Scientific programs describe the array there, and would misread one of another shape.
LAYOUT_DESCRIPTION = re.compile(rb'^{"shape":|^ImageJ=|<OME\b')
BAND_STATISTIC = re.compile(rb'<Item name="STATISTICS_[^<>]*>[^<]*</Item>\s*')
INCH, CENTIMETER = 2, 3
UNITS_PER_INCH = {INCH: 1, CENTIMETER: 2.54}


def read(picture: Picture, directory: exif.Directory) -> None:
    """Whatever doesn't describe the storage or have a place of its own becomes the EXIF block."""
    entries, metadata = directory.entries, picture.metadata
    metadata.icc, metadata.xmp, metadata.iptc = (
        entries.pop(tag).data if tag in entries else None
        for tag in (Tag.ICC_PROFILE, Tag.XMP, Tag.IPTC)
    )
    if resources := entries.pop(Tag.PHOTOSHOP_RESOURCES, None):
        picture.native.photoshop_resources = resources
        picture.native_names.append("Photoshop resources")
        metadata.iptc = metadata.iptc or photoshop.iptc_in(resources.data)
    if entries.pop(Tag.PHOTOSHOP_LAYERS, None):
        picture.notes.append(
            "not carried over: its Photoshop layers; the flattened image is recolored"
        )
    if (gdal := entries.get(Tag.GDAL_METADATA)) and BAND_STATISTIC.search(gdal.data):
        entries[Tag.GDAL_METADATA] = gdal._replace(data=BAND_STATISTIC.sub(b"", gdal.data))
        picture.notes.append("not carried over: its band statistics, which the new colors outdate")
    metadata.dpi = dpi_in(directory)
    directory.entries = descriptive(entries)
    if directory.children or directory.entries:
        metadata.exif = directory.blob()


def descriptive(entries: dict[int, exif.Entry]) -> dict[int, exif.Entry]:
    return {tag: entry for tag, entry in entries.items() if tag not in STORAGE}


def dpi_in(directory: exif.Directory) -> tuple[float, float] | None:
    unit = next(iter(directory.numbers(Tag.RESOLUTION_UNIT)), INCH)
    densities = []
    for tag in (Tag.X_RESOLUTION, Tag.Y_RESOLUTION):
        entry = directory.entries.get(tag)
        if not entry or entry.type != exif.RATIONAL or len(entry.data) != 8:
            return None
        pixels, units = struct.unpack(exif.sign(directory.order) + "2I", entry.data)
        if not pixels or not units or unit not in UNITS_PER_INCH:
            return None
        densities.append(pixels / units * UNITS_PER_INCH[unit])
    return densities[0], densities[1]


def to_write(picture: Picture, native: Native) -> exif.Directory:
    """Every tag that tifffile isn't asked to write."""
    metadata = picture.metadata
    directory = exif.parse(metadata.exif) if metadata.exif else exif.Directory("little")
    entries = directory.entries = descriptive(directory.entries)
    is_reshaped = not picture.native or native.was_gray != picture.is_gray
    description = entries.get(Tag.DESCRIPTION)
    if is_reshaped and description and LAYOUT_DESCRIPTION.search(description.data):
        del entries[Tag.DESCRIPTION]
        picture.notes.append("not carried over: its description, which gave the old channel layout")
    for tag, kind, value in (
        (Tag.ICC_PROFILE, exif.UNDEFINED, metadata.icc),
        (Tag.XMP, exif.BYTE, metadata.xmp),
        (Tag.IPTC, exif.UNDEFINED, metadata.iptc),
    ):
        if value:
            entries[tag] = exif.Entry(kind, value)
    if (resources := native.photoshop_resources) and not picture.stripped:
        renewed = thumbnails.renewed(resources.data, picture)
        entries[Tag.PHOTOSHOP_RESOURCES] = resources._replace(data=renewed)
    if native.no_data is not None:
        entries[Tag.GDAL_NO_DATA] = exif.Entry(exif.ASCII, b"%d\0" % native.no_data)
    if (camera := directory.children.get(Tag.EXIF_IFD)) and Tag.MAKER_NOTE in camera.entries:
        picture.notes.append("its MakerNote had to move, so some programs may not read it")
    return directory


def added_to(data: bytes, directory: exif.Directory, has_dpi: bool) -> bytes:
    """tifffile won't write EXIF directories, so a fuller first directory is added at the end."""
    written = exif.parse(data)
    storage = {
        tag: entry for tag, entry in written.entries.items() if has_dpi or tag not in RESOLUTION
    }
    directory.entries = storage | directory.entries
    padding = bytes(len(data) % 2)
    offset = len(data) + len(padding)
    header = data[:4] + offset.to_bytes(4, directory.order)
    body = memoryview(data)[len(header) :]
    return b"".join([header, body, padding, directory.packed(offset, written.next_offset)])
