"""What is written as itself, what everything else becomes, and what `--quality` means."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from av import VideoFrame, VideoStream

from palette_bary.files.clips import side_data
from palette_bary.files.clips.layouts import PixelLayout, Shape

DEFAULT_QUALITY = 90
QUALITIES = (1, 50, DEFAULT_QUALITY, 100)


class Encoder(NamedTuple):
    """FFmpeg's encoder `name`, and the codec that it writes.

    Attributes:
        formats: The pixel formats that it is given. The tests send each one through and back.
        levels: The value of each option in `knobs` at each of the QUALITIES.
        containers: The only ones that it is used for, if there are any.
    """

    codec: str
    name: str
    formats: str
    knobs: tuple[str, ...] = ()
    levels: tuple[int, ...] = ()
    options: dict[str, str] = {}  # noqa: RUF012
    containers: tuple[str, ...] = ()


CRF, QUANTIZER = ("crf",), ("qmin", "qmax")
YUV = "yuv420p yuv422p yuv444p"
YUV_10 = "yuv420p10le yuv422p10le yuv444p10le"
VPX_SPEED = {"cpu-used": "3", "deadline": "good"}
VP9_OPTIONS = VPX_SPEED | {"b": "0", "row-mt": "1"}
MPEG_LEVELS, MPEG_OPTIONS = (31, 8, 1, 1), {"b": "100M", "g": "12"}

H264 = Encoder("h264", "libx264", f"{YUV} {YUV_10}", CRF, (45, 28, 16, 6))
AV1 = Encoder("av1", "libsvtav1", "yuv420p yuv420p10le", CRF, (63, 40, 14, 4), {"preset": "7"})
# The profile of each encoder that has no knobs sets its quality, or it is lossless.
PRORES = Encoder("prores", "prores_ks", "yuv422p10le yuv444p10le yuva444p10le")
PNG = Encoder("png", "png", "rgb24 rgba rgb48be rgba64be gray gray16be")
FFV1 = Encoder(
    "ffv1",
    "ffv1",
    f"{YUV} yuv411p {YUV_10} yuv422p16le yuv444p12le yuv444p16le yuva420p yuva444p yuva444p16le "
    "bgr0 bgra gbrp10le gbrp12le gbrp16le gbrap16le gray gray10le gray12le gray16le",
    options={"level": "3", "g": "1"},
)
ENCODERS = (
    H264,
    H264._replace(name="libx264rgb", formats="rgb24"),
    Encoder(
        "hevc",
        "libx265",
        f"{YUV} {YUV_10} yuv420p12le yuv444p12le gbrp gbrp10le gray gray10le gray12le",
        CRF,
        (45, 28, 15, 6),
        {"preset": "fast"},
    ),
    AV1,
    Encoder(
        "vp9", "libvpx-vp9", "yuv420p yuv444p yuva420p gbrp", CRF, (63, 38, 12, 2), VP9_OPTIONS
    ),
    Encoder(
        "vp8", "libvpx", "yuv420p yuva420p", QUANTIZER, (63, 34, 6, 0), VPX_SPEED | {"b": "1G"}
    ),
    Encoder("mjpeg", "mjpeg", "yuvj420p yuvj422p yuvj444p", QUANTIZER, MPEG_LEVELS, {"b": "2G"}),
    Encoder("mpeg1video", "mpeg1video", "yuv420p", QUANTIZER, MPEG_LEVELS, MPEG_OPTIONS),
    Encoder("mpeg2video", "mpeg2video", "yuv420p yuv422p", QUANTIZER, MPEG_LEVELS, MPEG_OPTIONS),
    Encoder("mpeg4", "mpeg4", "yuv420p", QUANTIZER, MPEG_LEVELS, MPEG_OPTIONS),
    PRORES,
    Encoder("dnxhd", "dnxhd", "yuv422p yuv422p10le yuv444p10le gbrp10le"),
    Encoder("cfhd", "cfhd", "yuv422p10le gbrp12le"),
    Encoder("dvvideo", "dvvideo", "yuv411p yuv420p yuv422p"),
    FFV1,
    Encoder("huffyuv", "huffyuv", "yuv422p rgb24 bgra"),
    Encoder("utvideo", "utvideo", f"{YUV} gbrp gbrap"),
    PNG,
    Encoder("qtrle", "qtrle", "rgb24 argb"),
    Encoder("v210", "v210", "yuv422p10le"),
    # Each container has its own few names for uncompressed layouts.
    Encoder("rawvideo", "rawvideo", "bgr24 bgra yuv420p yuyv422 uyvy422 gray", containers=("avi",)),
    Encoder("rawvideo", "rawvideo", "rgb24 argb uyvy422", containers=("mov",)),
    Encoder("rawvideo", "rawvideo", "yuv420p yuyv422 gray", containers=("matroska",)),
)
# What these codecs decode to is not among what their encoders take, for the very same kind of clip.
# ProRes 4444 decodes to 12 bits whatever it was made from, and is written from 10.
ENCODED_AS = {
    ("h264", "gbrp"): "rgb24",
    ("huffyuv", "bgr0"): "rgb24",
    ("prores", "yuv444p12le"): "yuv444p10le",
    ("prores", "yuva444p12le"): "yuva444p10le",
}
ARCHIVAL = ("ffvhuff", "huffyuv", "lagarith", "magicyuv", "utvideo")  # Chosen to lose nothing.
PRORES_PROFILES = ("apco", "apcs", "apcn", "apch", "ap4h", "ap4x")
DNXHR_BY_FORMAT = {"yuv422p": "dnxhr_hq", "yuv422p10le": "dnxhr_hqx"}


class Encoding(NamedTuple):
    """`is_like_the_old` if it has the old stream's codec and kind of pixels."""

    encoder: Encoder
    layout: PixelLayout
    is_like_the_old: bool = False


def encodings_for(
    codec: str, old: PixelLayout, container: str, first: VideoFrame
) -> Iterator[Encoding]:
    """The best first. An encoder may yet refuse the frames' size or rate."""
    same = ENCODED_AS.get((codec, old.format), old.format)
    for encoder in ENCODERS:
        if encoder.codec != codec or container not in (encoder.containers or [container]):
            continue
        formats = encoder.formats.split()
        if same in formats or same.replace("yuvj", "yuv") in formats:
            yield Encoding(encoder, old.in_format(same), is_like_the_old=True)
            continue
        layout = layout_for(encoder, old, formats)
        if layout and not any(old.shape.losses_in(layout.shape)):
            yield Encoding(encoder, layout)
    encoder = fallback_for(codec, old.shape, container)
    formats = encoder.formats.split()
    if encoder is H264:
        formats = [name for name in formats if fits(Shape.named(name), first)]
    if layout := layout_for(encoder, old, formats):
        yield Encoding(encoder, layout)


def fallback_for(codec: str, shape: Shape, container: str) -> Encoder:
    """H.264, unless the container can't hold it, or holds something that loses less."""
    if container == "webm":
        return AV1
    if shape.has_alpha or shape.bits > 10 or codec in ARCHIVAL:
        if container in ("matroska", "avi"):
            return FFV1
        if container == "mov":
            return PNG if shape.is_rgb else PRORES
    return H264


def fits(shape: Shape, frame: VideoFrame) -> bool:
    """H.264 has no half samples of chroma."""
    return frame.width % shape.chroma[0] == 0 and frame.height % shape.chroma[1] == 0


def layout_for(encoder: Encoder, old: PixelLayout, formats: list[str]) -> PixelLayout | None:
    if not (name := old.shape.nearest_among(formats)):
        return None
    layout = old.in_format(name)
    # ProRes has no full range, and AVI no way to say that YUV has it, as gray does unasked.
    is_no_longer_gray = old.shape.is_gray and not layout.shape.is_gray and not encoder.knobs
    if encoder is PRORES or (is_no_longer_gray and not layout.shape.is_rgb):
        return layout._replace(is_full_range=False)
    return layout


def at_quality(levels: tuple[int, ...], quality: int | None) -> int:
    return round(np.interp(quality or DEFAULT_QUALITY, QUALITIES, levels))


def options_for(
    encoding: Encoding, stream: VideoStream, first: VideoFrame, quality: int | None
) -> dict[str, str]:
    encoder, layout = encoding.encoder, encoding.layout
    options = encoder.options | {
        knob: str(at_quality(encoder.levels, quality)) for knob in encoder.knobs
    }
    profile = (stream.profile or "") if encoding.is_like_the_old else ""
    profile = profile.lower().removeprefix("constrained ")
    if encoder.codec == "h264":
        options["x264-params"] = side_data.hdr_parameters(first, "mastering-display", "cll")
        if profile in ("baseline", "main"):  # Old players take no other.
            options["profile"] = profile
    elif encoder.codec == "hevc":
        hdr = side_data.hdr_parameters(first, "master-display", "max-cll")
        options["x265-params"] = f"log-level=none:{hdr}"
    elif encoder is AV1:
        options["svtav1-params"] = side_data.hdr_parameters(
            first, "mastering-display", "content-light", as_integers=False
        )
    elif encoder.codec == "vp8" and layout.shape.has_alpha:
        options["auto-alt-ref"] = "0"  # Its hidden frames would have no alpha.
    elif encoder is PRORES:
        tag, usual = stream.codec_context.codec_tag, "apch" if "422" in layout.format else "ap4h"
        is_kept = tag in PRORES_PROFILES and tag[:3] == usual[:3]
        options["profile"] = str(PRORES_PROFILES.index(tag if is_kept else usual))
    elif encoder is FFV1 and (first.width % 4 or first.height % 4):
        options["level"] = "1"  # The slices of level 3 would leave out the last of the chroma.
    elif encoder.codec == "dnxhd":
        usual = DNXHR_BY_FORMAT.get(layout.format, "dnxhr_444")
        options["profile"] = profile.replace(" ", "_") if profile.startswith("dnxhr") else usual
    return options
