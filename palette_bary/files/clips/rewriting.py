"""Writes a video again: new frames, and all the other streams' packets as they were."""

import re
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from av import VideoCodecContext, VideoFrame, VideoStream
from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream
from av.video.frame import PictureType

from palette_bary.files.clips import mp4
from palette_bary.files.clips.clip import Rewrite
from palette_bary.files.clips.containers import Container
from palette_bary.files.clips.decoding import (
    Decoder,
    as_clip_error,
    as_fraction,
    opened,
    packets_of,
    url_of,
)
from palette_bary.files.clips.encoders import add_video
from palette_bary.files.clips.frames import Painter
from palette_bary.files.clips.planes import Planes
from palette_bary.files.images.picture import Picture

# Drones record their flight as subtitles.
COORDINATES = re.compile(rb"GPS\s*\(|latitude\s*:", re.IGNORECASE)
# Matroska's statistics are of the old packets.
OUTDATED_TAG = re.compile("(BPS|NUMBER_OF_BYTES|_STATISTICS_).*")


def rewrite(
    path: Path, container: Container, target: Path, how: Rewrite, first: VideoFrame, blank: Picture
) -> list[str]:
    """`first` is the video's first frame, and `blank` a picture like those of its frames."""
    with as_clip_error("it can't be written"):
        donor = mp4.Donor(path) if container.reader == "mov" else None
        unwanted = with_coordinates(path, container) if how.strip_metadata else set()
        with (
            opened(path, container) as (source, video),
            av.open(
                url_of(target),
                "w",
                container.writer,
                container_options={
                    **container.options,
                    **(mp4_options(donor, video) if donor else {}),
                },
            ) as output,
        ):
            copy = Copy(source, video, output, how, unwanted)
            copy.add_streams(first, is_grafted=bool(donor and donor.has_whole_tracks))
            copy.write(Painter(Planes.of(first), blank, how.amount))
        notes = copy.notes
        if donor and not how.strip_metadata:
            notes += donor.graft_onto(target)
    if first.format.name.startswith(("gray", "ya")):
        notes.append("it is stored as gray, so only its tones can change")
    return notes


def mp4_options(donor: mp4.Donor, video: VideoStream) -> dict[str, str]:
    timescale = (video.time_base or Fraction(1, 90000)).denominator
    return {
        "use_stream_ids_as_track_ids": "1",
        "movie_timescale": str(donor.timescale if donor.has_whole_tracks else timescale),
        "video_track_timescale": str(timescale),
        "write_tmcd": "0",
        "strict": "unofficial",  # For the boxes of 360-degree and stereo video.
    }


def with_coordinates(path: Path, container: Container) -> set[int]:
    """The subtitle streams that say where the clip was taken."""
    with opened(path, container) as (source, _):
        if not source.streams.subtitles:
            return set()
        packets = source.demux(source.streams.subtitles)
        return {own.stream_index for own in packets if own.size and COORDINATES.search(bytes(own))}


class Copy:
    """From one open file into another. The streams in `unwanted` are left out."""

    def __init__(
        self,
        source: InputContainer,
        video: VideoStream,
        output: OutputContainer,
        how: Rewrite,
        unwanted: set[int],
    ) -> None:
        self.source, self.video, self.output = source, video, output
        self.how, self.unwanted = how, unwanted
        self.streams: dict[int, Stream] = {}
        self.notes: list[str] = []
        self.encoder: VideoCodecContext
        self.times: list[int] = []  # Of each frame so far, in the old stream's ticks.
        self.durations: list[int] = []

    def add_streams(self, first: VideoFrame, is_grafted: bool) -> None:
        """With `is_grafted`, chapters, data tracks and cover art are put in afterwards."""
        is_stripped = self.how.strip_metadata
        for stream in self.source.streams:
            is_cover = Disposition.attached_pic in stream.disposition
            is_extra = is_cover or stream.type not in ("video", "audio", "subtitle")
            if stream is self.video:
                new, self.encoder, notes = add_video(
                    self.output, self.video, first, self.how.quality
                )
                self.notes += notes
                self._describe(new, stream)
            elif stream.index in self.unwanted:
                self.notes.append("its subtitles were dropped, because they give its location")
            elif not (is_extra and (is_stripped or is_grafted)):
                self._add_unchanged(stream, is_cover)
        if not is_stripped:
            self.output.metadata.update(self.source.metadata)
            if not is_grafted:
                self.output.set_chapters(self.source.chapters())

    def _add_unchanged(self, stream: Stream, is_cover: bool) -> None:
        holds_data = self.output.format.name == "mpegts"
        try:
            if is_cover or stream.type == "unknown" or (stream.type == "data" and not holds_data):
                raise ValueError("FFmpeg can't write it")
            self._describe(self.output.add_stream_from_template(stream, opaque=True), stream)
        except ValueError:
            name = "cover art" if is_cover else f"{stream.type} stream {stream.index}"
            self.notes.append(f"not carried over: its {name}")
        else:
            if stream.type == "video":
                self.notes.append(f"its video stream {stream.index} is kept but not recolored")

    def _describe(self, new: Stream, old: Stream) -> None:
        self.streams[old.index] = new
        new.id, new.disposition, new.time_base = old.id, old.disposition, old.time_base
        for tag, value in old.metadata.items():
            is_outdated = old is self.video and OUTDATED_TAG.match(tag)
            if tag == "language" or not (self.how.strip_metadata or is_outdated):
                new.metadata[tag] = value

    def write(self, painter: Painter) -> None:
        self.output.start_encoding()
        changes, tick = iter(self.how.changes), as_fraction(self.video.time_base or Fraction(1))
        tasks = (
            (frame, how := next(changes, None), painter.memo_for(how)) for frame in self._frames()
        )
        for number, frame in enumerate(self.how.run(painter.painted, tasks)):
            # Some encoders take only a steady rate, so the real times go onto their packets.
            frame.pts, frame.duration, frame.time_base = number, 1, self.encoder.time_base
            frame.pict_type = PictureType.NONE  # Or the encoder would copy the old one's choices.
            self._encode(frame, tick)
        self._encode(None, tick)
        new_tick = as_fraction(self.streams[self.video.index].time_base or tick)
        if any(time * tick % new_tick for time in self.times):
            self.notes.append(f"its frame times were rounded to {new_tick} of a second")

    def _encode(self, frame: VideoFrame | None, tick: Fraction) -> None:
        for packet in self.encoder.encode(frame):
            shown, decoded = packet.pts or 0, packet.dts or 0
            # Where frames are reordered, decoding starts before the first of them is shown.
            early = min(decoded, 0) * max(1, self.durations[0])
            packet.pts, packet.dts = self.times[shown], self.times[max(decoded, 0)] + early
            packet.stream, packet.time_base = self.streams[self.video.index], tick
            packet.duration = self.durations[shown]
            self.output.mux(packet)

    def _frames(self) -> Iterator[VideoFrame]:
        """The other streams' packets are passed on as they come."""
        decoder = Decoder(self.video)
        for packet in packets_of(self.source):
            if packet.stream is self.video:
                for frame in decoder.frames_in(packet):
                    time = frame.best_effort_timestamp
                    if self.times and (time is None or time <= self.times[-1]):
                        time = self.times[-1] + max(1, self.durations[-1])
                    self.times.append(time or 0)
                    self.durations.append(frame.duration)
                    yield frame
            elif packet.size and packet.stream_index in self.streams:
                packet.stream = self.streams[packet.stream_index]
                self.output.mux(packet)
