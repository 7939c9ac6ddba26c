"""Opens an image file of any supported format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from palette_bary.errors import FileError
from palette_bary.files.images.formats import HEAD_SIZE, Format, identify
from palette_bary.files.images.picture import Picture

MOST_PIXELS = 300_000_000


@contextmanager
def as_file_error(what: str) -> Iterator[None]:
    """Codecs raise errors of every type on bad data. This is the one place that catches them."""
    try:
        yield
    except FileError:
        raise
    except MemoryError as error:
        raise FileError("there is not enough memory for it; try fewer jobs") from error
    except Exception as error:
        cause = (
            getattr(error, "strerror", None)
            or f"{what} ({str(error).strip() or type(error).__name__})"
        )
        raise FileError(cause) from error


def measure(path: Path) -> tuple[Format, int]:
    """The format and the pixel count, frames included, without decoding any pixels."""
    with as_file_error("the file is damaged or truncated"), path.open("rb") as file:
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
    with as_file_error("the file is damaged or truncated"):
        data = path.read_bytes()
        picture = kind.codec.read(data)
    picture.file_size = len(data) - len(picture.trailer)
    return picture
