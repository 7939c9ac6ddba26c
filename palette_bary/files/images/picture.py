"""An image file in memory: unrotated pixels in the file's own space, and its metadata."""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from palette_bary.color.arrays import Pixels, at_depth, white_of
from palette_bary.color.spaces import ADOBE, SRGB, ColorSpace, from_icc, from_primaries
from palette_bary.errors import FileError
from palette_bary.files.metadata import exif

MOST_FRAMES = 50_000
GAIN_MAP = "gain or depth map"
# How to show each EXIF orientation: whether to transpose, then the steps along rows and columns.
ORIENTATIONS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@dataclass
class Metadata:
    """What can move from one format to another. `exif` starts at its TIFF header."""

    icc: bytes | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    iptc: bytes | None = None
    dpi: tuple[float, float] | None = None
    comment: bytes | None = None

    def space(self) -> ColorSpace:
        if self.icc:
            return from_icc(self.icc)
        if self.exif and exif.signals_adobe_rgb(self.exif):
            return from_primaries(ADOBE, 563 / 256)
        return SRGB


class Original(NamedTuple):
    """What a reduced picture of a clip stands for: so many frames of this height and width."""

    size: tuple[int, ...]
    frames: int


@dataclass
class Picture:
    """A decoded image.

    Attributes:
        frames: Contiguous, writable and of one shape, with 1 (gray), 2 (gray, alpha), 3 or 4
            channels. The fourth is padding unless `has_alpha`.
        valid: (height, width), False where the file says that there is no data. Such pixels
            neither count nor change. None if all are valid.
        palette: An indexed file's colors as (1, count, 3). None once the indices no longer serve.
        durations: Each frame's, in milliseconds, for an animation.
        plays: How often an animation runs; 0 is forever.
        native: What only this format's own writer can put back.
        native_names: The kinds of metadata in `native`, to name them when they are lost.
        trailer: What follows the image in its file, such as a motion clip.
        file_size: The source's size in bytes, without its trailer.
        stripped: Whether only the color space and the orientation are to be written.
        changed: Whether the pixels differ from the file's.
        preview_pixels: How many pixels of previews have been drawn, which has a limit.
        original: Set if the frames are smaller, and perhaps fewer, than the file's.
        pins: If the frame was reduced by averaging: one of the file's pixels for each of its own.
        notes: What the user should be told about this file.
    """

    format: str
    frames: list[Pixels]
    space: ColorSpace = SRGB
    metadata: Metadata = field(default_factory=Metadata)
    has_alpha: bool = False
    valid: NDArray[np.bool_] | None = None
    palette: Pixels | None = None
    durations: list[float] = field(default_factory=list)
    plays: int = 0
    lossless: bool = True
    native: Any = None
    native_names: list[str] = field(default_factory=list)
    trailer: bytes = b""
    file_size: int = 0
    stripped: bool = False
    changed: bool = False
    preview_pixels: int = 0
    original: Original | None = None
    pins: Pixels | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def is_gray(self) -> bool:
        return bool(self.frames[0].shape[2] < 3)

    @property
    def orientation(self) -> int:
        return exif.orientation(self.metadata.exif) if self.metadata.exif else 1

    def copy(self) -> Picture:
        """One that can be recolored and written, while this one stays as it is."""
        frames = [frame.copy() for frame in self.frames]
        changeable = {name: copy(getattr(self, name)) for name in ("metadata", "palette", "notes")}
        return replace(self, frames=frames, **changeable)

    def color(self, pixels: Pixels) -> Pixels:
        """The RGB of any array of this picture's pixels."""
        return pixels[..., :1].repeat(3, -1) if self.is_gray else pixels[..., :3]

    def widen_gray(self) -> None:
        """Make gray frames RGB, keeping their alpha."""
        if self.is_gray:
            channels = [0, 0, 0, 1] if self.has_alpha else [0, 0, 0]
            self.frames = [frame.take(channels, axis=2) for frame in self.frames]

    def leave_out(self, has_no_data: NDArray[np.bool_]) -> None:
        if has_no_data.any():
            self.valid = ~has_no_data if self.valid is None else self.valid & ~has_no_data

    def make_no_data_transparent(self) -> None:
        """For a picture with one frame, which then has alpha in any case."""
        frame = self.unpadded()[0]
        if not self.has_alpha:
            frame = np.dstack([frame, np.full(frame.shape[:2], white_of(frame.dtype), frame.dtype)])
        if self.valid is not None:
            frame[~self.valid, -1] = 0
        self.frames, self.has_alpha, self.valid = [frame], True, None

    def unpadded(self) -> list[Pixels]:
        if self.frames[0].shape[2] == 4 and not self.has_alpha:
            return [np.ascontiguousarray(frame[..., :3]) for frame in self.frames]
        return self.frames

    def upright(self, pixels: Pixels) -> Pixels:
        """A view of stored rows and columns as they are displayed."""
        transpose, down, across = ORIENTATIONS[self.orientation]
        return (pixels.swapaxes(0, 1) if transpose else pixels)[::down, ::across]

    def as_stored(self, displayed: Pixels) -> Pixels:
        transpose, down, across = ORIENTATIONS[self.orientation]
        return (
            displayed[::down, ::across].swapaxes(0, 1) if transpose else displayed[::down, ::across]
        )

    def reduced(self, width: int, height: int) -> Image.Image:
        """The first frame at this size, unrotated, as 8-bit RGB on white."""
        frame = self.frames[0]
        stride = max(1, min(frame.shape[0] // height, frame.shape[1] // width) // 2)
        thinned = frame[::stride, ::stride]
        pixels = on_white(thinned) if self.has_alpha else thinned
        image = to_pillow(self.color(pixels))
        return image.resize((width, height), Image.Resampling.BILINEAR)


def check_frame_count(count: int) -> None:
    """Each frame costs time and memory, however few pixels it has."""
    if count > MOST_FRAMES:
        raise FileError(f"it has {count:,} frames, and the limit is {MOST_FRAMES:,}")


def on_white(pixels: Pixels) -> Pixels:
    """Flatten pixels whose last channel is alpha."""
    white = white_of(pixels.dtype)
    ink = (white - pixels[..., :-1]).astype(np.uint32) * pixels[..., -1:]
    return np.asarray(white - (ink + white // 2) // white, pixels.dtype)


def with_channels(pixels: Pixels) -> Pixels:
    """A decoder's array as a frame."""
    frame = np.require(np.atleast_3d(pixels), pixels.dtype.type, ["C", "W"])
    # Swapped bytes leave a type that spells out its byte order, and OpenColorIO refuses those.
    return frame.view(pixels.dtype.type)


def to_pillow(pixels: Pixels) -> Image.Image:
    small = at_depth(pixels, np.uint8)
    return Image.fromarray(small[..., 0] if small.shape[2] == 1 else small)
