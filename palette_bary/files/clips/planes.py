"""Between a video frame's planes and RGB, with no bias: unchanged colors get their codes back.

Chroma is repeated on the way up and averaged on the way down, so that it is never blurred.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from av import VideoFormat, VideoFrame
from av.video.reformatter import ColorRange

from palette_bary.color.arrays import Colors, Pixels
from palette_bary.color.smoothing.canvas import converted
from palette_bary.errors import FileError
from palette_bary.files.clips.clip import Size

# Red's and blue's shares of luma, by the matrix's code point in ITU-T H.273.
BT601, BT709 = (0.299, 0.114), (0.2126, 0.0722)
LUMA_SHARES = {1: BT709, 4: (0.3, 0.11), 5: BT601, 6: BT601, 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
UNTAGGED = (0, 2, 3)  # For YUV, 0 is a mistake.


def planar_format(stored: VideoFormat) -> VideoFormat:
    """The format itself, if it is planar YUV or RGB, and otherwise one that holds all of it."""
    name, bits = stored.name, max(component.bits for component in stored.components)
    if name.startswith(("yuv", "gbr")) and not stored.is_big_endian and bits <= 16:
        return stored
    alpha = "a" * any(component.is_alpha for component in stored.components)
    family = f"gbr{alpha}p" if stored.is_rgb or stored.has_palette else f"yuv{alpha}444p"
    return VideoFormat(family + "16le" * (bits > 8))


@dataclass(frozen=True)
class Planes:
    """How a clip's frames hold their colors. *Codes* are their values, (height, width, 4)."""

    stored: str
    planar: str
    bits: int
    luma_shares: tuple[float, float] | None  # None for RGB.
    is_full_range: bool

    @classmethod
    def of(cls, frame: VideoFrame) -> "Planes":
        planar, shares = planar_format(frame.format), LUMA_SHARES.get(frame.colorspace)
        if planar.is_rgb:
            shares = None
        elif frame.colorspace in UNTAGGED:  # Players go by the size.
            shares = BT709 if frame.width >= 1280 or frame.height > 576 else BT601
        elif not shares:
            raise FileError(f"its color matrix (CICP {frame.colorspace}) is not supported")
        is_full = frame.color_range == ColorRange.JPEG or (
            frame.color_range == ColorRange.UNSPECIFIED
            and frame.format.name.startswith(("yuvj", "gray", "ya"))
        )
        return cls(frame.format.name, planar.name, planar.components[0].bits, shares, is_full)

    @cached_property
    def _from_rgb(self) -> Colors:
        """(5, 5), on red, green, blue, alpha and 1."""
        top, step = (1 << self.bits) - 1, 1 << self.bits - 8
        matrix = np.eye(5)
        matrix[3, 3] = top
        if not self.luma_shares:
            matrix[:3, :3] = top * np.eye(3)[[1, 2, 0]]
            return matrix.astype(np.float32)
        red, blue = self.luma_shares
        luma = np.array([red, 1 - red - blue, blue])
        chroma = (np.eye(3)[[2, 0]] - luma) / [[2 - 2 * blue], [2 - 2 * red]]
        matrix[0, :3] = luma * (top if self.is_full_range else 219 * step)
        matrix[1:3, :3] = chroma * (top if self.is_full_range else 224 * step)
        matrix[:3, 4] = 0 if self.is_full_range else 16 * step, 128 * step, 128 * step
        return matrix.astype(np.float32)

    @cached_property
    def _to_rgb(self) -> Colors:
        return np.linalg.inv(self._from_rgb.astype(np.float64)).astype(np.float32)

    @property
    def has_alpha(self) -> bool:
        return self.planar.startswith(("yuva", "gbra"))

    @property
    def dtype(self) -> np.dtype[np.unsignedinteger]:
        return np.dtype(np.uint8 if self.bits == 8 else np.uint16)

    def rgb_from(self, codes: Pixels) -> Colors:
        colors: Pixels = cv2.transform(codes.astype(np.float32), self._to_rgb[:4])
        return colors.clip(0, 1, out=colors)

    def codes_from(self, colors: Colors) -> Pixels:
        codes = converted(cv2.transform(colors, self._from_rgb[:4]), 1, self.dtype)
        # Full-range chroma reaches half a code past the top.
        return codes if self.bits in (8, 16) else np.minimum(codes, (1 << self.bits) - 1)

    def read(self, frame: VideoFrame, size: Size | None = None, smoothly: bool = False) -> Pixels:
        """The frame's codes, at its own size or a smaller one."""
        planes = self._arrays(self._as(frame, self.planar))
        if size and smoothly:
            planes = [halved_toward(plane, size) for plane in planes]
        if size:
            method = cv2.INTER_AREA if smoothly else cv2.INTER_NEAREST
            planes = [cv2.resize(plane, size[::-1], interpolation=method) for plane in planes]
        else:
            planes = [repeated(plane, (frame.height, frame.width)) for plane in planes]
        return cv2.merge([*planes, planes[0]][:4])

    def written(self, codes: Pixels, frame: VideoFrame) -> VideoFrame:
        """The frame with these codes. It keeps its time, its tags and its captions."""
        frame = self._as(frame, self.planar)
        frame.make_writable()
        for number, plane in enumerate(self._arrays(frame)[:3]):
            plane[:] = averaged(cv2.extractChannel(codes, number), plane.shape)
        return self._as(frame, self.stored)

    def _as(self, frame: VideoFrame, name: str) -> VideoFrame:
        if frame.format.name == name:
            return frame
        kind = ColorRange.JPEG if self.is_full_range or not self.luma_shares else ColorRange.MPEG
        return frame.reformat(format=name, src_color_range=kind, dst_color_range=kind, threads=1)

    def _arrays(self, frame: VideoFrame) -> list[Pixels]:
        return [
            np.ndarray(
                (plane.height, plane.width),
                self.dtype,
                memoryview(plane),
                strides=(plane.line_size, self.dtype.itemsize),
            )
            for plane in frame.planes
        ]


def halved_toward(plane: Pixels, size: Size) -> Pixels:
    """Exact halving is many times faster than any other averaging."""
    while all(
        side % 2 == 0 and side >= 2 * least for side, least in zip(plane.shape, size, strict=True)
    ):
        plane = cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return plane


def factors(full: tuple[int, ...], small: tuple[int, ...]) -> Size:
    return -(-full[0] // small[0]), -(-full[1] // small[1])


def repeated(plane: Pixels, size: Size) -> Pixels:
    if plane.shape == size:
        return plane
    down, across = factors(size, plane.shape)
    large = cv2.resize(plane, None, fx=across, fy=down, interpolation=cv2.INTER_NEAREST)
    return large[: size[0], : size[1]]


def averaged(plane: Pixels, size: tuple[int, ...]) -> Pixels:
    if plane.shape == size:
        return plane
    down, across = factors(plane.shape, size)
    below, beside = down * size[0] - plane.shape[0], across * size[1] - plane.shape[1]
    if below or beside:
        plane = cv2.copyMakeBorder(plane, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    return cv2.resize(plane, size[::-1], interpolation=cv2.INTER_AREA)
