"""Opens a LUT file of any kind."""

from pathlib import Path

from palette_bary.color.lut import Lut
from palette_bary.errors import FileError
from palette_bary.files.images.formats import is_image
from palette_bary.files.images.reading import as_file_error, read_picture
from palette_bary.files.luts import cube, images


def read_lut(path: Path) -> Lut:
    if is_image(path):
        return images.read(read_picture(path))
    with as_file_error("the file is damaged"):
        if path.stat().st_size > cube.LARGEST_FILE:
            raise FileError(
                f"it is over {cube.LARGEST_FILE >> 20} MB, which is too large for a .cube file"
            )
        return cube.read(path.read_bytes())
