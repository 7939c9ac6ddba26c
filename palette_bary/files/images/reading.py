"""Opens an image file of any supported format."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from palette_bary.errors import NO_MEMORY, FileError
from palette_bary.files.images.formats import HEAD_SIZE, MOST_PIXELS, Format, identify
from palette_bary.files.images.picture import Picture

DAMAGED, DAMAGED_MASK = "the file is damaged or truncated", "its .msk file is damaged"
AUXILIARY, EXTERNAL_MASK = ".aux.xml", ".msk"  # What GDAL adds to an image's name.


@contextmanager
def as_file_error(what: str) -> Iterator[None]:
    """Codecs raise errors of every type on bad data."""
    try:
        yield
    except FileError:
        raise
    except MemoryError as error:
        raise FileError(NO_MEMORY) from error
    except Exception as error:
        cause = (
            getattr(error, "strerror", None)
            or f"{what} ({str(error).strip() or type(error).__name__})"
        )
        raise FileError(cause) from error


def measure(path: Path) -> tuple[Format, int]:
    """The format and the pixel count, frames included, without decoding any pixels."""
    with as_file_error(DAMAGED), path.open("rb") as file:
        kind = identify(file.read(HEAD_SIZE), path.suffix)
        file.seek(0)
        pixels = kind.codec.pixel_count(file)
    if pixels > MOST_PIXELS:
        raise FileError(
            f"it has {pixels / 1e6:,.0f} megapixels, and the limit is {MOST_PIXELS / 1e6:.0f}"
        )
    if pixels <= 0:
        raise FileError("the file is damaged: it claims to have no pixels")
    return kind, pixels


def read_picture(path: Path) -> Picture:
    kind, _ = measure(path)
    with as_file_error(DAMAGED):
        data = path.read_bytes()
        if kind.name == "tiff" and (auxiliary := beside(path, AUXILIARY)):
            from palette_bary.files.images import tiff

            picture = tiff.read(data, auxiliary)
        else:
            picture = kind.codec.read(data)
    if mask := beside(path, EXTERNAL_MASK):
        from palette_bary.files.images.tiff.external_mask import no_data_in

        with as_file_error(DAMAGED_MASK):
            picture.leave_out(no_data_in(mask, picture.frames[0].shape[:2]))
    picture.file_size = len(data) - len(picture.trailer)
    return picture


def beside(image: Path, ending: str) -> bytes | None:
    path = image.with_name(image.name + ending)
    return read_sidecar(path) if os.path.isfile(path) else None


def read_sidecar(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise FileError(f"can't read {path.name}: {error.strerror}") from error
