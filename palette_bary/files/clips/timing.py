"""When frames and packets are due, in files whose own times can't be taken as they are."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from av import Packet, VideoFrame, VideoStream
from av.container import InputContainer

from palette_bary.files.clips.decoding import as_fraction, may_be_joined, packets_of

# These say when a frame is decoded, but not when it is shown.
ONLY_DECODING_TIMES = ("asf", "avi")
LEAST_JUMP = Fraction(1, 10)  # In seconds. A smaller step back is a rough guess at a missing time.


class Span(NamedTuple):
    """In seconds."""

    start: Fraction
    end: Fraction


def with_parts(packets: Iterable[Packet[Any]]) -> Iterator[tuple[Packet[Any], int]]:
    """Each packet, and the number of its part. A new one begins where a stream's clock goes back.

    The streams get there one after another, so each has a count of its own.
    """
    parts: dict[int, int] = {}
    latest: dict[int, Fraction] = {}
    for packet in packets:
        stream, newest = packet.stream_index, max(parts.values(), default=0)
        parts.setdefault(stream, newest)
        if packet.dts is not None:
            time = packet.dts * as_fraction(packet.time_base)
            if time < latest.get(stream, time) - LEAST_JUMP:
                parts[stream] = max(parts[stream] + 1, newest)
            latest[stream] = time
        yield packet, parts[stream]


def delays_of_parts(source: InputContainer) -> list[Fraction]:
    """For a TS or MPG file that was joined from several: what makes each follow the last.

    It reads such a file to its end. The list has only a 0 if there are no joins.
    """
    spans: list[dict[int, Span]] = [{}]
    if may_be_joined(source):
        for packet, part in with_parts(packets_of(source)):
            if packet.dts is None or not packet.stream or packet.stream.type == "data":
                continue
            spans += [{} for _ in range(len(spans), part + 1)]
            tick = as_fraction(packet.time_base)
            span = Span(packet.dts * tick, (packet.dts + (packet.duration or 1)) * tick)
            so_far = spans[part].get(packet.stream_index, span)
            spans[part][packet.stream_index] = Span(so_far.start, span.end)
    delays = [Fraction(0)]
    for before, after in pairwise(spans):
        overlaps = [before[stream].end - after[stream].start for stream in before.keys() & after]
        delays.append(delays[-1] + max(overlaps, default=0))
    return delays


def in_one_run(packets: Iterable[Packet[Any]], delays: list[Fraction]) -> Iterator[Packet[Any]]:
    """A part's streams are all delayed alike, which keeps them in step."""
    for packet, part in with_parts(packets):
        if packet.size and (delay := delays[min(part, len(delays) - 1)]):
            ticks = round(delay / as_fraction(packet.time_base))
            packet.pts = None if packet.pts is None else packet.pts + ticks
            packet.dts = None if packet.dts is None else packet.dts + ticks
        yield packet


class FrameTimes:
    """The time and the duration of each frame so far, in its stream's ticks."""

    def __init__(self, stream: VideoStream) -> None:
        self.stream = stream
        self.times: list[int] = []
        self.durations: list[int] = []
        self._slots: list[int] = []  # The packets' times, where the frames have none.
        self._slot, self._lag = -1, 0

    def note(self, packet: Packet[Any]) -> None:
        """Call it before the packet is decoded."""
        has_started = bool(self._slots) or packet.is_keyframe
        has_slots = self.stream.container.format.name in ONLY_DECODING_TIMES
        if has_slots and has_started and packet.dts is not None:
            self._slots.append(packet.dts)

    def add(self, frame: VideoFrame) -> None:
        time = self._slot_of(frame) if self._slots else frame.best_effort_timestamp
        if self.times and (time is None or time <= self.times[-1]):
            time = self.times[-1] + max(1, self.durations[-1])
        self.times.append(time or 0)
        # An MP4 would hide a last frame that takes no time.
        self.durations.append(frame.duration or (self.durations[-1] if self.durations else 0))

    def end(self) -> None:
        """An AVI holds its last frame for as many ticks as its header has left."""
        if self.times and self.stream.container.format.name == "avi":
            self.durations[-1] = max(self.durations[-1], self.stream.frames - self.times[-1])

    def _slot_of(self, frame: VideoFrame) -> int | None:
        """A decoder that reorders gives each frame some packets late, with that packet's time."""
        self._slot += 1
        if frame.dts is not None:
            given_at = bisect_left(self._slots, frame.dts)
            if not self.times:
                self._lag = given_at
            self._slot = max(self._slot, given_at - self._lag)
        return self._slots[self._slot] if self._slot < len(self._slots) else None
