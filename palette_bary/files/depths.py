"""What a file's header says about the range of its values."""

from pathlib import Path
from typing import BinaryIO, NamedTuple

from palette_bary.files.images.formats import HEAD_SIZE, identify
from palette_bary.files.images.reading import DAMAGED, as_file_error
from palette_bary.files.metadata.tiff_tags import Tag


class Depth(NamedTuple):
    """A file holds either a picture, whose white is known, or a sensor's counts.

    Attributes:
        is_loaded_in_full: Whether white is the largest value of its type, once it is loaded.
        declared_bits: For counts, their depth if the file gives it.
    """

    is_loaded_in_full: bool
    declared_bits: int | None = None


PICTURE = Depth(is_loaded_in_full=True)
UNDECLARED = Depth(is_loaded_in_full=False)


def depth_of_image(path: Path) -> Depth:
    """Only a 16-bit PNG or TIFF without a profile can leave it open."""
    with as_file_error(DAMAGED), path.open("rb") as file:
        name = identify(file.read(HEAD_SIZE), path.suffix).name
        file.seek(0)
        if name == "png":
            from palette_bary.files.images import png

            return UNDECLARED if png.is_deep_without_profile(file) else PICTURE
        return depth_of_tiff(file) if name == "tiff" else PICTURE


def depth_of_tiff(file: BinaryIO) -> Depth:
    import tifffile  # Slow to load.

    from palette_bary.files.images.tiff import depth

    with tifffile.TiffFile(file, _multifile=False) as tiff:
        page = tiff.pages.first
        if packed := depth.packed_bits(page):
            return Depth(is_loaded_in_full=True, declared_bits=packed)
        is_indexed = page.photometric == tifffile.PHOTOMETRIC.PALETTE
        if page.bitspersample != 16 or is_indexed or Tag.ICC_PROFILE in page.tags:
            return PICTURE
        return Depth(is_loaded_in_full=False, declared_bits=depth.declared_bits(page))
