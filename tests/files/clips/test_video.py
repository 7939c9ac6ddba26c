import os
import signal
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest

from palette_bary import apply, inspect
from palette_bary.color.lut import grid
from palette_bary.files.clips import decoding, mp4
from palette_bary.files.sources import FileSource
from tests.clips import (
    H264,
    TONE,
    description,
    ffmpeg,
    frames_in,
    lut_file,
    make_clip,
    needs_ffmpeg,
    pan,
    probe,
    started,
    video_of,
)
from tests.helpers import ROOT, contents, posix, rms, save

pytestmark = needs_ffmpeg

SWAP = grid(2)[..., ::-1]
X265 = "-c:v libx265 -crf 8 -preset ultrafast -x265-params log-level=none"


def tagged(matrix, primaries="bt709", transfer="bt709", levels="tv"):
    conversion = f"-vf scale=out_color_matrix={matrix.removesuffix('nc')}:out_range={levels}"
    tags = f"-color_primaries {primaries} -color_trc {transfer} -color_range {levels}"
    return f"{conversion} -colorspace {matrix} {tags}"


HLG = tagged("bt2020nc", "bt2020", "arib-std-b67")
KINDS = {
    "plain.mp4": H264,
    "b-frames.mov": f"{H264} -preset fast {tagged('bt709')} -aspect 2 -timecode 01:00:00:00",
    "full.mp4": f"{H264} {tagged('smpte170m', 'bt470bg', levels='pc')}",
    "uneven.mp4": f"{H264} -vf setpts=N*N/50/TB+N/25/TB+1/TB -vsync passthrough",
    "hlg.mov": f"{X265} -pix_fmt yuv420p10le -tag:v hvc1 {HLG}",
    "vp9.webm": "-c:v libvpx-vp9 -crf 8 -b:v 0 -cpu-used 8 -pix_fmt yuv420p",
    "vp8.webm": "-c:v libvpx -b:v 9M -cpu-used 8 -pix_fmt yuv420p",
    "prores.mov": f"-c:v prores_ks -profile:v 2 -pix_fmt yuv422p10le {tagged('bt709')}",
    "lossless.mkv": "-c:v ffv1 -pix_fmt yuv444p16le",
    "rgb.mkv": "-c:v ffv1 -pix_fmt bgr0",
    "packed.mov": "-c:v rawvideo -pix_fmt uyvy422",
    "camera.avi": "-c:v mjpeg -q:v 1 -pix_fmt yuvj422p",
    "broadcast.ts": "-c:v mpeg2video -q:v 1 -qmin 1",
    "old.avi": "-c:v mpeg4 -q:v 1",
    "camcorder.m2ts": f"{H264} -flags +ildct -c:a ac3",
}


@pytest.mark.parametrize("name", KINDS)
def test_only_the_colors_change(name):
    path = make_clip(name, f"{KINDS[name]} -metadata title=Café", others=TONE)
    (file,) = apply(lut_file(SWAP), path).files
    assert (file.error, file.warnings) == (None, ())
    assert description(file.output) == description(path)
    assert rms(frames_in(file.output), frames_in(path)[..., ::-1]) < 7
    assert file.moved > 100


@pytest.mark.parametrize("name", ["old.avi", "old.mkv"])
def test_a_tag_that_is_not_utf8_keeps_its_bytes(name):
    path = make_clip(name, "-c:v mpeg4 -metadata title=Cafe-au-lait -write_crc32 0")
    path.write_bytes(path.read_bytes().replace(b"Cafe-au", b"Caf\xe9-au"))
    assert b"Caf\xe9-au-lait" in apply(lut_file(SWAP), path).files[0].output.read_bytes()


@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p10le", "yuv411p", "gbrp12le", "gray16le"])
def test_colors_that_stay_get_their_very_codes_back(layout):
    path = make_clip("odd.mkv", f"-c:v ffv1 -pix_fmt {layout}", pan()[:, :75, :101] // 2 + 64)
    output = apply(lut_file(), path).files[0].output
    assert output.read_bytes() != path.read_bytes()
    assert ffmpeg(f"-i {output} -f rawvideo -") == ffmpeg(f"-i {path} -f rawvideo -")


def test_alpha_is_kept():
    fade = "-vf format=rgba,geq=r=r(X\\,Y):g=g(X\\,Y):b=b(X\\,Y):a=X"
    path = make_clip("alpha.mov", f"{fade} -c:v qtrle")
    after = frames_in(apply(lut_file(SWAP), path).files[0].output, "rgba")
    assert (after == frames_in(path, "rgba")[..., [2, 1, 0, 3]]).all()


@pytest.mark.parametrize("matrix", ["bt709", "smpte170m", "bt2020nc"])
@pytest.mark.parametrize("levels", ["tv", "pc"])
def test_a_clips_matrix_and_range_are_honored(matrix, levels):
    green = np.zeros((2, 32, 32, 3), np.uint8) + np.uint8([40, 200, 60])
    path = make_clip("green.mp4", f"{H264} {tagged(matrix, levels=levels)}", green)
    seen = FileSource(path, Path.cwd()).load().frames[0][..., :3] / 257
    assert np.abs(seen - green[0]).max() < 2.5


@pytest.mark.parametrize("name", ["full.mp4", "full.mkv"])
def test_rotation_subtitles_and_chapters_are_kept(name):
    Path("a.srt").write_text("1\n00:00:00,100 --> 00:00:00,300\nHello\n")
    Path("b.srt").write_text("1\n00:00:00,000 --> 00:00:00,300\nGPS (48.8584, 2.2945, 19)\n")
    chapter = "[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=300\ntitle=One\n"
    Path("a.txt").write_text(f";FFMETADATA1\nlocation=+48.8584+002.2945/\n{chapter}")
    codec = "mov_text" if name.endswith("mp4") else "srt"
    streams = f"-map 0 -map 1 -map 2 -map 3 -map_metadata 4 -c copy -c:s {codec} -c:a aac"
    inputs = f"-i {make_clip('a.mp4')} {TONE} -i a.srt -i b.srt -i a.txt"
    ffmpeg(f"{inputs} {streams} -metadata:s:v rotate=90 -metadata:s:a language=fra {name}")
    kept = apply(lut_file(SWAP), name).files[0]
    assert description(kept.output) == description(name) and probe(name)["chapters"]
    assert "48.8584" in str(probe(kept.output))


def test_a_mask_is_laid_over_the_clip_as_it_is_displayed():
    ffmpeg(f"-i {make_clip('a.mp4')} -c copy -metadata:s:v rotate=90 turned.mp4")
    mask = np.zeros((160, 128), np.uint8)
    mask[:40] = 255
    output = apply(lut_file(0 * grid(2)), "turned.mp4", apply_mask=save(mask, "mask.png"))
    shown = ffmpeg(f"-i {output.files[0].output} -frames:v 1 -f rawvideo -pix_fmt gray -")
    shown = np.frombuffer(shown, np.uint8).reshape(160, 128)
    assert shown[:38].max() < 4 and shown[42:].mean() > 40


def test_hdr10_keeps_its_mastering_display():
    display = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    pq = tagged("bt2020nc", "bt2020", "smpte2084")
    path = make_clip("pq.mp4", f"{X265}:{display}:max-cll=900,300 -pix_fmt yuv420p10le {pq}")
    before, after = (
        [entry for entry in probe(clip, "frames")["frames"][0]["side_data_list"] if len(entry) > 1]
        for clip in (path, apply(lut_file(SWAP), path).files[0].output)
    )
    assert len(before) == 2 and after == before


def test_quality_sets_the_size_and_strength_zero_copies():
    path = make_clip("a.mp4")
    low, usual = (
        apply(lut_file(SWAP), path, quality=quality, overwrite=True).files[0].output.stat().st_size
        for quality in (30, None)
    )
    assert low < usual / 3
    copy = apply(lut_file(SWAP), path, strength=0, format="png", overwrite=True).files[0]
    assert copy.output.read_bytes() == path.read_bytes() and "--format" in copy.warnings[0]


@pytest.mark.parametrize("strip", [False, True])
def test_faststart_is_kept(strip, monkeypatch):
    monkeypatch.setattr(mp4, "PIECE", 1000)
    path = make_clip("a.mov", f"{H264} -movflags faststart -timecode 01:00:00:00", others=TONE)
    output = apply(lut_file(SWAP), path, strip_metadata=strip).files[0].output
    assert 0 < output.read_bytes().index(b"moov") < output.read_bytes().index(b"mdat")
    assert rms(frames_in(output), frames_in(path)[..., ::-1]) < 7
    assert ffmpeg(f"-i {output} -f s16le -") == ffmpeg(f"-i {path} -f s16le -")
    assert strip or description(output) == description(path)


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", H264), ("a.ts", f"{X265} -pix_fmt yuv420p")]
)
def test_chroma_siting_is_kept(name, options):
    path = make_clip(name, f"{options} -chroma_sample_location topleft")
    output = apply(lut_file(SWAP), path).files[0].output
    assert video_of(output)["chroma_location"] == video_of(path)["chroma_location"] == "topleft"


def test_xvycc_is_fitted_as_bt709():
    clips = [
        make_clip(f"{transfer}.mp4", f"{H264} {tagged('bt709', transfer=transfer)}")
        for transfer in ("bt709", "iec61966-2-4")
    ]
    usual, extended = inspect(clips).files
    assert extended.error is None and extended.swatches == usual.swatches


def damaged(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = np.random.default_rng(0).bytes(3000)
    path.write_bytes(data)


def truncated(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


KEYS = f"-encryption_scheme cenc-aes-ctr -encryption_key {'1' * 32} -encryption_kid {'2' * 32}"


@pytest.mark.parametrize(
    ("name", "options", "spoil", "cause"),
    [
        ("a.mp4", "-movflags faststart", truncated, "truncated"),
        ("a.mp4", "", truncated, "truncated"),
        ("a.mkv", "", truncated, "truncated"),
        ("a.avi", "", truncated, "truncated"),
        ("a.mp4", "", damaged, "damaged"),
        ("a.mp4", KEYS, Path.touch, "encrypted"),
        ("a.mp4", "", lambda path: path.write_bytes(b""), "empty"),
    ],
)
def test_a_bad_clip_fails_alone(name, options, spoil, cause):
    spoil(make_clip(name, f"{H264} {options}"))
    bad, good = apply(lut_file(SWAP), [name, make_clip("good.mp4")]).files
    assert cause in bad.error and good.status == "written"
    assert [path.name for path in Path("recolored").iterdir() if "jsonl" not in path.name] == [
        "good.mp4"
    ]


def test_frames_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(decoding, "MOST_FRAME_PIXELS", 160 * 127)
    assert "the limit" in apply(lut_file(), make_clip("a.mp4")).files[0].error


@posix
def test_only_the_file_itself_is_opened():
    make_clip("other.ts")
    lists = {
        "list.mp4": "ffconcat version 1.0\nfile other.ts\n",
        "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    }
    for name, text in lists.items():
        Path(name).write_text(text)
    assert [file.status for file in inspect(list(lists)).files] == ["failed"] * 2
    for name in ("concat:other.ts", "file:other.ts", "%d.ts"):
        make_clip(name, frames=pan(3, "rocket"))
        (file,) = apply(lut_file(), name).files
        assert rms(frames_in(file.output), pan(3, "rocket")) < 8


@posix
def test_ctrl_c_leaves_no_partial_output():
    ffmpeg(f"-f lavfi -i testsrc2=640x360:duration=40 {H264} -crf 30 long.mp4")
    process = started("apply", lut_file(SWAP), "long.mp4")
    while not any(path.stat().st_size for path in Path().glob("recolored/.*.partial")):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate(timeout=60)[0]
    assert process.returncode == 130 and not list(Path("recolored").iterdir())


def test_without_pyav_a_clip_gets_the_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "palette_bary.files.clips.video", None)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    (requirement,) = project["optional-dependencies"]["video"]
    line = f'pipx inject palette-bary "{requirement}"'
    assert line in apply(lut_file(), make_clip("a.mp4")).files[0].error
    assert line in (ROOT / "docs/clips.md").read_text()
    assert not contents(".").keys() - {"a.mp4", "look.cube"}


CLIPS = os.environ.get("PALETTE_BARY_CLIPS")
REAL = sorted(path for path in Path(CLIPS).iterdir() if path.suffix != ".txt") if CLIPS else []


@pytest.mark.parametrize("path", REAL, ids=lambda path: path.name)
def test_real_clips_come_through_an_identity_whole(path):
    (file,) = apply(lut_file(), path).files
    assert description(file.output) == description(path)
    shifts, squares = [], []
    layout, white = ("gray10le", 1023) if "10" in video_of(path)["pix_fmt"] else ("gray", 255)
    for old, new in zip(frames_in(path, layout), frames_in(file.output, layout), strict=True):
        gaps = (new[::2, ::2].astype(np.float32) - old[::2, ::2]) * (255 / white)
        shifts.append(gaps.mean())
        squares.append(np.square(gaps).mean())
    assert abs(np.mean(shifts)) < 0.1 and np.mean(squares) < 255**2 / 10**4.2
