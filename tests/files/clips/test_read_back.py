"""A writer that goes wrong in silence is caught before its file gets a name."""

import re
from pathlib import Path

import pytest

from palette_bary import apply
from palette_bary.files.clips.new_stream import NewStream
from palette_bary.files.clips.rewriting import Copy
from tests.clips import H264, TONE, ffmpeg, lut_file, make_clip, needs_ffmpeg

pytestmark = needs_ffmpeg


def assert_not_kept(path, cause):
    (file,) = apply(lut_file(), path).files
    assert "didn't read back right" in file.error and cause in file.error
    assert not [path for path in Path("recolored").iterdir() if "jsonl" not in path.name]


def test_missing_frames_are_noticed(monkeypatch):
    encode = NewStream.encode
    monkeypatch.setattr(NewStream, "encode", lambda *words: encode(*words) if words[2] < 11 else [])
    assert_not_kept(make_clip("a.mp4"), "it has 11 of 12 frames")


def test_a_missing_stream_is_noticed(monkeypatch):
    def lose(self, packet):
        self.last_times[packet.stream_index] = 0

    monkeypatch.setattr(Copy, "_pass_on", lose)
    assert_not_kept(make_clip("a.mkv", others=TONE), "it lacks a stream (audio)")


def test_a_missing_matrix_is_noticed(monkeypatch):
    opened = NewStream._opened

    def untagged(self, context, encoding):
        return opened(self, context, encoding._replace(layout=encoding.layout._replace(matrix=2)))

    monkeypatch.setattr(NewStream, "_opened", untagged)
    ffmpeg("-f lavfi -i color=0x20c040:s=64x48:d=0.2,format=rgb24 -c:v zmbv a.avi")
    assert_not_kept("a.avi", "its matrix")


def test_a_wrong_frame_is_noticed_after_a_right_one(monkeypatch):
    encode = NewStream.encode

    def blanked(self, frame, number):
        if number:
            frame.planes[0].update(bytes(frame.planes[0].buffer_size))
        return encode(self, frame, number)

    monkeypatch.setattr(NewStream, "encode", blanked)
    assert_not_kept(make_clip("a.mp4"), "frame 2 is")


def test_lost_alpha_is_noticed(monkeypatch):
    add_stream = NewStream._add_stream

    def opaque(self, encoding):
        stream = add_stream(self, encoding)
        stream.codec_context.pix_fmt = "yuv420p"
        return stream

    monkeypatch.setattr(NewStream, "_add_stream", opaque)
    monkeypatch.setattr("palette_bary.files.clips.rewriting.OUTDATED_TAG", re.compile(""))
    assert_not_kept(make_clip("a.webm", "-c:v libvpx-vp9 -cpu-used 8 -pix_fmt yuva420p"), "alpha")


@pytest.mark.parametrize("options", [H264, "-c:v mpeg4"])
def test_noise_at_the_lowest_quality_is_not_taken_for_a_fault(options):
    ffmpeg(f"-f lavfi -i testsrc2=48x32:d=0.4,noise=alls=100:allf=t {options} a.mp4")
    assert apply(lut_file(), "a.mp4", quality=1).files[0].status == "written"
