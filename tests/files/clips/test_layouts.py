"""Every layout that is written as itself, and the fallbacks, through a gentle LUT and back."""

import os
import struct
import sys
import zlib
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
import pytest

from palette_bary import apply
from palette_bary.color.lut import grid
from palette_bary.files.clips.encoders import ENCODERS
from palette_bary.files.clips.priority import thread_numbers
from tests.clips import ffmpeg, lut_file, needs_ffmpeg, video_of
from tests.helpers import photo

pytestmark = needs_ffmpeg

GAINS, LIFTS = np.float32([0.9, 1, 0.8]), np.float32([0.08, -0.04, 0.06])
SUFFIXES = {"vp8": "webm", "vp9": "webm", "matroska": "mkv", "mpeg1video": "mpg"} | {
    **dict.fromkeys(["h264", "hevc", "av1", "mpeg4"], "mp4"),
    **dict.fromkeys(["prores", "dnxhd", "cfhd", "png", "qtrle", "v210", "mov"], "mov"),
    **dict.fromkeys(["mjpeg", "dvvideo", "huffyuv", "utvideo", "avi"], "avi"),
}
LOSSLESS = ("ffv1", "huffyuv", "utvideo", "png", "qtrle", "v210", "rawvideo")
EVEN_ONLY = ("h264", "hevc", "av1", "mpeg2video", "huffyuv", "utvideo", "v210", "rawvideo")
# How ffmpeg makes a clip that is good enough to compare with.
OPTIONS = {
    "libx264": "-crf 4 -preset ultrafast",
    "libx264rgb": "-crf 4 -preset ultrafast",
    "libx265": "-crf 4 -preset ultrafast -x265-params log-level=none",
    "libsvtav1": "-c:v libaom-av1 -crf 4 -cpu-used 8 -usage realtime",
    "libvpx-vp9": "-crf 4 -b:v 0 -cpu-used 8",
    "libvpx": "-b:v 9M -qmax 4 -auto-alt-ref 0",
    **dict.fromkeys(["mjpeg", "mpeg1video", "mpeg2video", "mpeg4"], "-q:v 1 -qmin 1"),
    "dnxhd yuv422p": "-profile:v dnxhr_hq",
    "dnxhd yuv422p10le": "-profile:v dnxhr_hqx",
    "dnxhd gbrp10le": "-profile:v dnxhr_444",
    "dnxhd yuv444p10le": "-profile:v dnxhr_444",
}
SIZES = {"dvvideo": (576, 720), "dnxhd": (120, 256), "cfhd": (64, 96)}


def gentle_lut():
    return lut_file(grid(2) * GAINS + LIFTS)


def seeded_frames(name, size=None, step=1):
    """RGBA. The size, the length and the place in the photo follow from the name."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    height, width = size or rng.integers(66, 100, 2) // step * step
    top, left = rng.integers(0, 100, 2)
    scene = np.tile(photo("chelsea", 1) * 0.7 + 40, (3, 3, 1))
    frames = np.empty((2 if size else rng.integers(3, 7), height, width, 4), np.uint8)
    for number, frame in enumerate(frames):
        # Each is brighter than the last, so that one in the wrong place shows.
        frame[..., :3] = scene[top : top + height, left + number :][:, :width] + 6 * number
        frame[..., 3] = np.linspace(10 * number, 255, width)
    return frames


def write_clips(frames, outputs):
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    ffmpeg(f"-f rawvideo -pix_fmt rgba -s {size} -i - {' '.join(outputs)}", frames.tobytes())


def shown(paths, shape):
    """Every frame of each clip as RGBA, in levels. One ffmpeg reads them all, to save time."""
    inputs, outputs = [], []
    for number, path in enumerate(paths):
        inputs.append(f"{decoder_of(path)} -i {path}")
        exact = "-sws_flags accurate_rnd+full_chroma_int -vsync passthrough"
        outputs.append(f"-map {number}:v {exact} -f rawvideo -pix_fmt rgba {number}.raw")
    ffmpeg(" ".join(inputs + outputs))
    raws = [np.fromfile(f"{number}.raw", np.uint8) for number in range(len(paths))]
    return [raw.reshape(shape).astype(np.float32) for raw in raws]


def decoder_of(path):
    """Only libvpx sees the alpha in a WebM."""
    with av.open(str(path)) as clip:
        has_alpha = "alpha_mode" in map(str.lower, clip.streams.video[0].metadata)
    decoders = {"vp8": "-c:v libvpx", "vp9": "-c:v libvpx-vp9"}
    return decoders.get(kind_of(path)[0], "") if has_alpha else ""


def kind_of(path):
    with av.open(str(path)) as clip:
        context = clip.streams.video[0].codec_context
        return context.codec.canonical_name, context.pix_fmt


def assert_recolored(before, after, tolerance, path, bias=1.2):
    expected = before.copy()
    expected[..., :3] = before[..., :3] * GAINS + 255 * LIFTS
    if kind_of(path)[1].startswith("gray"):
        expected[..., :3] = (expected[..., :3] @ [0.299, 0.587, 0.114])[..., None]
    gaps = after - expected.clip(0, 255)
    assert np.abs(gaps).mean((1, 2)).max() < tolerance, path
    assert np.abs(gaps.mean((0, 1, 2))).max() < bias, path


@pytest.mark.parametrize(
    "encoder", ENCODERS, ids=lambda encoder: "-".join([encoder.name, *encoder.containers])
)
def test_each_layout_comes_back_as_itself_with_every_frame_recolored(encoder):
    suffix = SUFFIXES.get(next(iter(encoder.containers), encoder.codec), "mkv")
    step = 2 if encoder.codec in EVEN_ONLY else 1
    frames = seeded_frames(encoder.name + suffix, SIZES.get(encoder.codec), step)
    paths, outputs = [], []
    for layout in encoder.formats.split():
        options = OPTIONS.get(f"{encoder.name} {layout}") or OPTIONS.get(encoder.name, "")
        paths.append(f"{layout}.{suffix}")
        outputs.append(f"-c:v {encoder.name} {options} -pix_fmt {layout} {paths[-1]}")
    write_clips(frames, outputs)
    files = apply(gentle_lut(), paths).files
    assert [file.error for file in files] == [None] * len(paths)
    clips = shown([path for file in files for path in (file.input, file.output)], frames.shape)
    for file, before, after in zip(files, clips[::2], clips[1::2], strict=True):
        assert kind_of(file.output) == kind_of(file.input)
        assert all("stored as gray" in warning for warning in file.warnings)
        assert_recolored(before, after, 1.2 if encoder.codec in LOSSLESS else 3, file.output)
        if any(part.is_alpha for part in av.VideoFormat(file.input.stem).components):
            assert np.abs(after[..., 3] - frames[..., 3]).mean() < 2


OTHERS = [
    ("a.mov", "qtrle -pix_fmt rgb555be", "qtrle", "rgb24"),
    ("a.mov", "png -pix_fmt pal8", "png", "rgb24"),
    ("a.avi", "rawvideo -pix_fmt pal8", "rawvideo", "bgr24"),
    ("a.mkv", "ffv1 -pix_fmt yuv420p12le", "ffv1", "yuv444p12le"),
    ("a.mov", "rawvideo -pix_fmt bgra", "rawvideo", "argb"),
    ("a.avi", "mjpeg -q:v 1 -pix_fmt yuv420p -strict -1", "mjpeg", "yuvj420p"),
    ("a.avi", "ffv1 -pix_fmt ya8", "ffv1", "yuva420p"),
    ("a.mkv", "huffyuv -pix_fmt yuv422p", "ffv1", "yuv422p"),
    ("a.avi", "zmbv -pix_fmt bgr0", "h264", "yuv444p"),
    ("a.mov", "svq1", "h264", "yuv420p"),
    ("a.flv", "flv -q:v 1", "h264", "yuv420p"),
    ("a.wmv", "wmv2 -q:v 1", "h264", "yuv420p"),
    ("a.avi", "jpegls -pix_fmt gray", "h264", "yuvj420p"),
    ("a.mov", "v410", "h264", "yuv444p10le"),
    ("a.mxf", "jpeg2000 -pix_fmt rgb24", "h264", "yuv444p"),
    ("odd.mkv", "libtheora -q:v 10 -pix_fmt yuv420p", "h264", "yuv444p"),
    ("a.webm", "libvpx-vp9 -crf 4 -cpu-used 8 -pix_fmt yuv420p10le", "av1", "yuv420p10le"),
    ("a.avi", "magicyuv -pix_fmt gbrap", "ffv1", "bgra"),
    ("a.mkv", "ffvhuff -pix_fmt yuv444p16le", "ffv1", "yuv444p16le"),
    ("a.mov", "tiff -pix_fmt rgba64le", "png", "rgba64be"),
    ("a.mov", "png -pix_fmt ya8", "prores", "yuva444p12le"),
]


@pytest.mark.parametrize(("name", "options", "codec", "layout"), OTHERS)
def test_any_other_layout_becomes_one_that_holds_it(name, options, codec, layout):
    frames = seeded_frames(options, (67, 81) if "odd" in name else (64, 80))
    write_clips(frames, [f"-c:v {options} {name}"])
    # At the usual quality, the encoder's own loss varies by machine, and is near the tolerance.
    (file,) = apply(gentle_lut(), name, quality=100).files
    assert file.error is None and kind_of(file.output) == (codec, layout)
    assert "became" in file.warnings[0] or "its pixel format went" in file.warnings[0]
    assert_recolored(*shown([name, file.output], frames.shape), 3, file.output)


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("swapped.avi", "rawvideo -pix_fmt yuv420p -vtag YV12", (64, 80)),
        ("dvcpro-hd.mov", "dvvideo -pix_fmt yuv422p -r 50", (720, 960)),
    ],
)
def test_a_codecs_tag_still_says_what_it_holds(name, options, size):
    frames = seeded_frames(name, size)
    write_clips(frames, [f"-c:v {options} {name}"])
    output = apply(gentle_lut(), name).files[0].output
    assert_recolored(*shown([name, output], (-1, *size, 4)), 4, output, bias=3)


def test_rgb_that_becomes_h264_says_what_its_matrix_is():
    ffmpeg("-f lavfi -i color=0x20c040:s=64x48:d=0.1,format=rgb24 -c:v zmbv -pix_fmt bgr0 a.avi")
    output = apply(lut_file(), "a.avi").files[0].output
    video = video_of(output)
    assert (video["color_space"], video["color_range"]) == ("bt709", "tv")
    assert np.abs(shown([output], (-1, 4))[0] - [0x20, 0xC0, 0x40, 255]).max() <= 2


def test_alpha_that_its_container_cannot_hold_is_refused_by_name():
    write_clips(seeded_frames("alpha", (64, 80)), ["-c:v png -pix_fmt ya8 a.mp4"])
    (file,) = apply(lut_file(), "a.mp4").files
    assert "no other codec can hold its alpha in mp4" in file.error and file.output is None


def element(identifier, data):
    """Of Matroska."""
    return bytes.fromhex(identifier) + bytes([0x80 | len(data)]) + data


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "av1"), ("a.mkv", "h264")])
def test_ten_bit_vp9_keeps_its_depth_and_its_mastering_display(name, codec):
    values = [0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329, 1000, 0.005]
    display = [
        element(f"55d{at:x}", struct.pack(">f", value)) for at, value in enumerate(values, 1)
    ]
    light = element("55bc", (900).to_bytes(2)) + element("55bd", (300).to_bytes(2))
    colors = element("e0", element("55b0", light + element("55d0", b"".join(display))))
    # ffmpeg can't be told these, so they take the place of a title of the same length.
    title = b"x" * (len(colors) - 3)
    options = f"-c:v libvpx-vp9 -pix_fmt yuv420p10le -metadata:s:v title={title.decode()}"
    write_clips(seeded_frames("hdr", (64, 80)), [f"{options} {name}"])
    Path(name).write_bytes(Path(name).read_bytes().replace(element("536e", title), colors))
    output = apply(lut_file(), name).files[0].output
    assert kind_of(output) == (codec, "yuv420p10le")
    with av.open(str(output)) as clip:
        entries = next(clip.decode()).side_data
        numbers = np.frombuffer(entries["MASTERING_DISPLAY_METADATA"], np.int32, 20)
        assert struct.unpack("2I", entries["CONTENT_LIGHT_LEVEL"]) == (900, 300)
    ratios = numbers[::2] / numbers[1::2]
    np.testing.assert_allclose(ratios, [*values[:8], 0.005, 1000], atol=1e-4)


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="only root may be real-time")
def test_writing_av1_makes_no_thread_real_time():
    options, policies = "libaom-av1 -cpu-used 8 -usage realtime -pix_fmt yuv420p", set()
    write_clips(seeded_frames(options, (64, 80)), [f"-c:v {options} a.mkv"])

    def note(*_):
        for thread in thread_numbers():
            with suppress(ProcessLookupError):
                policies.add(os.sched_getscheduler(thread))

    (file,) = apply(gentle_lut(), "a.mkv", on_progress=note).files
    assert kind_of(file.output)[0] == "av1" and policies == {os.SCHED_OTHER}
