"""Opens a video file, and decodes it strictly: FFmpeg would hide damage and carry on."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av import Packet, VideoFrame, VideoStream
from av.container import InputContainer
from av.stream import Disposition

from palette_bary.errors import FileError
from palette_bary.files.clips import mp4
from palette_bary.files.clips.containers import Container, promised_size

MOST_FRAME_PIXELS = 40_000_000  # Enough for 8K.
TOO_LARGE = f"its frames are over {MOST_FRAME_PIXELS // 10**6} megapixels, which is the limit"
ONLY_THIS_FILE = {"protocol_whitelist": "file"}
ONLY_THIS_MP4 = ONLY_THIS_FILE | {"enable_drefs": "0"}  # PyAV warns of an option that goes unused.
DAMAGED = "the clip is damaged or truncated"
ENCRYPTED = "the clip is encrypted"


@contextmanager
def as_clip_error(what: str = DAMAGED) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        raise FileError(f"{what} ({error.strerror})") from error


def as_fraction(ratio: av.AVRational | Fraction) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator)


def url_of(path: Path) -> str:
    """With the protocol spelled out, FFmpeg takes the rest as a path, whatever it looks like."""
    return f"file:{path}"


@contextmanager
def opened(path: Path, container: Container) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The file and its main video stream."""
    with as_clip_error():
        with path.open("rb") as file:
            is_mp4 = container.reader == "mov"
            size = mp4.promised_size(file) if is_mp4 else promised_size(file, container)
        if size > path.stat().st_size:
            raise FileError("the clip is truncated")
        limit = {"max_pixels": str(MOST_FRAME_PIXELS)}
        confined = ONLY_THIS_MP4 if is_mp4 else ONLY_THIS_FILE
        source = av.open(url_of(path), "r", container.reader, limit, confined)
    with source:
        yield source, main_stream(source, limit)


def main_stream(source: InputContainer, options: dict[str, str]) -> VideoStream:
    streams = (
        own for own in source.streams.video if Disposition.attached_pic not in own.disposition
    )
    if not (stream := next(streams, None)):
        raise FileError("it has no video")
    if "enc_key_id" in stream.metadata:
        raise FileError(ENCRYPTED)
    if stream.codec_context is None:
        raise FileError("its video codec can't be decoded")
    if stream.codec_context.width * stream.codec_context.height > MOST_FRAME_PIXELS:
        raise FileError(TOO_LARGE)
    stream.codec_context.options = {**options, "err_detect": "crccheck+explode"}
    stream.codec_context.thread_type = "AUTO"
    return stream


def packets_of(
    source: InputContainer, stream: VideoStream | None = None
) -> Iterator["Packet[Any]"]:
    """Of one stream or of all. Each stream's last one is empty, and drains its decoder."""
    with as_clip_error():
        for packet in source.demux(stream) if stream else source.demux():
            if packet.has_sidedata("encryption_info"):
                raise FileError(ENCRYPTED)
            if packet.is_corrupt and packet.stream and packet.stream.type == "video":
                raise FileError(DAMAGED)
            yield packet


class Decoder:
    """All of a stream's frames must be of one kind."""

    def __init__(self, stream: VideoStream) -> None:
        self.stream, self.has_started = stream, False
        self.kind: tuple[int, int, str] | None = None

    def frames_in(self, packet: "Packet[Any]") -> Iterator[VideoFrame]:
        # A recording that was cut from a broadcast begins with frames that no player can show.
        self.has_started |= packet.is_keyframe
        with as_clip_error():
            frames = self.stream.decode(packet) if self.has_started else []
        for frame in frames:
            kind = frame.width, frame.height, frame.format.name
            self.kind = self.kind or kind
            if frame.is_corrupt:
                raise FileError(DAMAGED)
            if kind != self.kind:
                raise FileError("its frames change their size or their pixel format midway")
            yield frame


def frames_of(source: InputContainer, stream: VideoStream) -> Iterator[VideoFrame]:
    """From where the file is now. Raises FileError if there are none."""
    decoder = Decoder(stream)
    for packet in packets_of(source, stream):
        yield from decoder.frames_in(packet)
    if not decoder.kind:
        raise FileError(f"{DAMAGED}: it has no frame that can be decoded")
