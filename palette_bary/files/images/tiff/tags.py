"""Moves a TIFF's descriptive tags to a picture's metadata, and back into a written file."""

import re
import struct

from palette_bary.files.images.picture import Picture
from palette_bary.files.images.tiff.native import TiffNative
from palette_bary.files.metadata import exif, gdal, photoshop, thumbnails
from palette_bary.files.metadata.tiff_tags import RESOLUTION, STORAGE, Tag

# Scientific programs describe the array there, and would misread one of another shape.
LAYOUT_DESCRIPTION = re.compile(rb'^{"shape":|^ImageJ=|<OME\b')
SHAPE_ALONE = re.compile(rb'{"shape": ?\[[\d, ]*\]}[\0 ]*')  # What tifffile writes by default.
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
    # The new colors outdate them, and GDAL works them out again when it needs them.
    if items := entries.get(Tag.GDAL_METADATA):
        entries[Tag.GDAL_METADATA] = items._replace(data=BAND_STATISTIC.sub(b"", items.data))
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


def to_write(picture: Picture, native: TiffNative) -> exif.Directory:
    """Every tag that tifffile isn't asked to write."""
    metadata = picture.metadata
    directory = exif.parse(metadata.exif) if metadata.exif else exif.Directory("little")
    entries = directory.entries = descriptive(directory.entries)
    is_reshaped = not picture.native or native.was_gray != picture.is_gray
    description = entries.get(Tag.DESCRIPTION)
    if is_reshaped and description and LAYOUT_DESCRIPTION.search(description.data):
        del entries[Tag.DESCRIPTION]
        if not SHAPE_ALONE.fullmatch(description.data):
            picture.notes.append("not carried over: its description of the old channel layout")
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
    entries |= meaning_of_values(picture, native, directory.order)
    if (camera := directory.children.get(Tag.EXIF_IFD)) and Tag.MAKER_NOTE in camera.entries:
        picture.notes.append("its MakerNote had to move, so some programs may not read it")
    return directory


def meaning_of_values(
    picture: Picture, native: TiffNative, order: exif.ByteOrder
) -> dict[int, exif.Entry]:
    """The tags without which the pixels would be misread. They outlast --strip-metadata."""
    entries: dict[int, exif.Entry] = {}
    if native.no_data is not None:
        entries[Tag.GDAL_NO_DATA] = exif.Entry(exif.ASCII, b"%d\0" % native.no_data)
    if native.declared_bits:
        band_count = len(native.band_order) or (1 if picture.is_gray else 3) + picture.has_alpha
        largest = (2**native.declared_bits - 1).to_bytes(2, order)
        entries[Tag.MAX_SAMPLE_VALUE] = exif.Entry(exif.SHORT, largest * band_count)
    # Unless they are stripped, the source's own tag or `.aux.xml` still says these.
    is_plain_rgb = native.band_order[:3] == [0, 1, 2] and not native.gray_tagged_rgb
    color_bands = None if is_plain_rgb else native.band_order[:3]
    if picture.stripped and (items := gdal.tag_for(color_bands, native.no_data_color)):
        entries[Tag.GDAL_METADATA] = exif.Entry(exif.ASCII, items + b"\0")
    return entries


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
