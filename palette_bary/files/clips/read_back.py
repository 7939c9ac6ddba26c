"""Reads a new video back, before it gets its name, and compares it with what was meant."""

from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from av import VideoFrame

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.errors import FileError
from palette_bary.files.clips.containers import Container
from palette_bary.files.clips.decoding import Decoder, opened, packets_of
from palette_bary.files.clips.encoders import at_quality
from palette_bary.files.clips.layouts import LUMA_SHARES, PixelLayout
from palette_bary.files.clips.planes import Planes

# Frames are compared by the means of a few large cells, which compression hardly moves.
MOST_CELLS, SMALLEST_CELL = 8, 32
# How far the cells may be off on average, in levels, at each of the encoders' QUALITIES.
TOLERANCES = (40, 16, 6, 6)


class Intent:
    """What a video is meant to hold. Its frames are noted as they go to the encoder."""

    def __init__(self, planes: Planes, quality: int | None) -> None:
        self.planes, self.tolerance = planes, at_quality(TOLERANCES, quality)
        self.streams: Counter[str] = Counter()  # Of those that have packets, by their kind.
        self.frame_count, self.size = 0, (0, 0)
        self.cells: dict[int, Colors] = {}

    def note(self, frame: VideoFrame) -> None:
        """The first frame is often black, so the 2nd, the 4th, the 8th and so on count too."""
        self.frame_count += 1
        if self.frame_count.bit_count() == 1:
            self.size = frame.height, frame.width
            self.cells[self.frame_count] = cells_of(frame, self.planes)

    def check(self, path: Path, container: Container) -> None:
        try:
            self._compare(path, container)
        except FileError as error:
            raise FileError(
                f"the new clip didn't read back right, and was not kept: {error}"
            ) from error

    def _compare(self, path: Path, container: Container) -> None:
        with opened(path, container) as (source, video):
            decoder, count, kinds = Decoder(video), 0, dict[int, str]()
            for packet in packets_of(source):
                if packet.size and packet.stream:
                    kinds[packet.stream_index] = packet.stream.type
                if packet.stream is video:
                    for frame in decoder.frames_in(packet):
                        count += 1
                        if count in self.cells:
                            self._compare_frame(frame, count)
        if missing := self.streams - Counter(kinds.values()):
            raise FileError(f"it lacks a stream ({', '.join(missing)})")
        if count != self.frame_count:
            raise FileError(f"it has {count:,} of {self.frame_count:,} frames")

    def _compare_frame(self, frame: VideoFrame, number: int) -> None:
        if (frame.height, frame.width) != self.size:
            raise FileError(f"its size became {frame.width}x{frame.height}")
        planes = Planes(PixelLayout.of(frame))
        if self.planes.has_alpha and not planes.has_alpha:
            raise FileError("it lost its alpha")
        if meaning_of(planes.stored) != meaning_of(self.planes.stored):
            raise FileError("it doesn't say what its matrix and its range are")
        gaps = np.abs(cells_of(frame, planes) - self.cells[number]).mean((0, 1)) * LEVELS
        worst = gaps[: 4 if self.planes.has_alpha else 3].max()
        if worst > self.tolerance:
            raise FileError(f"frame {number} is {worst:.0f} levels off")


def meaning_of(layout: PixelLayout) -> tuple[object, ...]:
    """A wrong one hardly moves dull colors, so frames can't be relied on to show it."""
    return None if layout.shape.is_gray else LUMA_SHARES.get(layout.matrix), layout.is_full_range


def cells_of(frame: VideoFrame, planes: Planes) -> Colors:
    """RGBA, as a player would make it by the frame's layout."""
    across, down = (
        min(MOST_CELLS, max(1, side // SMALLEST_CELL)) for side in (frame.width, frame.height)
    )
    codes = cv2.resize(planes.read(frame), (across, down), interpolation=cv2.INTER_AREA)
    return planes.unclipped_rgb_from(codes)
