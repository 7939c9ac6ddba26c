"""Which formats there are, how each is recognized, and what each can hold."""

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, Protocol, cast

from palette_bary.errors import FileError
from palette_bary.files.images.picture import Picture


class Codec(Protocol):
    """What each format's module provides."""

    def pixel_count(self, file: BinaryIO) -> int: ...
    def read(self, data: bytes) -> Picture: ...
    def write(self, picture: Picture, quality: int | None) -> bytes: ...


@dataclass(frozen=True)
class Format:
    """`holds` names Metadata fields, and "alpha", "depth" (over 8 bits) and "animation"."""

    name: str
    suffixes: str
    signature: bytes
    holds: str
    longest_side: int = 1 << 31

    @property
    def codec(self) -> Codec:
        # Imported on first use: together, the formats' libraries are slow to load.
        return cast(Codec, import_module(f"palette_bary.files.images.{self.name}"))

    def can_hold(self, feature: str) -> bool:
        return feature in self.holds.split()


FORMATS = {
    entry.name: entry
    for entry in (
        Format(
            "jpeg",
            ".jpg .jpeg .jpe .jfif .mpo",
            rb"\xff\xd8\xff",
            "icc exif xmp iptc dpi comment",
            65500,
        ),
        Format(
            "png",
            ".png .apng",
            rb"\x89PNG\r\n\x1a\n",
            "icc exif xmp dpi comment alpha depth animation",
        ),
        Format("tiff", ".tif .tiff", rb"II[*+]\0|MM\0[*+]", "icc exif xmp iptc dpi alpha depth"),
        Format("webp", ".webp", rb"RIFF....WEBP", "icc exif xmp alpha animation", 16383),
        Format(
            "avif", ".avif", rb"....ftyp(....){0,8}avi[fs]", "icc exif xmp alpha depth animation"
        ),
        Format(
            "heic",
            ".heic .heif .hif",
            rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)",
            "icc exif xmp alpha depth",
        ),
        Format("bmp", ".bmp", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", "dpi alpha"),
        Format("gif", ".gif", rb"GIF8[79]a", "comment alpha animation", 65535),
    )
}
ALIASES = {"jpg": "jpeg", "tif": "tiff"}

RAW_SUFFIXES = (
    ".dng .cr2 .cr3 .crw .nef .nrw .arw .sr2 .srf .orf .rw2 .rwl .raf .pef .srw .3fr .fff .iiq "
    ".x3f .erf .mrw .gpr"
)
# Name, suffixes and signature. Most RAW files look like a TIFF of their own small preview.
REFUSED = (
    ("camera RAW", RAW_SUFFIXES, rb"II\*\0....CR|IIR[OS]|IIU\0|FUJIFILMCCD|....ftypcrx "),
    ("JPEG XL", ".jxl", rb"\xff\x0a|\0\0\0\x0cJXL "),
    ("JPEG 2000", ".jp2 .j2k", rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51"),
    ("Netpbm (PPM, PGM, PBM)", ".ppm .pgm .pbm .pnm .pfm", rb"P[1-7Ff]\s+[\d#]"),
    ("Photoshop PSD", ".psd .psb", rb"8BPS"),
    ("OpenEXR", ".exr", rb"\x76\x2f\x31\x01"),
    ("Radiance HDR", ".hdr", rb"#\?(RADIANCE|RGBE)"),
    ("DPX", ".dpx", rb"SDPX|XPDS"),
    ("Targa", ".tga", rb"(?!)"),
)
HEAD_SIZE = 64
MOST_PIXELS = 300_000_000
GDAL_COMPANIONS = (".msk", ".ovr")  # TIFFs that hold another image's mask, or its reduced copies.
READABLE_SUFFIXES = {suffix for entry in FORMATS.values() for suffix in entry.suffixes.split()}
REFUSED_SUFFIXES = {suffix for _, suffixes, _ in REFUSED for suffix in suffixes.split()}


def refusal(what: str) -> FileError:
    return FileError(f"{what} is not supported; export a 16-bit TIFF")


def identify(head: bytes, suffix: str) -> Format:
    """The format, from the content. The suffix only tells RAW files from the TIFFs they mimic."""
    if not head:
        raise FileError("the file is empty")
    found = next(
        (entry for entry in FORMATS.values() if re.match(entry.signature, head, re.DOTALL)), None
    )
    if not found or found.name == "tiff":
        for name, suffixes, signature in REFUSED:
            if re.match(signature, head, re.DOTALL) or suffix.lower() in suffixes.split():
                raise refusal(name)
    if not found:
        raise FileError("it is not an image in a supported format")
    return found


def is_image(path: Path) -> bool:
    """Whether a file that was found in a directory is meant as an image, readable or not."""
    if path.suffix.lower() in READABLE_SUFFIXES | REFUSED_SUFFIXES:
        return True
    if path.suffix.lower() in GDAL_COMPANIONS:
        return False
    try:
        with path.open("rb") as file:
            identify(file.read(HEAD_SIZE), "")
    except OSError, FileError:
        return False
    return True
