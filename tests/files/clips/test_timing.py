"""Clips that players show, though their times or their first frames are out of the ordinary."""

import struct
from pathlib import Path

import numpy as np
import pytest

from palette_bary import apply
from palette_bary.files.clips import mp4
from palette_bary.files.sources import FileSource
from tests.clips import TONE, ffmpeg, frames_in, lut_file, make_clip, needs_ffmpeg, probe, video_of

pytestmark = needs_ffmpeg

B_FRAMES = "-c:v libx264 -crf 8 -pix_fmt yuv420p"


def numbered(count, first=0):
    """Each frame's gray says which it is."""
    grays = 4 * np.arange(first, first + count, dtype=np.uint8)
    return np.broadcast_to(grays[:, None, None, None], (count, 48, 64, 3))


def numbers_in(path):
    return np.rint(frames_in(path).mean((1, 2, 3)) / 4).astype(int).tolist()


def times_in(path, kind, key="pts_time"):
    packets = probe(path, "packets")["packets"]
    return np.sort([float(packet[key]) for packet in packets if packet["codec_type"] == kind])


def recolored(path):
    (file,) = apply(lut_file(), path).files
    assert file.error is None
    return file.output


@pytest.mark.parametrize("name", ["trimmed.mp4", "trimmed.mkv"])
def test_a_trim_in_an_open_gop_is_taken(name):
    options = f"{B_FRAMES} -x264-params open-gop=1:keyint=20"
    ffmpeg(f"-f lavfi -i testsrc2=160x120:r=30:d=2 {options} whole.mp4")
    ffmpeg(f"-ss 1 -i whole.mp4 -c copy {name}")
    before, after = frames_in(name), frames_in(recolored(name))
    assert before.shape == after.shape and np.abs(before / 1 - after).mean((1, 2, 3)).max() < 3


@pytest.mark.parametrize(
    ("suffix", "options"), [("ts", B_FRAMES), ("mpg", "-c:v mpeg2video -q:v 1 -bf 2")]
)
def test_joined_files_play_on_with_their_sound_in_step(suffix, options):
    parts = [
        make_clip(f"{first}.{suffix}", options, numbered(20, first), "-f lavfi -i sine=d=0.8")
        for first in (0, 20, 40)
    ]
    joined = Path(f"joined.{suffix}")
    joined.write_bytes(b"".join(part.read_bytes() for part in parts))
    output = recolored(joined)
    assert numbers_in(output) == list(range(60))
    video, audio = (times_in(output, kind, "dts_time") for kind in ("video", "audio"))
    assert len(audio) == 3 * len(times_in(parts[0], "audio")) and np.diff(audio).min() > 0.02
    assert abs(np.ptp(video) - 2.4) < 0.1 and abs(np.ptp(audio) - np.ptp(video)) < 0.05
    excerpt = FileSource(joined, Path.cwd()).load().frames
    assert round(excerpt[-1][..., :3].mean() / 257 / 4) == 59


def test_a_broadcast_that_lost_a_packet_is_still_refused():
    path = make_clip("a.ts", "-c:v libx265 -x265-params log-level=none")
    data = path.read_bytes()
    packets = [data[at : at + 188] for at in range(0, len(data), 188)]
    packets.remove([packet for packet in packets if packet[1:3] == b"\x01\x00"][3])
    path.write_bytes(b"".join(packets))
    assert "damaged" in apply(lut_file(), path).files[0].error


def cut_out(path, start, end, length):
    """Give each track an edit list that skips from one second to another."""
    with path.open("r+b") as file:
        kind, first, last = mp4.top_level(file)[-1]
        movie = mp4.read_box(file, kind, first, last)
        for track in movie.all(b"trak"):
            lead_in = int.from_bytes(track[b"edts"].data[20:24])
            rate = mp4.third_field(track[b"mdia/mdhd"])
            edits = b"".join(
                struct.pack(">3I", round(1000 * (to - at)), lead_in + round(rate * at), 1 << 16)
                for at, to in ((0, start), (end, length))
            )
            track[b"edts"].data = mp4.Box(b"elst", struct.pack(">4xI", 2) + edits).packed()
        file.truncate(file.seek(first - 8))
        file.write(movie.packed())


@pytest.mark.parametrize("sound", ["aac", "pcm_s16le"])
def test_what_an_edit_list_cuts_out_stays_out(sound):
    beep = "-f lavfi -i aevalsrc=sin(3000*t)*(between(t\\,0.75\\,1.05)+gt(t\\,1.6))/2:d=2"
    path = make_clip("a.mov", f"{B_FRAMES} -c:a {sound}", numbered(50), beep)
    cut_out(path, 0.6, 1.2, 2)
    output = recolored(path)
    assert numbers_in(output) == [*range(15), *range(30, 50)]
    frames = [frame for frame in probe(path, "frames")["frames"] if frame["media_type"] == "video"]
    assert times_in(output, "video").tolist() == [float(frame["pts_time"]) for frame in frames]
    samples = np.frombuffer(ffmpeg(f"-i {output} -ar 8000 -f f32le -"), np.float32)
    assert len(samples) / 8000 == pytest.approx(1.4, abs=0.05)
    assert np.argmax(np.abs(samples) > 0.1) / 8000 == pytest.approx(1.0, abs=0.04)


@pytest.mark.parametrize("options", [B_FRAMES, "-c:v mpeg4 -q:v 1 -bf 2", "copy"])
def test_an_avi_with_b_frames_keeps_its_timing(options):
    if options == "copy":  # That gives each frame two ticks.
        ffmpeg(f"-i {make_clip('a.mp4', B_FRAMES, numbered(20))} -c copy a.avi")
    else:
        make_clip("a.avi", options, numbered(20))
    output = recolored("a.avi")
    assert numbers_in(output) == list(range(20))
    np.testing.assert_allclose(times_in(output, "video", "dts_time"), np.arange(20) / 25)
    assert video_of(output)["duration"] == video_of("a.avi")["duration"] == "0.800000"


def test_sound_packets_that_share_a_millisecond_keep_their_times():
    path = make_clip("a.mkv", f"{B_FRAMES} -c:a truehd -strict -2 -ar 48000", numbered(12), TONE)
    before = times_in(path, "audio")
    assert np.diff(before).min() == 0 and (times_in(recolored(path), "audio") == before).all()
