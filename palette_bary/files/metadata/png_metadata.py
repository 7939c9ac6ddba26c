"""The color space and the metadata in a PNG's chunks."""

import struct
import zlib

import numpy as np

from palette_bary.color import spaces
from palette_bary.files.images.chunks import Chunk, inflated
from palette_bary.files.images.picture import Metadata, Picture
from palette_bary.files.metadata import exif

XMP_KEY, COMMENT_KEY = b"XML:com.adobe.xmp", b"Comment"
# ImageMagick's and older ExifTool's place for EXIF: hex digits in a text chunk.
RAW_EXIF_KEYS = (b"Raw profile type exif", b"Raw profile type APP1")
TEXT = (b"tEXt", b"zTXt", b"iTXt")
COLOR = (b"cICP", b"iCCP", b"sRGB", b"gAMA", b"cHRM")
PER_METER = 1 / 0.0254


def key_of(chunk: Chunk) -> bytes | None:
    return chunk.data.partition(b"\0")[0] if chunk.kind in TEXT else None


def text_of(chunk: Chunk) -> bytes:
    body = chunk.data.partition(b"\0")[2]
    if chunk.kind == b"iTXt":
        text = body[2:].split(b"\0", 2)[-1]
        return inflated(text) if body[:1] == b"\1" else text
    return inflated(body[1:]) if chunk.kind == b"zTXt" else body


def text_chunk(key: bytes, text: bytes) -> Chunk:
    return Chunk(b"iTXt", key + bytes(5) + text)


def read(chunks: list[Chunk]) -> tuple[Metadata, spaces.ColorSpace]:
    found = dict(chunks)
    metadata = Metadata(exif=found.get(b"eXIf", b"").removeprefix(exif.PREFIX) or None)
    if b"iCCP" in found:
        metadata.icc = inflated(found[b"iCCP"].partition(b"\0")[2][1:])
    if found.get(b"pHYs", b"")[8:] == b"\1":
        across, down = struct.unpack(">2I", found[b"pHYs"][:8])
        metadata.dpi = round(across / PER_METER, 1), round(down / PER_METER, 1)
    for chunk in chunks:
        if key_of(chunk) == XMP_KEY:
            metadata.xmp = text_of(chunk)
        elif key_of(chunk) == COMMENT_KEY:
            metadata.comment = text_of(chunk)
        elif key_of(chunk) in RAW_EXIF_KEYS and not metadata.exif:
            digits = b"".join(text_of(chunk).split()[2:]).decode()
            metadata.exif = bytes.fromhex(digits).removeprefix(exif.PREFIX)
    return metadata, space_in(found, metadata)


def space_in(found: dict[bytes, bytes], metadata: Metadata) -> spaces.ColorSpace:
    """The PNG standard's order: cICP, iCCP, sRGB, then gAMA with cHRM."""
    if b"cICP" in found:
        return spaces.from_cicp(*found[b"cICP"][:2])
    if metadata.icc or not found.keys() & {b"sRGB", b"gAMA", b"cHRM"}:
        return metadata.space()
    if b"sRGB" in found:
        return spaces.SRGB
    primaries: spaces.Primaries = spaces.BT709
    if b"cHRM" in found:
        primaries = tuple(value / 1e5 for value in struct.unpack(">8I", found[b"cHRM"]))
    gamma = 1e5 / (int.from_bytes(found.get(b"gAMA", b"")) or 45455)
    # Programs write a gamma of 2.2 with these primaries when they mean sRGB.
    if abs(gamma - 2.2) < 0.03 and np.allclose(primaries, spaces.BT709, atol=0.002):
        return spaces.SRGB
    return spaces.from_primaries(primaries, gamma)


def new_chunks(metadata: Metadata) -> list[Chunk]:
    chunks = []
    if metadata.icc:
        chunks.append(Chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)))
    if metadata.dpi:
        density = (round(value * PER_METER) for value in metadata.dpi)
        chunks.append(Chunk(b"pHYs", struct.pack(">2IB", *density, 1)))
    if metadata.exif:
        chunks.append(Chunk(b"eXIf", metadata.exif))
    for key, text in ((XMP_KEY, metadata.xmp), (COMMENT_KEY, metadata.comment)):
        if text:
            chunks.append(text_chunk(key, text.decode(errors="replace").encode()))
    return chunks


def carried(chunk: Chunk, picture: Picture, original: Metadata) -> list[Chunk]:
    """What takes the place of one of the source's ancillary chunks."""
    metadata = picture.metadata
    if chunk.kind == b"iCCP" and metadata.icc != original.icc:
        return new_chunks(Metadata(icc=metadata.icc))
    if picture.stripped:
        return [chunk] if chunk.kind in COLOR else []
    if chunk.kind == b"eXIf" or key_of(chunk) in RAW_EXIF_KEYS:
        return (
            [chunk] if metadata.exif == original.exif else new_chunks(Metadata(exif=metadata.exif))
        )
    if key_of(chunk) == XMP_KEY and metadata.xmp != original.xmp:
        return new_chunks(Metadata(xmp=metadata.xmp))
    return [chunk]
