"""Which encoder writes each codec, and what `--quality` means to it."""

import os
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
from av import VideoCodecContext, VideoFrame, VideoStream
from av.codec.context import Flags
from av.container import OutputContainer

from palette_bary.errors import FileError
from palette_bary.files.clips import side_data
from palette_bary.files.clips.decoding import as_fraction

DEFAULT_QUALITY = 90
QUALITIES = (1, 50, DEFAULT_QUALITY, 100)
NO_REORDERING = ("asf", "avi", "flv")  # These could only hold it by delaying every frame.


class Encoder(NamedTuple):
    """`levels` has the value of each option in `knobs` at each of the QUALITIES."""

    name: str
    knobs: tuple[str, ...] = ()
    levels: tuple[int, ...] = ()
    options: dict[str, str] = {}  # noqa: RUF012


CRF, QUANTIZER = ("crf",), ("qmin", "qmax")
H264 = Encoder("libx264", CRF, (45, 28, 16, 6))
VPX_SPEED = {"cpu-used": "3", "deadline": "good"}
ENCODERS = {
    "h264": H264,
    "hevc": Encoder("libx265", CRF, (45, 28, 15, 6), {"preset": "fast"}),
    "av1": Encoder("libsvtav1", CRF, (63, 40, 14, 4), {"preset": "7"}),
    "vp9": Encoder("libvpx-vp9", CRF, (63, 38, 12, 2), VPX_SPEED | {"b": "0", "row-mt": "1"}),
    "vp8": Encoder("libvpx", QUANTIZER, (63, 34, 6, 0), VPX_SPEED | {"b": "1G"}),
    "mjpeg": Encoder("mjpeg", QUANTIZER, (31, 8, 1, 1), {"b": "2G"}),
    **{
        name: Encoder(name, QUANTIZER, (31, 8, 1, 1), {"b": "100M", "g": "12"})
        for name in ("mpeg1video", "mpeg2video", "mpeg4")
    },
    # The profile of each of these sets its quality, or it is lossless.
    "prores": Encoder("prores_ks"),
    "ffv1": Encoder("ffv1", options={"level": "3", "g": "1"}),
    **{
        name: Encoder(name)
        for name in [
            "cfhd",
            "dnxhd",
            "dvvideo",
            "ffvhuff",
            "huffyuv",
            "png",
            "qtrle",
            "rawvideo",
            "utvideo",
            "v210",
        ]
    },
}
PRORES_PROFILES = ("apco", "apcs", "apcn", "apch", "ap4h", "ap4x")
DNXHR_BY_FORMAT = {"yuv422p": "dnxhr_hq", "yuv422p10le": "dnxhr_hqx"}


def nearest_format(name: str, wanted: av.VideoFormat) -> str:
    """Of those that the encoder takes."""

    def traits(own: av.VideoFormat) -> tuple[object, ...]:
        planes = tuple(component.plane for component in own.components)
        chroma = own.chroma_width(64), own.chroma_height(64)
        return own.is_rgb, len(planes), chroma, own.components[0].bits > 8, planes

    def likeness(own: av.VideoFormat) -> list[bool]:
        alike = [ours == theirs for ours, theirs in zip(traits(own), traits(wanted), strict=True)]
        return [own.name == wanted.name, *alike]

    formats = av.Codec(name, "w").video_formats
    return max(formats, key=likeness).name if formats else wanted.name


def options_for(
    encoder: Encoder, stream: VideoStream, first: VideoFrame, quality: int | None
) -> dict[str, str]:
    options = dict(encoder.options)
    for knob in encoder.knobs:
        options[knob] = str(round(np.interp(quality or DEFAULT_QUALITY, QUALITIES, encoder.levels)))
    profile = (stream.profile or "").lower()
    if encoder.name == "libx264" and profile.removeprefix("constrained ") in ("baseline", "main"):
        options["profile"] = profile.removeprefix("constrained ")  # Old players take no other.
    elif encoder.name == "libx265":
        options["x265-params"] = ":".join(["log-level=none", *side_data.x265_hdr_parameters(first)])
    elif encoder.name == "prores_ks":
        tag = stream.codec_context.codec_tag
        options["profile"] = str(PRORES_PROFILES.index(tag if tag in PRORES_PROFILES else "apch"))
    elif encoder.name == "ffv1" and (first.width % 4 or first.height % 4):
        options["level"] = "1"  # The slices of level 3 would leave out the last of the chroma.
    elif encoder.name == "dnxhd":
        usual = DNXHR_BY_FORMAT.get(first.format.name, "dnxhr_444")
        options["profile"] = profile.replace(" ", "_") if profile.startswith("dnxhr") else usual
    return options


def configure(
    context: VideoCodecContext,
    options: dict[str, str],
    stream: VideoStream,
    first: VideoFrame,
    output: OutputContainer,
) -> None:
    """To write frames like the stream's, and then open it. It knows frames by their numbers."""
    context.width, context.height = first.width, first.height
    context.pix_fmt = nearest_format(context.name, first.format)
    rate = as_fraction(stream.average_rate or stream.guessed_rate or Fraction(30))
    context.framerate, context.time_base = rate, 1 / rate.limit_denominator(1001)
    if stream.sample_aspect_ratio:
        context.sample_aspect_ratio = stream.sample_aspect_ratio
    for tag in ("colorspace", "color_range", "color_trc", "color_primaries"):
        setattr(context, tag, getattr(first, tag))
    context.field_order = stream.codec_context.field_order
    if output.format.name in NO_REORDERING:
        context.max_b_frames = 0
    if first.interlaced_frame:
        context.flags |= Flags.interlaced_dct | Flags.interlaced_me
    if av.format.Flags.global_header in av.format.Flags(output.format.flags):
        context.flags |= Flags.global_header
    context.options, context.thread_type = {**options}, "AUTO"
    context.open()


def add_video(
    output: OutputContainer, stream: VideoStream, first: VideoFrame, quality: int | None
) -> tuple[VideoStream, VideoCodecContext, list[str]]:
    """The new stream, its open encoder, and notes on what differs from the old."""
    os.environ.setdefault("SVT_LOG", "1")  # Otherwise it prints a page of its settings.
    codec, notes = stream.codec_context.codec.canonical_name, []
    encoder, context = ENCODERS.get(codec), None
    if encoder and codec == "h264" and first.format.is_rgb:
        encoder = H264._replace(name="libx264rgb")
    if encoder:
        with suppress(av.FFmpegError, av.codec.codec.UnknownCodecError):
            own = av.CodecContext.create(encoder.name, "w")
            assert isinstance(own, VideoCodecContext)
            configure(own, options_for(encoder, stream, first, quality), stream, first, output)
            context = own
    if not (encoder and context):
        if "libx264" not in output.supported_codecs:
            raise FileError(f"such {codec} can't be written, and its container can't hold H.264")
        encoder = H264
        notes.append(f"it became H.264, because such {codec} can't be written")
    elif quality and not encoder.knobs:
        notes.append(f"--quality doesn't apply to {codec}")
    lost = side_data.named_in(first, side_data.LOST)

    if context and not side_data.is_dolby_vision(first):
        # A copy of the old stream has all that the container said about it.
        new = output.add_stream_from_template(stream, opaque=True)
        new.codec_context.extradata = context.extradata
        new.codec_context.framerate = context.framerate
        if context.sample_aspect_ratio:
            new.codec_context.sample_aspect_ratio = context.sample_aspect_ratio
    else:
        added = output.add_stream(encoder.name)
        assert isinstance(added, VideoStream)
        new, options = added, options_for(encoder, stream, first, quality)
        configure(new.codec_context, options, stream, first, output)
        new.set_display_matrix(side_data.display_matrix(first))
        lost += side_data.named_in(first, side_data.IN_THE_CONTAINER)
        context = new.codec_context
    if context.codec.canonical_name == codec and stream.codec_context.codec_tag.isalnum():
        new.codec_context.codec_tag = stream.codec_context.codec_tag.replace("dvh", "hvc")
    if context.pix_fmt != first.format.name and codec != "prores":  # Which decodes to any depth.
        notes.append(f"its pixel format went from {first.format.name} to {context.pix_fmt}")
    return new, context, notes + [f"not carried over: {name}" for name in lost]
