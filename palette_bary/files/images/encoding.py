"""Turns a picture into the bytes of a file, leaving only what the format can hold."""

import numpy as np

from palette_bary.color.arrays import at_depth
from palette_bary.color.baking import bake_conversion
from palette_bary.color.spaces import SRGB
from palette_bary.errors import FileError
from palette_bary.files.images import trailers
from palette_bary.files.images.formats import FORMATS, Format
from palette_bary.files.images.picture import GAIN_MAP, Metadata, Picture, on_white
from palette_bary.files.images.reading import as_file_error
from palette_bary.files.images.recoloring import Recoloring, recolor
from palette_bary.files.metadata import exif, thumbnails, xmp

METADATA_NAMES = {"exif": "EXIF", "xmp": "XMP", "iptc": "IPTC", "dpi": "DPI", "comment": "comment"}


def encode(
    picture: Picture, name: str | None = None, quality: int | None = None, strip: bool = False
) -> bytes:
    """The picture as a file, by default in its own format. What is lost goes into its notes."""
    kind = FORMATS[name or picture.format]
    metadata = picture.metadata
    with as_file_error(f"it can't be encoded as {kind.name.upper()}"):
        if strip:
            picture.stripped = True
            name_stripped_content(picture)
            icc = metadata.icc or (picture.space.icc if metadata.space() != SRGB else None)
            picture.metadata = Metadata(
                icc=icc, exif=exif.with_orientation(None, picture.orientation)
            )
        elif picture.changed:
            metadata.exif = metadata.exif and thumbnails.renewed(
                exif.without_raw_thumbnail(metadata.exif), picture
            )
            metadata.xmp = metadata.xmp and xmp.without_thumbnails(metadata.xmp)
        trailers.settle(picture, kind.name)
        keeps_indices = picture.native and picture.palette is not None
        if kind.name != picture.format or not (kind.can_hold("icc") or keeps_indices):
            convert(picture, kind)
        data = kind.codec.write(picture, quality)
        # These formats don't record their quality, but a smaller file means that it was higher.
        is_same_lossy = kind.name == picture.format and not picture.lossless
        is_guess = kind.name in ("webp", "avif") and quality is None
        if is_same_lossy and is_guess and len(data) < 0.8 * picture.file_size:
            data = kind.codec.write(picture, 100)
        return data + picture.trailer


def name_stripped_content(picture: Picture) -> None:
    """What goes with the metadata, though a user may think of it as part of the picture."""
    dropped = [f"its {GAIN_MAP}"] if GAIN_MAP in picture.native_names else []
    if not trailers.is_padding(picture.trailer):
        dropped.append(trailers.DESCRIPTION)
    if dropped:
        picture.notes.append(f"--strip-metadata dropped {' and '.join(dropped)}")


def convert(picture: Picture, kind: Format) -> None:
    """Leave only what the format can hold."""
    label, metadata, notes = kind.name.upper(), picture.metadata, picture.notes
    if len(picture.frames) > 1 and not kind.can_hold("animation"):
        raise FileError(f"{label} can't hold an animation; choose PNG, WebP, AVIF or GIF")
    if max(picture.frames[0].shape[:2]) > kind.longest_side:
        raise FileError(f"{label} can't hold more than {kind.longest_side} pixels a side")
    picture.native = picture.palette = None
    metadata.xmp = metadata.xmp and xmp.without_gain_map(metadata.xmp)
    if not kind.can_hold("icc") and picture.space != SRGB:
        recolor(picture, Recoloring(bake_conversion(picture.space)))
        notes.append(f"converted to sRGB, because {label} is written without a profile")
    elif (
        not metadata.icc
        or metadata.space() != picture.space
        or (metadata.icc[16:20] == b"GRAY" and kind.name == "webp")
    ):
        metadata.icc = picture.space.icc
        if metadata.icc and picture.is_gray:
            picture.widen_gray()
    if picture.valid is not None:
        convert_no_data(picture, kind)
    if not kind.can_hold("exif"):
        picture.frames = [np.ascontiguousarray(picture.upright(frame)) for frame in picture.frames]
    if picture.has_alpha and not kind.can_hold("alpha"):
        picture.frames, picture.has_alpha = [on_white(picture.frames[0])], False
        notes.append(f"flattened onto white, because {label} has no transparency")
    if picture.frames[0].dtype != np.uint8 and not kind.can_hold("depth"):
        picture.frames = [at_depth(frame, np.uint8) for frame in picture.frames]
        notes.append(f"reduced to 8 bits for {label}")
    lost = [
        name
        for key, name in METADATA_NAMES.items()
        if getattr(metadata, key) and not kind.can_hold(key)
    ]
    if lost := [*dict.fromkeys([*lost, *([] if picture.stripped else picture.native_names)])]:
        notes.append(f"not carried over to {label}: {', '.join(lost)}")


def convert_no_data(picture: Picture, kind: Format) -> None:
    """Only TIFF can mark pixels as having no data. Transparency is the nearest thing."""
    fate = "ordinary ones"
    if kind.can_hold("alpha"):
        picture.make_no_data_transparent()
        fate = "transparent"
    picture.valid = None
    picture.notes.append(
        f"its no-data pixels became {fate}, as {kind.name.upper()} can't mark them"
    )
