import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from examples.make_inputs import catalog, cup_in, photo
from palette_bary import UsageError, apply, harmonize, harmonize_arrays
from palette_bary.color.lab import to_lab
from palette_bary.fitting.subject import model_files
from palette_bary.fitting.subject.model import load_model
from palette_bary.pipeline.render.thumbnails import PHOTO
from palette_bary.pipeline.report.preview import GAP
from tests.clips import frames_in, make_clip
from tests.fitting.subject.helpers import COOL, WARM, lit, needs_model
from tests.helpers import ROOT, cli, load, needs, rms, save_all
from tests.pretend_gpu import pretend_gpu

# Mirrored, the cup has no features in common with itself.
TRUTHS = [cup_in("autumn")[0], cup_in("stream", 12, 0.9, (280, 210))[0][:, ::-1]]
SEEN = [lit(TRUTHS[0], WARM), lit(TRUTHS[1], -WARM)]
SUBJECT = {"subject": True, "effort": "fast", "device": "cpu"}


def levels(colors):
    return np.rint(255 * colors.clip(0, 1)).astype(np.uint8)


def tint_between(first, second):
    return np.abs(to_lab(np.float32(first)).tint - to_lab(np.float32(second)).tint).mean()


def test_plain_harmonize_offers_it_and_loads_no_model():
    save_all(map(levels, SEEN))
    script = """
import sys, palette_bary
try:
    palette_bary.harmonize("in", effort="fast")
except palette_bary.UsageError as error:
    print(error, {"torch", "transformers", "huggingface_hub"} & set(sys.modules))
"""
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r}){script}"]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    assert "--subject finds one product" in printed
    assert printed.endswith("set()\n")


def test_without_the_extra_nothing_is_written(trio, monkeypatch):
    monkeypatch.setattr(model_files, "find_spec", lambda name: None)
    result = cli("harmonize", "in", "--subject")
    assert (result.exit_code, "palette-bary[subject]" in result.stderr) == (2, True)
    assert not list(Path().glob("recolored/*"))
    assert cli("harmonize", "in", "--subject", "--dry-run").exit_code == 0
    assert "needs --subject" in cli("harmonize", "in", "--subject-model", "in").stderr


@needs_model
def test_files_get_luts_and_a_preview_and_can_be_resumed():
    paths = save_all([*map(levels, SEEN), levels(photo("chelsea"))])
    report = harmonize("in", lut="cube", preview="sheet.png", **SUBJECT)
    first, second, cat = report.files
    for file, seen, truth in zip((first, second), SEEN, TRUTHS, strict=True):
        assert tint_between(load(file.output) / 255, truth) < tint_between(seen, truth) / 3
    assert np.array_equal(load(cat.output), load(paths[2]))
    assert "shares nothing" in cat.warnings[0]
    assert report.agreement.after < report.agreement.before / 3
    through_lut = apply(first.lut, paths[0], output="applied").files[0].output
    assert rms(load(through_lut), load(first.output)) < 2

    sheet = load("sheet.png").astype(int)
    is_marked = (
        np.abs(
            sheet[50:326, GAP:][:, :PHOTO] - sheet[50:326, 3 * GAP + 2 * PHOTO :][:, :PHOTO]
        ).max(2)
        == 0
    )
    assert is_marked[100:180, 160:260].mean() > 0.5, "the cup"
    assert is_marked[:30, 60:360].mean() < 0.05, "the place"

    second.output.unlink()
    again = {"lut": "cube", "skip_existing": True, **SUBJECT}
    with pytest.raises(UsageError, match="--subject was on and is now off"):
        harmonize("in", **again | {"subject": False})
    resumed = harmonize("in", subject_model=model_files.model_folder(), **again)
    assert [file.status for file in resumed.files] == ["skipped", "written", "skipped"]


@needs_model
def test_a_reference_and_a_lone_weight_are_held_still():
    (held,) = harmonize_arrays(SEEN[1:], SEEN[:1], **SUBJECT)
    wanted = lit(TRUTHS[1], WARM)
    assert tint_between(held, wanted) < tint_between(SEEN[1], wanted) / 2.5
    first, second = harmonize_arrays(SEEN, weights=[1, 0], **SUBJECT)
    assert np.array_equal(first, SEEN[0])
    assert tint_between(second, wanted) < tint_between(SEEN[1], wanted) / 2.5


@needs_model
def test_overlaps_are_fitted_as_without_it_and_follow_their_subject():
    scene = [SEEN[0], lit(TRUTHS[0][20:, 30:], COOL)]
    plain = harmonize_arrays(scene, effort="fast")
    assert all(map(np.array_equal, harmonize_arrays(scene, **SUBJECT), plain, strict=True))
    whole, part = harmonize_arrays(scene, TRUTHS[1:], **SUBJECT)
    assert np.abs(whole[20:, 30:] - part).mean() < 0.005
    assert tint_between(whole, TRUTHS[0]) < tint_between(SEEN[0], TRUTHS[0]) / 2.5


@needs_model
def test_a_product_keeps_each_of_its_colors():
    bowls = list(catalog())
    results = harmonize_arrays([np.float32(bowl.pixels) for bowl in bowls], **SUBJECT)
    for result, bowl in zip(results, bowls, strict=True):
        assert tint_between(result[170:220, 220:280], bowl.truth[170:220, 220:280]) < 6


@needs_model
def test_the_model_runs_on_a_gpu_and_leaves_one_that_is_full():
    save_all(map(levels, SEEN))
    on_cpu = harmonize("in", **SUBJECT)
    with pretend_gpu() as card:
        on_gpu = harmonize("in", output="gpu", **SUBJECT | {"device": "cuda"})
    assert (card.launches > 100, on_gpu.device, on_cpu.device) == (True, "meta", "cpu")
    assert rms(load(on_gpu.files[0].output), load(on_cpu.files[0].output)) < 0.5
    load_model.cache_clear()
    with pretend_gpu(size=1 << 20):
        full = harmonize("in", output="full", **SUBJECT | {"device": "auto"})
    assert full.device == "cpu"
    assert "ran out of memory" in full.warnings[0]


@needs_model
@needs("ffmpeg")
def test_a_clip_is_held_to_another_cameras():
    pytest.importorskip("av")
    views = [
        np.stack([seen[40:360, step:][:, :440] for step in range(8)])
        for seen in (*SEEN, lit(TRUTHS[1], WARM))
    ]
    first, second = (
        make_clip(name, frames=levels(view))
        for name, view in zip(("a.mp4", "b.mp4"), views, strict=False)
    )
    assert "--subject finds" in harmonize(second, first, effort="fast").files[0].error
    (file,) = harmonize(second, first, preview="sheet.png", **SUBJECT).files
    assert not file.warnings
    assert (
        tint_between(frames_in(file.output) / 255, views[2])
        < tint_between(views[1], views[2]) / 2.5
    )
