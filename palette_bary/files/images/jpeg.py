"""JPEG, with phone and drone MPO files. Metadata segments are carried over as bytes."""

import io
import re
import struct
import tempfile
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from palette_bary.errors import FileError
from palette_bary.files.images import jpeg_decoding, segments, trailers
from palette_bary.files.images.formats import refusal
from palette_bary.files.images.jpeg_decoding import JFIF
from palette_bary.files.images.picture import GAIN_MAP, Metadata, Picture
from palette_bary.files.images.segments import (
    APP0,
    APP1,
    APP2,
    APP13,
    APP14,
    COMMENT,
    Segment,
    assembled,
)
from palette_bary.files.metadata import exif, mpf, photoshop, thumbnails

ICC, XMP = b"ICC_PROFILE\0", b"http://ns.adobe.com/xap/1.0/\0"
EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
CONTENT_CREDENTIALS = 0xEB
PADDED_START = re.compile(rb"\0*" + segments.START)
NEW_FILE_QUALITY = 95
LOWEST_QUALITY = 90  # Coarser tables than these would add their blocks to the source's own.
SUBSAMPLING = {0x21: "4:2:2", 0x22: "4:2:0"}


@dataclass
class JpegNative:
    stream: segments.Stream
    companions: mpf.Companions | None


def pixel_count(file: BinaryIO) -> int:
    frame = segments.read_frame(file)
    return frame.width * frame.height


def read(data: bytes) -> Picture:
    stream = segments.parse(data)
    if stream.frame.bits != 8:
        raise refusal(f"{stream.frame.bits}-bit JPEG")
    if len(stream.frame.components) not in (1, 3):
        raise FileError("CMYK is not supported; convert the image to RGB")
    pixels = jpeg_decoding.decode(stream)
    metadata = metadata_in(stream.metadata)
    picture = Picture("jpeg", [pixels], metadata.space(), metadata, lossless=False)
    companions = companions_in(stream, data, picture.notes)
    picture.native = JpegNative(stream, companions)
    picture.trailer = trailer_in(stream, companions, data)
    if companions and not all(is_preview for _, is_preview in companions.images):
        picture.native_names.append(GAIN_MAP)
    if companions and not trailers.is_padding(data[stream.end : companions.start]):
        picture.notes.append("not carried over: the data between its images")
    known = {
        APP0: (b"JF",),
        APP1: (exif.PREFIX, XMP),
        APP2: (ICC, mpf.PREFIX),
        APP13: (b"",),
        APP14: (b"",),
        COMMENT: (b"",),
    }
    for part in stream.metadata:
        if part.starts(APP1, EXTENDED_XMP):
            picture.native_names.append("extended XMP")
        elif not part.payload.startswith(known.get(part.marker, ())):
            picture.native_names.append(f"APP{part.marker - APP0} segment")
    return picture


def trailer_in(stream: segments.Stream, companions: mpf.Companions | None, data: bytes) -> bytes:
    end = max(stream.end, companions.end) if companions else stream.end
    has_index = any(part.starts(APP2, mpf.PREFIX) for part in stream.metadata)
    if not has_index or (companions and all(image for image, _ in companions.images)):
        return data[end:]
    # Other views, and images that the index lost track of, would show the old colors.
    for _ in range(mpf.MOST_IMAGES):
        if not (image := PADDED_START.match(data, end)):
            break
        try:
            end = segments.parse(data, image.end() - len(segments.START)).end
        except FileError:
            return b""  # The file ends within that image.
    return data[end:]


def metadata_in(parts: list[Segment]) -> Metadata:
    def after(marker: int, prefix: bytes) -> list[bytes]:
        return [part.payload[len(prefix) :] for part in parts if part.starts(marker, prefix)]

    metadata = Metadata(
        icc=b"".join(chunk[2:] for chunk in sorted(after(APP2, ICC))) or None,
        exif=next(iter(after(APP1, exif.PREFIX)), None),
        xmp=next(iter(after(APP1, XMP)), None),
        iptc=photoshop.iptc_in(b"".join(after(APP13, photoshop.PREFIX))),
        comment=b"\n".join(after(COMMENT, b"")) or None,
    )
    for header in after(APP0, JFIF):
        if len(header) >= 7 and header[2] in (1, 2):
            scale = 2.54 if header[2] == 2 else 1
            metadata.dpi = int.from_bytes(header[3:5]) * scale, int.from_bytes(header[5:7]) * scale
    return metadata


def companions_in(stream: segments.Stream, data: bytes, notes: list[str]) -> mpf.Companions | None:
    if index := next((part for part in stream.metadata if part.starts(APP2, mpf.PREFIX)), None):
        try:
            companions = mpf.read(index, data)
            if not any(mpf.is_another_view(*image) for image in companions.images):
                return companions
            notes.append("only the first of its views is recolored and written")
        except FileError:
            notes.append("not carried over: its extra images, which are damaged or missing")
    return None


def write(picture: Picture, quality: int | None) -> bytes:
    native: JpegNative | None = picture.native
    if native and not picture.changed and quality is None:
        coding = native.stream.coding
        adobe = jpeg_decoding.adobe_segments(native.stream)
    else:
        coding, adobe = encoded(picture, quality), []
    if not native or picture.stripped:
        return assembled([*new_segments(picture), *adobe], coding)
    parts = [*carried_segments(picture, native), *adobe]
    if not native.companions:
        return assembled(parts, coding)
    images = mpf.renewed(native.companions, picture)
    number = next(number for number, part in enumerate(parts) if part.starts(APP2, mpf.PREFIX))
    offset = len(assembled(parts[:number], b"")) + 4
    parts[number] = mpf.reindexed(parts[number], offset, len(assembled(parts, coding)), images)
    return b"".join([assembled(parts, coding), *images])


def tables_in(jpeg: bytes) -> list[list[int]]:
    """The quantization table of each component."""
    image = JpegImageFile(io.BytesIO(jpeg))
    return [list(image.quantization[layer[3]]) for layer in image.layer]


def encoded(picture: Picture, quality: int | None) -> bytes:
    options: dict[str, Any] = {"quality": quality or NEW_FILE_QUALITY, "subsampling": "4:4:4"}
    if picture.native:
        source: segments.Stream = picture.native.stream
        options["progressive"] = source.frame.progressive
        if source.frame.sampling[1:] == [0x11, 0x11]:
            options["subsampling"] = SUBSAMPLING.get(source.frame.sampling[0], "4:4:4")
        if quality is None:
            # The source's own tables requantize it with far less loss than any others would.
            sample = io.BytesIO()
            Image.new("RGB", (8, 8)).save(sample, "JPEG", quality=LOWEST_QUALITY)
            source_tables = tables_in(segments.START + source.coding)
            chroma_table = np.min(source_tables[1:] or source_tables, axis=0)
            tables = np.minimum([source_tables[0], chroma_table], tables_in(sample.getvalue())[:2])
            options |= {"quality": -1, "qtables": tables.clip(1).tolist()}
    pixels = np.ascontiguousarray(picture.frames[0])
    mode = {1: "L", 3: "RGB", 4: "RGBX"}[pixels.shape[2]]
    image = Image.frombuffer(mode, pixels.shape[1::-1], pixels.data, "raw", mode, 0, 1)  # type: ignore[arg-type]
    # Pillow lets other threads run only while it encodes to a real file.
    try:
        with tempfile.TemporaryFile() as scratch:
            image.save(scratch, "JPEG", **options)
            scratch.seek(0)
            data = scratch.read()
        return segments.parse(data).coding
    except (OSError, FileError) as error:  # On a full disk, Pillow may just stop writing.
        cause = getattr(error, "strerror", None) or "the disk may be full"
        raise FileError(f"can't write a JPEG in {tempfile.gettempdir()}: {cause}") from error


def icc_segments(icc: bytes | None) -> list[Segment]:
    size = segments.LARGEST_PAYLOAD - len(ICC) - 2
    chunks = [icc[at : at + size] for at in range(0, len(icc), size)] if icc else []
    return [
        Segment(APP2, ICC + bytes([number, len(chunks)]) + chunk)
        for number, chunk in enumerate(chunks, 1)
    ]


def carried_segments(picture: Picture, native: JpegNative) -> list[Segment]:
    """The source's segments, but with the picture's own EXIF, XMP and profile in their places."""
    metadata = picture.metadata
    replacements = {
        (APP1, exif.PREFIX): [Segment(APP1, exif.PREFIX + (metadata.exif or b""))],
        (APP1, XMP): [Segment(APP1, XMP + (metadata.xmp or b""))],
        (APP2, ICC): icc_segments(metadata.icc),
    }
    parts = []
    for part in native.stream.metadata:
        if key := next((key for key in replacements if part.starts(*key)), None):
            parts += replacements.pop(key)
        elif part.starts(APP0, JFIF):
            parts.append(Segment(APP0, part.payload[:12] + b"\0\0"))  # Without a thumbnail.
        elif part.starts(CONTENT_CREDENTIALS, b"JP"):
            picture.notes.append("not carried over: content credentials, which sign the old pixels")
        elif part.starts(APP2, mpf.PREFIX):
            parts += [part] if native.companions else []
        elif part.marker != APP14 and not part.starts(APP0, b"JFXX") and not part.starts(APP2, ICC):
            parts.append(part._replace(payload=thumbnails.renewed(part.payload, picture)))
    return parts


def new_segments(picture: Picture) -> list[Segment]:
    metadata = picture.metadata
    density = [min(65535, max(1, round(value))) for value in metadata.dpi or (1, 1)]
    parts = [Segment(APP0, JFIF + struct.pack(">3B2H2B", 1, 1, bool(metadata.dpi), *density, 0, 0))]
    for name, marker, prefix, data in (
        ("EXIF", APP1, exif.PREFIX, metadata.exif),
        ("XMP", APP1, XMP, metadata.xmp),
        ("IPTC", APP13, photoshop.PREFIX, metadata.iptc and photoshop.holding(metadata.iptc)),
        ("comment", COMMENT, b"", metadata.comment),
    ):
        if data and len(prefix + data) > segments.LARGEST_PAYLOAD:
            picture.notes.append(f"not carried over: {name}, which is too large for a JPEG")
            data = exif.with_orientation(None, picture.orientation) if name == "EXIF" else None
        if data:
            parts.append(Segment(marker, prefix + data))
    return parts + icc_segments(metadata.icc)
