"""PNG at every depth, indexed and animated too. Ancillary chunks are carried over as bytes."""

import io
import itertools
import struct
from dataclasses import replace
from fractions import Fraction
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import PngImageFile

from palette_bary.color.arrays import Pixels
from palette_bary.errors import FileError
from palette_bary.files.images import chunks, pillow_frames
from palette_bary.files.images.chunks import Chunk
from palette_bary.files.images.picture import Metadata, Picture, check_frame_count, with_channels
from palette_bary.files.metadata import png_metadata

PIXELS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT"}
# These describe the old colors, and their loss is named.
STALE = {b"caBX": "content credentials", b"cLLI": "light levels", b"dSIG": "signature"}
# Hints about the old pixel data, which programs add unasked and readers do without.
HINTS = {b"sBIT", b"hIST", b"sPLT", b"iDOT"}
BACKGROUND = b"bKGD"  # A hint too, but it holds as long as the depth and the channels do.
# Marked as unsafe to copy, but known to hold whatever the colors are. orNT is ImageMagick's.
STILL_TRUE = {*png_metadata.COLOR, b"mDCV", b"orNT", b"sCAL", b"sTER", b"tIME"}
# Notes on the file rather than on the picture, which no other format would miss.
BOOKKEEPING = {b"tIME", b"orNT", b"caNv", b"vpAg"}
BOOKKEEPING_KEYS = (b"date:", b"Software")
INDEXED = 3
HEADER_END = 33


class PngNative(NamedTuple):
    chunks: list[Chunk]
    metadata: Metadata


def pixel_count(file: BinaryIO) -> int:
    kind, width, height = struct.unpack(">12x4s2I9x", file.read(HEADER_END))
    if kind == b"CgBI":
        raise FileError("a PNG optimized for iOS (CgBI) is not supported; export a standard PNG")
    frames = max(1, int.from_bytes(leading_chunks(file).get(b"acTL", b"")))
    check_frame_count(frames)
    return int(width * height * frames)


def is_deep_without_profile(file: BinaryIO) -> bool:
    (depth,) = struct.unpack(">24xB8x", file.read(HEADER_END))
    return depth == 16 and not leading_chunks(file).keys() & {b"iCCP", b"cICP"}


def leading_chunks(file: BinaryIO) -> dict[bytes, bytes]:
    """The first four bytes of each chunk from here to the pixels."""
    starts = {}
    for number in itertools.count():
        chunks.check_count(number)
        head = file.read(12)
        if len(head) < 12 or head[4:8] == b"IDAT":
            break
        starts[head[4:8]] = head[8:]
        file.seek(int.from_bytes(head[:4]), io.SEEK_CUR)
    return starts


def read(data: bytes) -> Picture:
    parts, trailer = chunks.split(data)
    for part in parts:
        if part.is_critical and part.kind not in PIXELS:
            raise FileError(f"the PNG has an unknown critical chunk, {part.kind.decode()}")
    found = dict(parts)
    metadata, space = png_metadata.read(parts)
    depth, color_type = found[b"IHDR"][8:10]
    # The decoders see the pixel chunks alone, so no metadata can upset them or be applied.
    bare = chunks.packed(part for part in parts if part.kind in PIXELS)
    picture = Picture("png", [], space, metadata, native=PngNative(parts, replace(metadata)))
    picture.trailer = trailer
    if b"acTL" in found:
        if depth == 16:
            raise FileError("16-bit animated PNG is not supported; export the frames as files")
        pillow_frames.load(PngImageFile(io.BytesIO(bare)), picture)
    else:
        picture.frames = [with_channels(imagecodecs.png_decode(bare))]
        picture.has_alpha = picture.frames[0].shape[2] in (2, 4)
    if color_type == INDEXED:
        picture.palette = np.frombuffer(found[b"PLTE"], np.uint8).reshape(1, -1, 3).copy()
    portable = {*PIXELS, *STALE, *HINTS, BACKGROUND, *BOOKKEEPING, *png_metadata.COLOR}
    for part in parts:
        if part.kind in portable or png_metadata.field_of(part):
            continue
        if part.kind not in png_metadata.TEXT:
            picture.native_names.append(f"{part.kind.decode()} chunk")
        elif not part.data.startswith(BOOKKEEPING_KEYS):
            picture.native_names.append("text")
    return picture


def encode(pixels: Pixels) -> bytes:
    """Run-length matching is many times faster on photos, but poor on graphics."""
    rows = pixels[:: max(1, len(pixels) // 16)]
    if (rows == np.roll(rows, 1, 1)).all(2).mean() > 0.6:
        return bytes(imagecodecs.png_encode(pixels, 4))
    png = imagecodecs.PNG
    return bytes(
        imagecodecs.png_encode(pixels, 1, strategy=png.STRATEGY.RLE, filter=png.FILTER.PAETH)
    )


def pixel_chunks(picture: Picture) -> list[Chunk]:
    if picture.native and picture.palette is not None:
        return [
            Chunk(b"PLTE", picture.palette.tobytes()) if part.kind == b"PLTE" else part
            for part in picture.native.chunks
            if part.kind in PIXELS
        ]
    frames = [chunks.parse(encode(frame)) for frame in picture.unpadded()]
    header = frames[0][0]
    streams = [b"".join(part.data for part in frame if part.kind == b"IDAT") for frame in frames]
    if not picture.durations:
        return [header, Chunk(b"IDAT", streams[0])]
    parts = [header, Chunk(b"acTL", struct.pack(">2I", len(frames), picture.plays))]
    for number, (stream, duration) in enumerate(zip(streams, picture.durations, strict=True)):
        delay = Fraction(duration / 1000).limit_denominator(
            max(1, min(65535, int(65535e3 / max(duration, 1))))
        )
        timing = struct.pack(">8x2H2x", delay.numerator, delay.denominator)
        parts.append(Chunk(b"fcTL", max(0, 2 * number - 1).to_bytes(4) + header.data[:8] + timing))
        parts.append(
            Chunk(b"fdAT", (2 * number).to_bytes(4) + stream) if number else Chunk(b"IDAT", stream)
        )
    return parts


def write(picture: Picture, quality: int | None) -> bytes:
    header, *body = pixel_chunks(picture)
    native: PngNative | None = picture.native
    if not native:
        return chunks.packed([header, *png_metadata.new_chunks(picture.metadata), *body])
    leading, trailing = still_true(native.chunks, picture)
    leading = png_metadata.carried(leading, picture, native.metadata)
    if not picture.stripped:
        body = with_background(header, body, native.chunks)
        return chunks.packed([header, *leading, *body, *trailing])
    # The profile is new where the EXIF, which is going, was what named the space.
    icc = None if native.metadata.icc else picture.metadata.icc
    essentials = png_metadata.new_chunks(Metadata(icc=icc, exif=picture.metadata.exif))
    return chunks.packed([header, *essentials, *leading, *body])


def with_background(header: Chunk, body: list[Chunk], source: list[Chunk]) -> list[Chunk]:
    """Its place is after any palette, and before the pixels."""
    depth_and_type = slice(8, 10)
    if header.data[depth_and_type] != source[0].data[depth_and_type]:
        return body
    background = [part for part in source if part.kind == BACKGROUND]
    place = [part.kind for part in body].index(b"IDAT")
    return [*body[:place], *background[:1], *body[place:]]


def still_true(parts: list[Chunk], picture: Picture) -> tuple[list[Chunk], list[Chunk]]:
    """The ancillary chunks to write before the pixels and after them. The rest are named."""
    leading, trailing, outdated = [], [], []
    is_past_pixels = False
    for part in parts:
        is_known = part.kind in (*STILL_TRUE, *png_metadata.TEXT) or png_metadata.field_of(part)
        if part.kind in (*PIXELS, *HINTS, BACKGROUND):
            is_past_pixels |= part.kind == b"IDAT"
        elif not part.is_safe_to_copy and part.kind not in STILL_TRUE:
            outdated.append(STALE.get(part.kind, f"{part.kind.decode()} chunk"))
        elif is_past_pixels and not is_known:  # An unknown chunk must stay on its side.
            trailing.append(part)
        else:
            leading.append(part)
    for name in dict.fromkeys(outdated):
        if not picture.stripped:
            picture.notes.append(f"not carried over: its {name}, which the new colors outdate")
    return leading, trailing
