"""Opens a video file, and decodes it strictly: FFmpeg would hide damage and carry on."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av import Packet, VideoCodecContext, VideoFrame, VideoStream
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
PIXEL_LIMIT = {"max_pixels": str(MOST_FRAME_PIXELS)}
# WebM keeps alpha beside each packet, where FFmpeg's own decoders don't look.
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
# Told to stop at any error, these stop at a trim in an open GOP and at an unknown tag.
# H.264 marks its damaged frames instead.
TOO_STRICT = ("h264", "tiff")
# Where two TS files were joined, the demuxer doubts a packet this close before the keyframe.
PACKETS_AT_A_JOIN = 2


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
        confined = ONLY_THIS_MP4 if is_mp4 else ONLY_THIS_FILE
        source = av.open(url_of(path), "r", container.reader, {**PIXEL_LIMIT}, confined)
    with source:
        yield source, main_stream(source)


def main_stream(source: InputContainer) -> VideoStream:
    streams = (
        video for video in source.streams.video if Disposition.attached_pic not in video.disposition
    )
    if not (stream := next(streams, None)):
        raise FileError("it has no video")
    if "enc_key_id" in stream.metadata:
        raise FileError(ENCRYPTED)
    if stream.codec_context is None:
        raise FileError("its video codec can't be decoded")
    if stream.codec_context.width * stream.codec_context.height > MOST_FRAME_PIXELS:
        raise FileError(TOO_LARGE)
    stream.codec_context.thread_type = "AUTO"
    return stream


def flags_of(file: av.container.Container) -> av.format.Flags:
    return av.format.Flags(file.format.flags)


def may_be_joined(source: av.container.Container) -> bool:
    """TS and MPG files still play after `cat`."""
    return av.format.Flags.ts_discont in flags_of(source)


def packets_of(source: InputContainer, stream: VideoStream | None = None) -> Iterator[Packet[Any]]:
    """Of one stream or of all. Each stream's last one is empty, and drains its decoder."""
    with as_clip_error():
        for packet in source.demux(stream) if stream else source.demux():
            if packet.has_sidedata("encryption_info"):
                raise FileError(ENCRYPTED)
            yield packet


def decoder_for(stream: VideoStream) -> VideoCodecContext:
    context, codec = stream.codec_context, stream.codec_context.codec.canonical_name
    tags = {tag.lower(): value for tag, value in stream.metadata.items()}
    if codec in ALPHA_DECODERS and tags.get("alpha_mode") == "1":
        with_alpha = av.CodecContext.create(ALPHA_DECODERS[codec], "r")
        assert isinstance(with_alpha, VideoCodecContext)
        for tag in ("colorspace", "color_range", "color_trc", "color_primaries"):
            setattr(with_alpha, tag, getattr(context, tag))
        with_alpha.chroma_sample_location = context.chroma_sample_location
        with_alpha.pkt_timebase = stream.time_base
        context = with_alpha
    if not context.is_open:
        checks = "crccheck" if codec in TOO_STRICT else "crccheck+explode"
        context.options = {**PIXEL_LIMIT, "err_detect": checks}
    return context


class Decoder:
    """All of a stream's frames must be of one kind."""

    def __init__(self, stream: VideoStream) -> None:
        self.context, self.has_started = decoder_for(stream), False
        self.may_be_joined = may_be_joined(stream.container)
        self.packets_in_doubt = 0
        self.kind: tuple[int, int, str] | None = None

    def frames_in(self, packet: Packet[Any]) -> Iterator[VideoFrame]:
        self._check(packet)
        # A recording that was cut from a broadcast begins with frames that no player can show.
        self.has_started |= packet.is_keyframe
        with as_clip_error():
            frames = self.context.decode(packet) if self.has_started else []
        for frame in frames:
            kind = frame.width, frame.height, frame.format.name
            self.kind = self.kind or kind
            if frame.is_corrupt or frame.decode_error_flags:
                raise FileError(DAMAGED)
            if kind != self.kind:
                raise FileError("its frames change their size or their pixel format midway")
            yield frame

    def _check(self, packet: Packet[Any]) -> None:
        if packet.is_keyframe:
            self.packets_in_doubt = 0
        if packet.is_corrupt or self.packets_in_doubt:
            self.packets_in_doubt += 1
            is_last = not packet.size
            if is_last or self.packets_in_doubt > PACKETS_AT_A_JOIN * self.may_be_joined:
                raise FileError(DAMAGED)


def frames_of(source: InputContainer, stream: VideoStream) -> Iterator[VideoFrame]:
    """From where the file is now. Raises FileError if there are none."""
    decoder = Decoder(stream)
    for packet in packets_of(source, stream):
        yield from decoder.frames_in(packet)
    if not decoder.kind:
        raise FileError(f"{DAMAGED}: it has no frame that can be decoded")
