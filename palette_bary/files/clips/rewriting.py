"""Writes a video again: new frames, and all the other streams' packets as they were."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av import Packet, VideoFrame, VideoStream
from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream

from palette_bary.files.clips import mp4, timing
from palette_bary.files.clips.clip import Rewrite
from palette_bary.files.clips.containers import Container
from palette_bary.files.clips.decoding import (
    Decoder,
    as_clip_error,
    as_fraction,
    flags_of,
    opened,
    packets_of,
    url_of,
)
from palette_bary.files.clips.frames import Painter
from palette_bary.files.clips.layouts import PixelLayout
from palette_bary.files.clips.new_stream import NewStream
from palette_bary.files.clips.planes import Planes
from palette_bary.files.clips.read_back import Intent
from palette_bary.files.clips.stripping import KEPT_STREAM_TAGS, Stripper, name_of
from palette_bary.files.images.picture import Picture

# Matroska's statistics are of the old packets.
OUTDATED_TAG = re.compile("(BPS|NUMBER_OF_BYTES|_STATISTICS_).*")


def rewrite(
    path: Path, container: Container, target: Path, how: Rewrite, first: VideoFrame, blank: Picture
) -> list[str]:
    """`first` is the video's first frame, and `blank` a picture like those of its frames."""
    with opened(path, container) as (source, _):
        delays = timing.delays_of_parts(source)
    with as_clip_error("it can't be written"):
        donor = mp4.Donor(path) if container.reader == "mov" else None
        with opened(path, container) as (source, video):
            options = container.options | (mp4_options(donor, video) if donor else {})
            with av.open(url_of(target), "w", container.writer, None, {**options}) as output:
                copy = Copy(source, video, output, how, first)
                copy.add_streams(is_grafted=bool(donor and donor.has_whole_tracks))
                copy.write(timing.in_one_run(packets_of(source), delays), blank)
        notes = copy.notes
        if donor and not how.strip_metadata:
            notes += donor.graft_onto(target)
        if donor and donor.has_index_first:
            mp4.put_index_first(target)
    copy.intent.check(target, container)
    if len(delays) > 1:
        notes.append(f"it was joined from {len(delays)} parts, whose times now run on")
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


class Copy:
    """From one open file into another. `first` is the video's first frame."""

    def __init__(
        self,
        source: InputContainer,
        video: VideoStream,
        output: OutputContainer,
        how: Rewrite,
        first: VideoFrame,
    ) -> None:
        self.source, self.video, self.output = source, video, output
        self.how, self.first = how, first
        self.stripper = Stripper(source) if how.strip_metadata else None
        self.frame_times = timing.FrameTimes(video)
        self.streams: dict[int, Stream] = {}  # The new ones, by the old ones' numbers.
        self.last_times: dict[int, int] = {}  # Of the packets that have been passed on.
        self.playing: set[int] = set()  # The streams that are past their lead-in.
        self.notes: list[str] = []
        self.new_video: NewStream
        self.intent: Intent

    def add_streams(self, is_grafted: bool) -> None:
        """With `is_grafted`, chapters, data tracks and cover art are put in afterwards."""
        for stream in self.source.streams:
            is_cover = Disposition.attached_pic in stream.disposition
            is_extra = is_cover or stream.type not in ("video", "audio", "subtitle")
            if stream is self.video:
                self.new_video = NewStream(self.output, self.video, self.first, self.how.quality)
                self.notes += self.new_video.notes
                self._describe(self.new_video.stream, stream)
            elif self.stripper and not self.stripper.keeps(stream):
                continue
            elif not (is_extra and is_grafted):
                self._add_unchanged(stream, is_cover)
        if not self.stripper:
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
            self.notes.append(f"not carried over: its {name_of(stream)}")
        else:
            if stream.type == "video":
                self.notes.append(f"its {name_of(stream)} is kept but not recolored")

    def _describe(self, new: Stream, old: Stream) -> None:
        self.streams[old.index] = new
        new.id, new.disposition, new.time_base = old.id, old.disposition, old.time_base
        for tag, value in old.metadata.items():
            is_outdated = old is self.video and OUTDATED_TAG.match(tag)
            if tag in KEPT_STREAM_TAGS or not (self.stripper or is_outdated):
                new.metadata[tag] = value

    def write(self, packets: Iterable[Packet[Any]], blank: Picture) -> None:
        self.output.start_encoding()
        layout = self.new_video.layout
        painter = Painter(Planes(PixelLayout.of(self.first)), layout, blank, self.how.amount)
        self.intent = Intent(Planes(layout), self.how.quality)
        changes = iter(self.how.changes)

        def tasks() -> Iterator[tuple[Any, ...]]:
            for frame in self._frames(packets):
                change = next(changes, None)
                yield frame, change, painter.cache_for(change)

        for number, frame in enumerate(self.how.run(painter.painted, tasks())):
            self.intent.note(frame)
            self._mux_video(self.new_video.encode(frame, number))
        self._mux_video(self.new_video.drain())
        # A demuxer may take data for another kind, and miss an MPG's subtitles if they start late.
        unsure = ("data", "subtitle") if self.source.format.name == "mpeg" else ("data",)
        kinds = [self.streams[index].type for index in self.last_times]
        self.intent.streams.update(kind for kind in ("video", *kinds) if kind not in unsure)
        self.notes += self._notes_on_times() + (self.stripper.notes() if self.stripper else [])

    @property
    def _tick(self) -> Fraction:
        return as_fraction(self.video.time_base or Fraction(1))

    def _notes_on_times(self) -> list[str]:
        tick, new_tick = self._tick, as_fraction(self.new_video.stream.time_base or self._tick)
        if any(time * tick % new_tick for time in self.frame_times.times):
            return [f"its frame times were rounded to {new_tick} of a second"]
        return []

    def _mux_video(self, packets: Iterable[Packet[Any]]) -> None:
        times, durations = self.frame_times.times, self.frame_times.durations
        for packet in packets:
            shown, decoded = packet.pts or 0, packet.dts or 0
            # Where frames are reordered, decoding starts before the first of them is shown.
            early = min(decoded, 0) * max(1, durations[0])
            packet.pts, packet.dts = times[shown], times[max(decoded, 0)] + early
            packet.stream, packet.time_base = self.new_video.stream, self._tick
            packet.duration = durations[shown]
            self.output.mux(packet)

    def _frames(self, packets: Iterable[Packet[Any]]) -> Iterator[VideoFrame]:
        """The other streams' packets are passed on as they come."""
        decoder = Decoder(self.video)
        for packet in packets:
            if packet.stream is self.video:
                self.frame_times.note(packet)
                for frame in decoder.frames_in(packet):
                    self.frame_times.add(frame)
                    yield self.stripper.stripped(frame) if self.stripper else frame
            elif packet.size and packet.stream_index in self.streams:
                self._pass_on(packet)
        self.frame_times.end()

    def _pass_on(self, packet: Packet[Any]) -> None:
        index = packet.stream_index
        new = self.streams[index]
        if not packet.is_discard:
            self.playing.add(index)
        elif index in self.playing and new.type != "video":
            return  # An edit list cut it out, and the new file's can only hide a lead-in.
        if packet.dts is not None:
            self._keep_in_order(packet)
        packet.stream = new
        self.output.mux(packet)

    def _keep_in_order(self, packet: Packet[Any]) -> None:
        """Packets overlap at a cut, and muxers refuse a time that goes back."""
        index, time = packet.stream_index, packet.dts or 0
        may_coincide = av.format.Flags.ts_nonstrict in flags_of(self.output) or (
            self.streams[index].type in ("subtitle", "data")
        )
        if index in self.last_times:
            earliest = self.last_times[index] + (0 if may_coincide else 1)
            if time < earliest:
                time = packet.dts = earliest
                packet.pts = None if packet.pts is None else max(packet.pts, time)
        self.last_times[index] = time
