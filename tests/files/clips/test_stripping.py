from pathlib import Path

import av
import pytest

from palette_bary import apply
from tests.clips import (
    H264,
    TONE,
    description,
    ffmpeg,
    lut_file,
    make_clip,
    needs_ffmpeg,
    pan,
    probe,
)
from tests.helpers import save_png

pytestmark = needs_ffmpeg

PLACE = b"4723.8620N"


def stripped(path):
    (file,) = apply(lut_file(), path, strip_metadata=True, overwrite=True).files
    return file


@pytest.mark.parametrize(("name", "subtitles"), [("a.mp4", "mov_text"), ("a.mkv", "srt")])
def test_only_the_picture_and_the_sound_stay(name, subtitles):
    Path("a.srt").write_bytes(b"1\n00:00:00,000 --> 00:00:00,300\n$GPRMC," + PLACE + b"\n")
    clip, place = make_clip("in.mp4"), PLACE.decode()
    streams = f"-map 0 -map 1 -map 2 -map 0 -c copy -c:a aac -c:s {subtitles}"
    tags = f"-metadata comment={place} -metadata:s:a title={place} -metadata:s:a language=fra"
    ffmpeg(f"-i {clip} {TONE} -i a.srt {streams} {tags} -metadata:s:v rotate=90 {name}")
    file = stripped(name)
    assert PLACE not in file.output.read_bytes()
    assert file.warnings == ("--strip-metadata dropped: tags, subtitle stream 2, video stream 3",)
    video, audio = probe(file.output)["streams"]
    assert (video["codec_type"], audio["tags"]["language"]) == ("video", "fra")
    assert description(file.output)["0 matrix"] == description(name)["0 matrix"]


def user_data(kind, payload):
    """An H.264 unit with one SEI message."""
    return b"\0\0\0\x01\x06" + bytes([kind, len(payload)]) + payload + b"\x80"


def captions_in(path):
    with av.open(str(path)) as clip:
        return [bytes(frame.side_data.get("A53_CC") or b"") for frame in clip.decode(video=0)]


def test_data_inside_frames_goes():
    pairs = b"".join(b"\xfc" + PLACE[at : at + 2] for at in range(0, len(PLACE), 2))
    captions = user_data(4, b"\xb5\x00\x31GA94\x03\x45\xff" + pairs + b"\xff")
    data = make_clip("a.h264", H264).read_bytes()
    at = data.index(b"\0\0\x01\x65")
    Path("a.h264").write_bytes(data[:at] + captions + user_data(5, b"u" * 16 + PLACE) + data[at:])
    ffmpeg("-i a.h264 -c copy a.mp4")
    assert captions_in(apply(lut_file(), "a.mp4").files[0].output)[0] == pairs
    file = stripped("a.mp4")
    assert not any(captions_in(file.output)) and PLACE not in file.output.read_bytes()
    assert "closed captions" in file.warnings[0] and "user data in its frames" in file.warnings[0]


def test_exif_inside_frames_goes():
    exif = b"MM\0*\0\0\0\x08\0\x01\x01\x0e\0\x02\0\0\0\x0b\0\0\0\x1a\0\0\0\0" + PLACE + b"\0"
    save_png(pan(1)[0], "a.png", (b"eXIf", exif))
    ffmpeg("-i a.png -c copy a.mov")
    assert PLACE in Path("a.mov").read_bytes()
    file = stripped("a.mov")
    assert PLACE not in file.output.read_bytes() and "EXIF in its frames" in file.warnings[0]


def test_a_stripped_webm_keeps_its_alpha():
    make_clip("a.webm", "-c:v libvpx-vp9 -cpu-used 8 -vf format=yuva420p,lutyuv=a=99")
    file = stripped("a.webm")
    alpha = ffmpeg(f"-c:v libvpx-vp9 -i {file.output} -f rawvideo -pix_fmt rgba -")[3::4]
    assert set(alpha) <= {98, 99, 100} and file.warnings == ()
