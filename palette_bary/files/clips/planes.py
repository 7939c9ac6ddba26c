"""Between a video frame's planes and RGB, with no bias: unchanged colors get their codes back.

Chroma is repeated on the way up and averaged on the way down, so that it is never blurred.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from av import VideoFrame

from palette_bary.color.arrays import Colors, Pixels
from palette_bary.color.smoothing.canvas import converted
from palette_bary.files.clips.clip import Size
from palette_bary.files.clips.layouts import LUMA_SHARES, PixelLayout

BLACK, WHITE = 16, 235  # The 8-bit codes of luma in the limited range.


@dataclass(frozen=True)
class Planes:
    """For frames that are stored in one layout. *Codes* are their values, (height, width, 4)."""

    stored: PixelLayout

    @cached_property
    def planar(self) -> PixelLayout:
        return self.stored.planar()

    @property
    def bits(self) -> int:
        return self.planar.shape.bits

    @cached_property
    def _from_rgb(self) -> Colors:
        """(5, 5), on red, green, blue, alpha and 1."""
        top, step = (1 << self.bits) - 1, 1 << self.bits - 8
        matrix = np.eye(5)
        matrix[3, 3] = top
        if self.stored.shape.is_rgb:
            matrix[:3, :3] = top * np.eye(3)[[1, 2, 0]]
            return matrix.astype(np.float32)
        red, blue = LUMA_SHARES[self.stored.matrix]
        is_full_range = self.stored.is_full_range
        luma = np.array([red, 1 - red - blue, blue])
        chroma = (np.eye(3)[[2, 0]] - luma) / [[2 - 2 * blue], [2 - 2 * red]]
        matrix[0, :3] = luma * (top if is_full_range else (WHITE - BLACK) * step)
        matrix[1:3, :3] = chroma * (top if is_full_range else 224 * step)
        matrix[:3, 4] = 0 if is_full_range else BLACK * step, 128 * step, 128 * step
        return matrix.astype(np.float32)

    @cached_property
    def _to_rgb(self) -> Colors:
        return np.linalg.inv(self._from_rgb.astype(np.float64)).astype(np.float32)

    @property
    def has_alpha(self) -> bool:
        return self.stored.shape.has_alpha

    @property
    def dtype(self) -> np.dtype[np.unsignedinteger]:
        return np.dtype(np.uint8 if self.bits == 8 else np.uint16)

    def unclipped_rgb_from(self, codes: Pixels) -> Colors:
        colors: Pixels = cv2.transform(codes.astype(np.float32), self._to_rgb[:4])
        return colors

    def codes_from(self, colors: Colors) -> Pixels:
        codes = converted(cv2.transform(colors, self._from_rgb[:4]), 1, self.dtype)
        # Full-range chroma reaches half a code past the top.
        return codes if self.bits in (8, 16) else np.minimum(codes, (1 << self.bits) - 1)

    @cached_property
    def contrast(self) -> float:
        """How far white's codes are from black's, with 1 for RGB that fills its type."""
        rises = self._from_rgb[:3, :3].sum(1) / np.iinfo(self.dtype).max
        return float(np.sqrt(np.square(rises).mean()))

    def read(self, frame: VideoFrame, size: Size | None = None, smoothly: bool = False) -> Pixels:
        """The frame's codes, at its own size or a smaller one."""
        planes = self._arrays(self.stored.convert(frame, self.planar))
        if size and smoothly:
            if not (self.stored.is_full_range or self.stored.shape.is_rgb):
                # As a player would, or grain beyond black or white would cancel grain that shows.
                planes[0] = planes[0].clip(BLACK << self.bits - 8, WHITE << self.bits - 8)
            planes = [halved_toward(plane, size) for plane in planes]
        if size:
            method = cv2.INTER_AREA if smoothly else cv2.INTER_NEAREST
            planes = [cv2.resize(plane, size[::-1], interpolation=method) for plane in planes]
        else:
            planes = [repeated(plane, (frame.height, frame.width)) for plane in planes]
        return cv2.merge([*planes, planes[0]][:4])

    def written(self, codes: Pixels, frame: VideoFrame, layout: PixelLayout) -> VideoFrame:
        """The frame with these codes, in a new layout."""
        frame = self.stored.convert(frame, self.planar)
        frame.make_writable()
        for number, plane in enumerate(self._arrays(frame)[:3]):
            plane[:] = averaged(cv2.extractChannel(codes, number), plane.shape)
        return self.planar.convert(frame, layout)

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
