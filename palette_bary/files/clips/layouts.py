"""What a pixel format can hold, and how a frame gets into another one."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from av import VideoFormat, VideoFrame
from av.video.reformatter import ColorRange, Colorspace

from palette_bary.errors import FileError

# Red's and blue's shares of luma, by the matrix's code point in ITU-T H.273.
RGB, BT709, UNSPECIFIED, BT601 = 0, 1, 2, 6
LUMA_SHARES = {
    BT709: (0.2126, 0.0722),
    4: (0.3, 0.11),
    5: (0.299, 0.114),
    BT601: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
}
UNTAGGED = (RGB, UNSPECIFIED, 3)  # For YUV, the first is a mistake.
SUBSAMPLINGS = {
    (1, 1): "444",
    (2, 1): "422",
    (2, 2): "420",
    (1, 2): "440",
    (4, 1): "411",
    (4, 4): "410",
}
PLANAR = re.compile(r"(yuv[aj]?4\d\dp|gbra?p)(\d+le)?")
# Floats, a sensor's mosaic and XYZ have no black and white that 16-bit RGB could stand for.
UNSUPPORTED = re.compile(r".*f(16|32)[bl]e|bayer.*|xyz.*")


class Shape(NamedTuple):
    """Of a pixel format. `chroma` is how many pixels, across and down, share one color."""

    is_rgb: bool
    is_gray: bool
    has_alpha: bool
    bits: int
    chroma: tuple[int, int]

    @classmethod
    def named(cls, name: str) -> Shape:
        stored = VideoFormat(name)
        is_rgb = stored.is_rgb or stored.has_palette
        has_alpha = any(component.is_alpha for component in stored.components)
        is_gray = not is_rgb and len(stored.components) <= 2
        bits = max(8, *(component.bits for component in stored.components))
        chroma = 4 // stored.chroma_width(4), 4 // stored.chroma_height(4)
        return cls(is_rgb, is_gray, has_alpha and not stored.has_palette, bits, chroma)

    def losses_in(self, other: Shape) -> tuple[bool, ...]:
        """The worst first: its kind of color, its depth, and its chroma down and across."""
        return (
            other.is_gray and not self.is_gray,
            other.is_rgb != self.is_rgb,
            other.bits < self.bits,
            other.chroma[1] > self.chroma[1] and not self.is_gray,
            other.chroma[0] > self.chroma[0] and not self.is_gray,
        )

    def nearest_among(self, names: Iterable[str]) -> str | None:
        """The smallest of those that lose least. None if they differ in having alpha."""

        def cost(name: str) -> tuple[object, ...]:
            other = Shape.named(name)
            chroma_share = 0 if other.is_gray else 1 / (other.chroma[0] * other.chroma[1])
            return self.losses_in(other), abs(other.bits - self.bits), chroma_share

        alike = [name for name in names if Shape.named(name).has_alpha == self.has_alpha]
        return min(alike, key=cost, default=None)


class PixelLayout(NamedTuple):
    """How a frame's codes stand for colors. `matrix` is a code point of ITU-T H.273."""

    format: str
    shape: Shape
    matrix: int
    is_full_range: bool

    @classmethod
    def of(cls, frame: VideoFrame) -> PixelLayout:
        name, matrix = frame.format.name, frame.colorspace
        if UNSUPPORTED.fullmatch(name):
            raise FileError(f"its pixel format {name} is not supported")
        shape = Shape.named(name)
        if frame.format.has_palette:
            shape = shape._replace(has_alpha=has_clear_entries(frame))
        if shape.is_rgb:
            return cls(name, shape, RGB, True)
        if matrix in UNTAGGED:  # Players go by the size.
            matrix = BT709 if frame.width >= 1280 or frame.height > 576 else BT601
        elif matrix not in LUMA_SHARES:
            raise FileError(f"its color matrix (CICP {matrix}) is not supported")
        is_full_range = frame.color_range == ColorRange.JPEG or (
            frame.color_range == ColorRange.UNSPECIFIED
            and (shape.is_gray or name.startswith("yuvj"))
        )
        return cls(name, shape, matrix, is_full_range)

    @property
    def range(self) -> ColorRange:
        return ColorRange.JPEG if self.is_full_range else ColorRange.MPEG

    def in_format(self, name: str) -> PixelLayout:
        """RGB that becomes YUV gets what players expect most."""
        shape = Shape.named(name)
        if self.shape.is_rgb and not shape.is_rgb:
            return PixelLayout(name, shape, BT709, is_full_range=False)
        return PixelLayout(name, shape, self.matrix, self.is_full_range or name.startswith("yuvj"))

    def planar(self) -> PixelLayout:
        """Itself, if it is planar YUV or RGB, and otherwise such a one that holds all of it."""
        if PLANAR.fullmatch(self.format):
            return self
        alpha, depth = "a" * self.shape.has_alpha, "16le" * (self.shape.bits > 8)
        if self.shape.is_rgb:
            return self.in_format(f"gbr{alpha}p{depth}")
        return self.in_format(f"yuv{alpha}{SUBSAMPLINGS[self.shape.chroma]}p{depth}")

    def convert(self, frame: VideoFrame, new: PixelLayout) -> VideoFrame:
        """A frame of this layout in the new one. It keeps its time and its side data."""
        if new == self:
            return frame
        if self.shape.is_rgb and frame.format.components[0].bits < 8:
            frame = frame.reformat(format="bgra", threads=1)  # Any other way, white comes out 248.
        becomes_yuv = self.shape.is_rgb and not new.shape.is_rgb
        return frame.reformat(
            format=new.format,
            dst_colorspace=Colorspace.ITU709 if becomes_yuv else None,
            src_color_range=self.range,
            dst_color_range=new.range,
            threads=1,
        )


def has_clear_entries(frame: VideoFrame) -> bool:
    """Whether an indexed frame's palette has alpha."""
    alphas = bytes(frame.planes[1])[3::4]
    return min(alphas) < 255
