"""What follows the image in a file: a motion clip, a maker's own records, or just padding."""

from palette_bary.files.images.picture import Picture
from palette_bary.files.metadata import xmp

DESCRIPTION = "the data after the image, such as a motion clip"


def is_padding(data: bytes) -> bool:
    return not data.strip(b"\0\xff")


def settle(picture: Picture, output_format: str) -> None:
    """Keep or drop the trailer, say which, and let the XMP announce a clip only if one is kept.

    Readers find a clip by counting back from the file's end, so it survives a new image before it.
    """
    if picture.stripped:
        picture.trailer = b""
    elif output_format != picture.format:
        drop(picture)
    if not is_padding(picture.trailer):
        picture.notes.append(f"{DESCRIPTION}, is kept but not recolored")
    elif picture.metadata.xmp:
        picture.metadata.xmp = xmp.without_motion_clip(picture.metadata.xmp)


def drop(picture: Picture) -> None:
    if not is_padding(picture.trailer):
        picture.notes.append(f"not carried over: {DESCRIPTION}")
    picture.trailer = b""
