"""TIFF. tifffile does the pixels; descriptive tags and EXIF directories are carried as they are."""

import io
import re
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from palette_bary.color.arrays import Pixels, at_depth, from_unit, strips, to_unit, white_of
from palette_bary.errors import FileError
from palette_bary.files.images.formats import refusal
from palette_bary.files.images.picture import Metadata, Picture, with_channels
from palette_bary.files.metadata import exif, photoshop, thumbnails

XMP, IPTC, RESOURCES, ICC, LAYERS = 700, 33723, 34377, 34675, 37724
DESCRIPTION = 270
# Scientific programs describe the array there, and would misread one of another shape.
LAYOUT_NOTES = re.compile(rb'^{"shape":|^ImageJ=|<OME\b')
RESOLUTION = (282, 283, 296)
# Tags that describe how the old pixels were stored, or what values they had.
STORAGE = {
    *(
        254,
        255,
        256,
        257,
        258,
        259,
        262,
        266,
        273,
        277,
        278,
        279,
        280,
        281,
        284,
        288,
        289,
        292,
        293,
    ),
    *(
        317,
        320,
        322,
        323,
        324,
        325,
        330,
        338,
        339,
        340,
        341,
        347,
        *range(512, 522),
        *range(529, 533),
    ),
}
KEPT_COMPRESSIONS = {
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.NONE,
    COMPRESSION.LZW,
    COMPRESSION.PACKBITS,
    COMPRESSION.ZSTD,
}
COLOR_CHANNELS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
}


@dataclass
class Native:
    compression: int = COMPRESSION.ADOBE_DEFLATE
    predictor: bool = True
    planar: bool = False
    was_gray: bool = False
    premultiplied: bool = False
    extra_channels: Pixels | None = None
    indices: Pixels | None = None
    tags: dict[int, exif.Entry] = field(default_factory=dict)


def main_page(file: tifffile.TiffFile) -> Any:
    pages: list[Any] = list(file.pages[:64])
    layouts = [page.photometric for page in (*pages, *(pages[0].pages or []))]
    if pages[0].is_dng or {PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW} & {*layouts}:
        raise refusal("camera RAW")
    full = [page for page in pages if not page.is_reduced] or pages
    if len(full) > 1 or full[0].imagedepth > 1:
        raise FileError("a TIFF with several pages is not supported; save each page as a file")
    return full[0]


def pixel_count(file: BinaryIO) -> int:
    with tifffile.TiffFile(file) as tiff:
        page = main_page(tiff)
        return int(page.imagewidth * page.imagelength * -(-page.samplesperpixel // 4))


def read(data: bytes) -> Picture:
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page = main_page(tiff)
        is_jpeg = page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
        channels = 3 if is_jpeg else COLOR_CHANNELS.get(page.photometric)
        if not channels:
            name = getattr(page.photometric, "name", "such a").replace("SEPARATED", "CMYK")
            raise FileError(f"{name} TIFF is not supported; convert the image to RGB")
        if page.dtype is None or page.dtype.kind not in "ub" or page.dtype.itemsize > 2:
            raise FileError(
                "floating-point, signed and 32-bit TIFF are not supported; export a 16-bit TIFF"
            )
        if page.samplesperpixel < channels + len(page.extrasamples):
            raise FileError("the TIFF is damaged: its tags disagree about its channels")
        places = list(zip(page.dataoffsets, page.databytecounts, strict=True))
        if not places or any(not size or start + size > len(data) for start, size in places):
            raise FileError("the TIFF is truncated")
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        has_previews = len(tiff.pages) > 1 or bool(page.subifds)
        picture = Picture("tiff", [], native=Native())
        read_pixels(
            picture,
            page,
            planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2),
            channels,
        )
        read_tags(picture, exif.parse(data, page.offset))
        picture.native.planar, picture.native.was_gray = len(planes) > 1, picture.is_gray
        if has_previews:
            picture.notes.append("not carried over: its reduced copies")
        if page.compression in KEPT_COMPRESSIONS:
            picture.native.compression = page.compression
            picture.native.predictor = page.predictor != 1
        return picture


def read_pixels(picture: Picture, page: Any, samples: Pixels, channels: int) -> None:
    native: Native = picture.native
    samples = samples.astype(np.uint16 if samples.itemsize == 2 else np.uint8, copy=False)
    if page.photometric == PHOTOMETRIC.PALETTE:
        if samples.shape[2] > 1:
            raise FileError("an indexed TIFF with alpha is not supported; convert it to RGB")
        colors = np.zeros((1, white_of(samples.dtype) + 1, 3), np.uint16)
        colors[0, : page.colormap.shape[1]] = page.colormap.T * (
            257 if page.colormap.max() < 256 else 1
        )
        native.indices, picture.palette = samples[..., 0], colors
        picture.frames = [at_depth(colors, samples.dtype)[0][native.indices]]
        return
    samples = at_depth(samples, samples.dtype, white=(1 << page.bitspersample) - 1)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        samples[..., 0] = ~samples[..., 0]
    kinds = list(page.extrasamples)
    alpha = [
        channels + number for number, kind in enumerate(kinds) if kind != EXTRASAMPLE.UNSPECIFIED
    ][:1]
    used = [*range(channels), *alpha]
    if len(used) < samples.shape[2]:
        native.extra_channels = np.delete(samples, used, 2)
        picture.native_names.append("extra channels")
        samples = samples[..., used]
    picture.frames, picture.has_alpha = [with_channels(samples)], bool(alpha)
    native.premultiplied = bool(alpha) and kinds[alpha[0] - channels] == EXTRASAMPLE.ASSOCALPHA
    if native.premultiplied:
        scale_by_alpha(picture.frames[0], -1)


def scale_by_alpha(pixels: Pixels, exponent: int) -> None:
    for rows in strips(pixels):
        values = to_unit(pixels[rows])
        pixels[rows, :, :-1] = from_unit(
            values[..., :-1] * values[..., -1:].clip(1e-9) ** exponent, pixels.dtype
        )


def read_tags(picture: Picture, directory: exif.Directory) -> None:
    """Whatever doesn't describe the storage or have a place of its own becomes the EXIF block."""
    entries, metadata = directory.entries, picture.metadata
    metadata.icc, metadata.xmp, metadata.iptc = (
        entries.pop(tag).data if tag in entries else None for tag in (ICC, XMP, IPTC)
    )
    if RESOURCES in entries:
        picture.native.tags[RESOURCES] = entries.pop(RESOURCES)
        picture.native_names.append("Photoshop resources")
        metadata.iptc = metadata.iptc or photoshop.iptc_in(picture.native.tags[RESOURCES].data)
    if entries.pop(LAYERS, None):
        picture.notes.append(
            "not carried over: its Photoshop layers; the flattened image is recolored"
        )
    if (unit := (directory.numbers(RESOLUTION[2]) or [2])[0]) in (2, 3):
        ratios = [
            np.frombuffer(entries[tag].data, exif.sign(directory.order) + "u4")
            for tag in RESOLUTION[:2]
            if tag in entries and entries[tag].type == 5
        ]
        if len(ratios) == 2 and all(len(ratio) == 2 and ratio.all() for ratio in ratios):
            across, down = (
                float(top / bottom * (2.54 if unit == 3 else 1)) for top, bottom in ratios
            )
            metadata.dpi = across, down
    directory.entries = {tag: entry for tag, entry in entries.items() if tag not in STORAGE}
    if directory.children or directory.entries:
        metadata.exif = directory.blob()
    picture.space = metadata.space()


def write(picture: Picture, quality: int | None) -> bytes:
    native: Native = picture.native or Native()
    metadata, pixels = picture.metadata, picture.unpadded()[0]
    tags = exif.parse(metadata.exif) if metadata.exif else exif.Directory("little")
    options: dict[str, Any] = {"photometric": "minisblack" if picture.is_gray else "rgb"}
    if native.indices is not None and picture.palette is not None:
        pixels, options = (
            native.indices,
            {"photometric": "palette", "colormap": picture.palette[0].T},
        )
    else:
        kinds = [
            EXTRASAMPLE.ASSOCALPHA if native.premultiplied else EXTRASAMPLE.UNASSALPHA
        ] * picture.has_alpha
        if native.premultiplied:
            scale_by_alpha(pixels := pixels.copy(), 1)
        if native.extra_channels is not None:
            pixels = np.dstack([pixels, native.extra_channels])
            kinds += [EXTRASAMPLE.UNSPECIFIED] * native.extra_channels.shape[2]
        if pixels.shape[2] == 1:
            pixels = pixels[..., 0]
        else:
            pixels = np.moveaxis(pixels, 2, 0) if native.planar else pixels
            options |= {
                "extrasamples": kinds,
                "planarconfig": "separate" if native.planar else "contig",
            }
    if native.compression == COMPRESSION.ADOBE_DEFLATE:
        options["compressionargs"] = {"level": 1}
    file = io.BytesIO()
    tifffile.imwrite(
        file,
        pixels,
        byteorder="<" if tags.order == "little" else ">",
        bigtiff=False,
        compression=native.compression,
        predictor=native.predictor and native.compression != COMPRESSION.NONE,
        resolution=metadata.dpi,
        metadata=None,
        software=False,
        maxworkers=1,
        **options,
    )
    return with_tags(file.getvalue(), tags, picture, native)


def with_tags(data: bytes, tags: exif.Directory, picture: Picture, native: Native) -> bytes:
    """tifffile won't write EXIF directories, so a fuller first directory is added at the end."""
    metadata: Metadata = picture.metadata
    carried = {tag: entry for tag, entry in tags.entries.items() if tag not in STORAGE}
    is_reshaped = not picture.native or native.was_gray != picture.is_gray
    if is_reshaped and DESCRIPTION in carried and LAYOUT_NOTES.search(carried[DESCRIPTION].data):
        del carried[DESCRIPTION]
        picture.notes.append("not carried over: its description, which gave the old channel layout")
    written = exif.parse(data).entries
    tags.entries = {
        tag: entry for tag, entry in written.items() if metadata.dpi or tag not in RESOLUTION
    } | carried
    for tag, kind, value in (
        (ICC, exif.UNDEFINED, metadata.icc),
        (XMP, exif.BYTE, metadata.xmp),
        (IPTC, exif.UNDEFINED, metadata.iptc),
    ):
        if value:
            tags.entries[tag] = exif.Entry(kind, value)
    for tag, entry in ({} if picture.stripped else native.tags).items():
        tags.entries[tag] = entry._replace(data=thumbnails.renewed(entry.data, picture))
    if exif.EXIF_IFD in tags.children and exif.MAKER_NOTE in tags.children[exif.EXIF_IFD].entries:
        picture.notes.append("its MakerNote had to move, so some programs may not read it")
    end = len(data) + len(data) % 2
    return b"".join(
        [
            data[:4],
            end.to_bytes(4, tags.order),
            memoryview(data)[8:],
            bytes(len(data) % 2),
            tags.packed(end),
        ]
    )
