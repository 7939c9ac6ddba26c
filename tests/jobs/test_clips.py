import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from palette_bary import UsageError, apply, average, deflicker, harmonize, inspect, match
from palette_bary.color.lut import grid
from palette_bary.files.luts import hald
from tests.clips import (
    description,
    ffmpeg,
    frames_in,
    lut_file,
    make_clip,
    needs_ffmpeg,
    pan,
    started,
    video_of,
)
from tests.helpers import FAST, FAST_EXACT, ROOT, cli, load, photo, posix, rms, save, to_bytes

pytestmark = needs_ffmpeg

LOSSLESS = "-c:v ffv1 -pix_fmt yuv444p"
HDR = f"{LOSSLESS}10le -color_trc arib-std-b67 -color_primaries bt2020"


def flickering(frames):
    gains = np.exp(np.random.default_rng(0).normal(0, 0.06, (len(frames), 1, 1, 3)))
    return to_bytes(frames / 255 * gains)


def test_two_cameras_and_a_photo_get_one_palette():
    truth = 0.1 + 0.7 * pan() / 255
    clips = [
        make_clip("a.mp4", frames=to_bytes(truth * [1.15, 1, 0.9])),
        make_clip("b.mov", frames=to_bytes(truth * [0.85, 1, 1.1])),
    ]
    report = average([*clips, save(to_bytes(truth[6]), "c.png")], preview="sheet.png", **FAST)
    assert report.agreement.after < report.agreement.before / 4 and Path("sheet.png").exists()
    for file in report.files[:2]:
        assert (
            rms(frames_in(file.output), truth * 255)
            < 7
            < 20
            < rms(frames_in(file.input), truth * 255)
        )


def test_a_clip_gives_what_its_frames_give():
    path = make_clip("a.mkv", f"{LOSSLESS} -color_trc bt709 -color_primaries bt709")
    target = save(photo("chelsea"), "to.png")
    Path("in").mkdir()
    ffmpeg(f"-i {path} -sws_flags accurate_rnd+full_chroma_int in/%d.png")
    as_images = [load(file.output) for file in match("in", target, by_folder=True).files]
    assert rms(frames_in(match(path, target).files[0].output), as_images) < 2 * 3**0.5


@pytest.mark.parametrize("keyframes", [4, 500])
def test_a_clip_is_sampled_across_its_length(keyframes):
    ramp = np.linspace(0, 150, 200, dtype=np.uint8)[:, None, None, None]
    frames = pan(1)[:, ::4, ::4] // 3 + ramp
    path = make_clip("fade.mp4", f"-c:v libx264 -crf 8 -g {keyframes}", frames)
    (file,) = match(save(photo(), "a.png"), path, **FAST_EXACT).files
    np.testing.assert_allclose(load(file.output).mean((0, 1)), frames.mean((0, 1, 2)), atol=4)


def test_a_clips_lut_does_what_the_job_does():
    path, target = make_clip("a.mkv", LOSSLESS), save(photo("chelsea"), "to.png")
    (only_lut,) = match(path, target, lut="cube", no_images=True, **FAST).files
    assert only_lut.output is None and only_lut.lut.name == "a.mkv.cube"
    matched = match(path, target, smooth=False, output="matched", **FAST).files[0].output
    assert rms(frames_in(apply(only_lut.lut, path).files[0].output), frames_in(matched)) < 0.5


def test_a_clips_primaries_count():
    wide = make_clip("wide.mkv", f"{LOSSLESS} -color_primaries bt2020")
    stills = [save(pan()[6], f"{name}.png") for name in "ab"]
    files = inspect([make_clip("usual.mkv", LOSSLESS), wide, *stills]).files
    assert files[0].distance < 4 and files[1].distance > 15


def test_directories_pass_over_clips_unless_asked():
    make_clip("in/a.mp4")
    with pytest.raises(UsageError, match="--videos takes its clips"):
        inspect("in")
    save(photo(), "in/b.png")
    report = inspect("in")
    assert len(report.files) == 1 and "1 clip passed over" in report.warnings[0]
    assert len(inspect("in", videos=True).files) == 2 and len(inspect("in/*.mp4").files) == 1


@pytest.mark.parametrize("options", [LOSSLESS, HDR])
def test_a_clip_is_steadied_frame_by_frame(options):
    truth = np.concatenate([pan(16), pan(8, "astronaut")]) * 0.8
    path, told = make_clip("a.mkv", options, flickering(truth)), set()
    report = deflicker(path, preview="sheet.png", on_progress=lambda *step: told.add(step))
    (file,) = report.files
    assert rms(frames_in(file.output), truth) < rms(frames_in(path), truth) / 2
    assert description(file.output) == description(path) and "at frame 16" in report.warnings[0]
    assert ("Frames of a.mkv", 24, 24) in told and file.moved > 5


def test_the_other_commands_refuse_hdr_by_name():
    path = make_clip("hlg.mkv", HDR)
    assert "HLG HDR" in inspect(path).files[0].error
    assert "HLG HDR" in cli("average", path, save(photo(), "a.png"), "--effort", "fast").output
    assert "HLG HDR" in harmonize(path, "a.png").files[0].error
    assert apply(lut_file(), path).files[0].status == "written"


def test_a_drifting_clip_is_held_to_a_reference():
    scene = 0.1 + 0.7 * photo(shrink=1) / 255
    truth = np.stack([scene[40:340, step : step + 400] for step in range(0, 40, 4)])
    drifting = to_bytes(truth * np.linspace([1, 1, 1], [0.7, 0.85, 1.1], 10)[:, None, None])
    drifting[4] = drifting[4].mean((0, 1))
    path, reference = make_clip("a.mkv", LOSSLESS, drifting), save(to_bytes(scene), "ref.png")
    report = harmonize(path, reference)
    held = np.delete(frames_in(report.files[0].output), 4, 0)
    assert rms(held, np.delete(truth, 4, 0) * 255) < 2.5 and "1 frame shared" in report.warnings[0]
    to_itself = frames_in(harmonize(path, path, overwrite=True).files[0].output)
    assert rms(to_itself, frames_in(path)) < 1
    with pytest.raises(UsageError, match="needs --to"):
        harmonize(path, overwrite=True)
    with pytest.raises(UsageError, match="no one LUT"):
        deflicker(path, lut="cube", overwrite=True)


def test_a_bad_clip_among_good_ones_fails_alone():
    Path("bad.mp4").write_bytes(make_clip("good.mp4").read_bytes()[:5000])
    assert [file.status for file in deflicker(["bad.mp4", "good.mp4"]).files] == [
        "failed",
        "written",
    ]


@posix
def test_ctrl_c_while_the_workers_start_prints_no_traceback():
    ffmpeg("-f lavfi -i testsrc2=160x120:d=8 -c:v ffv1 a.mkv")
    process = started("deflicker", "a.mkv", "--jobs", "2")

    def is_loading(child):
        """A worker that runs Python, and has yet to get to our code."""
        return "--pipe" in child.cmdline() and child.cpu_times().user > 0.03

    while not any(map(is_loading, psutil.Process(process.pid).children())):
        assert process.poll() is None
        time.sleep(0.005)
    os.killpg(process.pid, signal.SIGINT)
    assert b"Traceback" not in process.communicate(timeout=60)[0]
    assert process.returncode == 130


RECIPES = re.findall(r"^ffmpeg (.*)", (ROOT / "docs/luts.md").read_text().replace("\\\n", ""), re.M)


@pytest.mark.parametrize("recipe", RECIPES, ids=["cube", "hald"])
def test_the_docs_ffmpeg_recipes_give_our_colors_in_tagged_bt709(recipe):
    colors = np.zeros((2, 32, 32, 3), np.uint8) + np.uint8([40, 200, 60])
    tags = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
    make_clip("clip.mp4", f"-vf scale=out_color_matrix=bt709 -pix_fmt yuv420p {tags}", colors)
    Path("recolored").mkdir()
    turned = grid(4)[..., [1, 2, 0]]
    lut_file(turned, "recolored/frame.png.cube")
    Path("recolored/frame.png.hald.png").write_bytes(hald.write(turned))
    ffmpeg(recipe.replace('"', ""))
    video = video_of("graded.mp4")
    assert (video["pix_fmt"], video["color_space"]) == ("yuv420p", "bt709")
    assert np.abs(frames_in("graded.mp4") - np.float32([200, 60, 40])).max() <= 3
