"""The color space and the metadata in a PNG's chunks."""

import struct
import zlib
from dataclasses import replace

import numpy as np

from palette_bary.color import spaces
from palette_bary.errors import FileError
from palette_bary.files.images.chunks import Chunk, Inflater
from palette_bary.files.images.picture import Metadata, Picture
from palette_bary.files.metadata import exif

XMP_KEY, COMMENT_KEY = b"XML:com.adobe.xmp", b"Comment"
# ImageMagick's and older ExifTool's place for EXIF: hex digits in a text chunk.
RAW_EXIF_KEYS = (b"Raw profile type exif", b"Raw profile type APP1")
TEXT = (b"tEXt", b"zTXt", b"iTXt")
COLOR = (b"cICP", b"iCCP", b"sRGB", b"gAMA", b"cHRM")
# By a chunk's kind, or a text chunk's key.
FIELDS = {
    b"iCCP": "icc",
    b"pHYs": "dpi",
    XMP_KEY: "xmp",
    COMMENT_KEY: "comment",
    **dict.fromkeys((b"eXIf", *RAW_EXIF_KEYS), "exif"),
}
PER_METER = 1 / 0.0254
VIDEO_GAMMA = 1.961  # How ffmpeg marks a frame that has the video curve, which is shown as sRGB's.


def key_of(chunk: Chunk) -> bytes | None:
    return chunk.data.partition(b"\0")[0] if chunk.kind in TEXT else None


def text_of(chunk: Chunk, inflated: Inflater) -> bytes:
    body = chunk.data.partition(b"\0")[2]
    if chunk.kind == b"iTXt":
        text = body[2:].split(b"\0", 2)[-1]
        return inflated(text) if body[:1] == b"\1" else text
    return inflated(body[1:]) if chunk.kind == b"zTXt" else body


def text_chunk(key: bytes, text: bytes) -> Chunk:
    return Chunk(b"iTXt", key + bytes(5) + text)


def read(chunks: list[Chunk]) -> tuple[Metadata, spaces.ColorSpace]:
    found, inflated = dict(chunks), Inflater()
    metadata = Metadata(exif=found.get(b"eXIf", b"").removeprefix(exif.PREFIX) or None)
    if b"iCCP" in found:
        metadata.icc = inflated(found[b"iCCP"].partition(b"\0")[2][1:])
    if found.get(b"pHYs", b"")[8:] == b"\1":
        across, down = struct.unpack(">2I", found[b"pHYs"][:8])
        metadata.dpi = round(across / PER_METER, 1), round(down / PER_METER, 1)
    texts = {key_of(chunk): chunk for chunk in chunks}
    if XMP_KEY in texts:
        metadata.xmp = text_of(texts[XMP_KEY], inflated)
    if COMMENT_KEY in texts:
        metadata.comment = text_of(texts[COMMENT_KEY], inflated)
    for key in RAW_EXIF_KEYS:
        if key in texts and not metadata.exif:
            digits = b"".join(text_of(texts[key], inflated).split(maxsplit=2)[2:])
            metadata.exif = bytes.fromhex(digits.decode()).removeprefix(exif.PREFIX)
    return metadata, space_in(found, metadata)


def space_in(found: dict[bytes, bytes], metadata: Metadata) -> spaces.ColorSpace:
    """The PNG standard's order: cICP, iCCP, sRGB, then gAMA with cHRM."""
    if b"cICP" in found:
        primaries_code, transfer, _, is_full_range = found[b"cICP"]
        space = spaces.from_cicp(primaries_code, transfer)
        if not is_full_range:
            raise FileError(
                "narrow-range (video levels) PNG is not supported; export it full-range"
            )
        return space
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
    return spaces.from_primaries(primaries, None if abs(gamma - VIDEO_GAMMA) < 0.001 else gamma)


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


def carried(chunks: list[Chunk], picture: Picture, original: Metadata) -> list[Chunk]:
    """The source's ancillary chunks, but with the picture's own profile, EXIF and XMP."""
    metadata = picture.metadata
    replacements = {
        name: new_chunks(replace(Metadata(), **{name: getattr(metadata, name)}))
        for name in ("icc", "exif", "xmp")
        if getattr(metadata, name) != getattr(original, name)
    }
    result = []
    for chunk in chunks:
        if picture.stripped and chunk.kind not in COLOR:
            continue
        if (name := field_of(chunk)) in replacements:
            result += replacements[name]
            replacements[name] = []  # Once, however often the source repeats the chunk.
        else:
            result.append(chunk)
    return result


def field_of(chunk: Chunk) -> str:
    """The field of Metadata that the chunk fills, if any."""
    return FIELDS.get(key_of(chunk) or chunk.kind, "")
