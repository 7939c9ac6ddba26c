"""A video file as a clip."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice, pairwise
from pathlib import Path

import av
import numpy as np
from av import VideoFrame, VideoStream
from av.container import InputContainer

from palette_bary.color import spaces
from palette_bary.color.arrays import Pixels, from_unit
from palette_bary.errors import FileError
from palette_bary.files.clips import rewriting, side_data, timing
from palette_bary.files.clips.clip import (
    EXCERPT_FRAMES,
    Rewrite,
    Size,
    excerpt_numbers,
    excerpt_size,
    scaled,
)
from palette_bary.files.clips.containers import Container
from palette_bary.files.clips.decoding import as_clip_error, frames_of, opened, packets_of
from palette_bary.files.clips.layouts import BT709, UNSPECIFIED, PixelLayout
from palette_bary.files.clips.planes import Planes
from palette_bary.files.images.picture import Metadata, Original, Picture
from palette_bary.files.metadata import exif

# SMPTE 240M, xvYCC and BT.1361, whose curves are all but BT.709's from black to white.
LIKE_BT709 = (7, 11, 12)
FEWEST_KEYFRAMES, MANY_FRAMES = 24, 4 * EXCERPT_FRAMES


@dataclass(frozen=True)
class Video:
    """`in_own_values` is for a job that fits no palette.

    It takes HDR and unknown spaces as they are, and its excerpt can be rough.
    """

    path: Path
    container: Container
    in_own_values: bool
    format = "video"

    def frame_count(self) -> int:
        with opened(self.path, self.container) as (source, stream):
            return count_of(source, stream)

    def frame_size(self) -> Size:
        with opened(self.path, self.container) as (_, stream):
            return stream.codec_context.height, stream.codec_context.width

    def excerpt(self) -> Picture:
        with opened(self.path, self.container) as (source, stream):
            is_joined = len(timing.delays_of_parts(source)) > 1
        # A joined file's header describes one part, and its times don't tell the parts apart.
        with opened(self.path, self.container) as (source, stream):
            times = [] if is_joined else keyframe_times(source, stream)
            count = packet_count(source, stream) if is_joined else count_of(source, stream)
        with as_clip_error(), opened(self.path, self.container) as (source, stream):
            if is_joined:
                chosen = by_number(frames_of(source, stream), count)
            elif len(set(times)) >= (1 if self.in_own_values else FEWEST_KEYFRAMES):
                chosen = at_times(source, stream, times)
            else:
                chosen = spread(source, stream, count)
            first = next(chosen)
            planes, size = Planes(PixelLayout.of(first)), excerpt_size((first.height, first.width))
            picture = self._picture(first, planes, count)
            frames = [as_rgb(planes, planes.read(frame, size)) for frame in chain([first], chosen)]
        return replace(picture, frames=frames)

    def first_frame(self, side: int) -> Picture:
        return next(self.small_frames(side))

    def small_frames(self, side: int) -> Iterator[Picture]:
        with opened(self.path, self.container) as (source, stream):
            frames = frames_of(source, stream)
            first = next(frames)
            planes, size = Planes(PixelLayout.of(first)), (first.height, first.width)
            picture, size = self._picture(first, planes, 1), scaled(size, side / max(size))
            for frame in chain([first], frames):
                small = as_rgb(planes, planes.read(frame, size, smoothly=True))
                yield replace(
                    picture, frames=[small], pins=as_rgb(planes, planes.read(frame, size))
                )

    def rewrite(self, target: Path, how: Rewrite) -> list[str]:
        with opened(self.path, self.container) as (source, stream):
            first = next(frames_of(source, stream))
        blank = self._picture(first, Planes(PixelLayout.of(first)), 1)
        return rewriting.rewrite(self.path, self.container, target, how, first, blank)

    def _picture(self, frame: VideoFrame, planes: Planes, count: int) -> Picture:
        """With no frames yet."""
        metadata = Metadata(exif=exif.with_orientation(None, side_data.orientation_of(frame)))
        original = Original((frame.height, frame.width), count)
        space = self._space_of(frame)
        return Picture(self.format, [], space, metadata, planes.has_alpha, original=original)

    def _space_of(self, frame: VideoFrame) -> spaces.ColorSpace:
        primaries, transfer = frame.color_primaries or UNSPECIFIED, frame.color_trc or UNSPECIFIED
        hdr = "Dolby Vision" * side_data.is_dolby_vision(frame) or spaces.CICP_HDR.get(transfer)
        if not hdr:
            with suppress(FileError):
                return spaces.from_cicp(primaries, BT709 if transfer in LIKE_BT709 else transfer)
        if self.in_own_values:
            return spaces.SRGB
        what = f"{hdr} HDR" if hdr else f"its color space (CICP {primaries}/{transfer})"
        raise FileError(f"only apply and deflicker take {what}; export the clip as SDR Rec. 709")


def as_rgb(planes: Planes, codes: Pixels) -> Pixels:
    return from_unit(planes.unclipped_rgb_from(codes), np.uint16)


def seconds_of(source: InputContainer, stream: VideoStream) -> float:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (source.duration or 0) / av.time_base


def count_of(source: InputContainer, stream: VideoStream) -> int:
    rate = stream.average_rate or stream.guessed_rate or 0
    return stream.frames or max(1, round(seconds_of(source, stream) * rate))


def packet_count(source: InputContainer, stream: VideoStream) -> int:
    return sum(packet.size > 0 for packet in packets_of(source, stream))


def keyframe_times(source: InputContainer, stream: VideoStream) -> list[int]:
    """Of the keyframes before evenly spaced moments. None if the file can't be searched."""
    if not stream.time_base or count_of(source, stream) <= 2 * EXCERPT_FRAMES:
        return []
    start, length = stream.start_time or 0, seconds_of(source, stream) / stream.time_base
    times = []
    with suppress(av.FFmpegError):
        for moment in np.linspace(start, start + length, EXCERPT_FRAMES, endpoint=False):
            source.seek(int(moment), stream=stream)
            keyframes = (packet for packet in packets_of(source, stream) if packet.is_keyframe)
            if (packet := next(keyframes, None)) and packet.pts is not None:
                times.append(packet.pts)
    return times


def at_times(source: InputContainer, stream: VideoStream, times: list[int]) -> Iterator[VideoFrame]:
    # Threads for whole frames would decode ahead in vain.
    stream.codec_context.thread_type = "SLICE"
    frame = next(frames_of(source, stream))
    yield frame
    for last, time in pairwise(times):
        if time != last:
            source.seek(time, stream=stream)
            with suppress(FileError):  # Where seeking is rough, it may land past the last keyframe.
                frame = next(frames_of(source, stream))
        yield frame


def spread(source: InputContainer, stream: VideoStream, count: int) -> Iterator[VideoFrame]:
    """For a clip with few keyframes, which has to be decoded from end to end."""
    frames, seconds = frames_of(source, stream), seconds_of(source, stream)
    if count > MANY_FRAMES and seconds and source.format.name != "avi":  # AVI has no times.
        stream.codec_context.skip_frame = "NONREF"  # No other frame needs these, and they are many.
        parts = groupby(frames, lambda frame: int((frame.time or 0) * EXCERPT_FRAMES / seconds))
        return islice((next(part) for _, part in parts), 2 * EXCERPT_FRAMES)
    if count == 1:  # Its header doesn't say how long it is.
        count = packet_count(source, stream)
        source.seek(0)
    return by_number(frames, count)


def by_number(frames: Iterator[VideoFrame], count: int) -> Iterator[VideoFrame]:
    wanted = set(excerpt_numbers(count))
    return (frame for number, frame in enumerate(frames) if number in wanted)
