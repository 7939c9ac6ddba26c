import shutil
from itertools import chain, repeat
from pathlib import Path

import numpy as np
import pytest

from palette_bary import (
    UsageError,
    apply,
    average,
    match,
    match_arrays,
)
from palette_bary.transport import maps
from tests.helpers import (
    FAST,
    RELEASED,
    cli,
    contents,
    graded_set,
    load,
    photo,
    released,
    rms,
    save,
    to_bytes,
)


def test_a_saved_palette_reproduces_the_average(trio):
    averaged = average(trio, save_palette="look.png", natural=False)
    matched = match(trio, "look.png", output="matched", natural=False)
    assert Path("look.png").read_bytes()[24] == 16
    assert all(
        rms(load(a.output), load(b.output)) < 4
        for a, b in zip(averaged.files, matched.files, strict=True)
    )


def test_a_graded_copy_matches_back_whatever_else_is_in_the_batch():
    truth, copies = graded_set(4)
    (alone,) = match_arrays(copies[:1], [truth], device="cpu")
    assert rms(alone, truth) < 1.8
    assert rms(match_arrays([photo("rocket"), copies[0]], [truth], device="cpu")[1], alone) < 1


def test_several_references_are_averaged():
    truth, copies = graded_set(3)
    assert rms(match_arrays(copies[:1], copies)[0], truth) < 1.8


def test_a_gray_target_makes_gray_images():
    (result,) = match_arrays([photo()], [photo("astronaut")[..., 1]], **FAST)
    assert np.ptp(result, axis=2).max() == 0


def test_a_blank_or_broken_target_stops_the_run(trio):
    Path("broken.png").write_bytes(trio[0].read_bytes()[:500])
    for target, cause in (
        (save(photo() * 0, "black.png"), "no palette"),
        ("broken.png", "truncated"),
    ):
        with pytest.raises(UsageError, match=cause):
            match(trio, target)
    assert not Path("recolored").exists()


def test_a_bad_file_fails_alone(trio):
    Path("in/broken.png").write_bytes(trio[0].read_bytes()[:999])
    result = cli("average", "in", "--effort", "fast")
    assert result.exit_code == 1 and "broken.png: the PNG is truncated" in result.stderr
    assert contents("recolored").keys() == {path.name for path in trio}


def test_each_input_goes_to_the_image_of_its_own_name():
    for name in ("coffee", "rocket", "chelsea", "astronaut"):
        save(to_bytes(photo(name) / 255 * [1, 0.9, 0.8]), f"in/{name}.png")
    save(photo("coffee"), "to/coffee.tif"), save(photo("rocket", 2), "to/rocket.png")
    Path("to/chelsea.jpg").write_bytes(b"junk")
    report = match("in", "to", paired=True)
    errors = {file.input.stem: file.error for file in report.failures}
    assert errors.keys() == {"astronaut", "chelsea"}
    assert "no images named like" in errors["astronaut"] and "its target" in errors["chelsea"]
    for name in ("coffee", "rocket"):
        assert rms(load(f"recolored/{name}.png"), photo(name)) < 2.5
    assert report.agreement.after < report.agreement.before / 10


def test_an_edit_is_copied_through_a_lut():
    def edit(image):
        return to_bytes(0.08 + 0.85 * (image / 255) ** [0.8, 1, 1.15])

    before, other = save(photo("astronaut"), "before.png"), photo("astronaut", 2)[40:, 30:]
    file = match(before, save(edit(photo("astronaut")), "after.png"), lut="cube").files[0]
    assert rms(load(apply(file.lut, save(other, "other.png")).files[0].output), edit(other)) < 2


@released
def test_the_first_releases_palette_and_luts_still_open():
    folder = Path(RELEASED, "0.1.0")
    source, expected = folder / "photo.png", load(folder / "applied.png")
    for lut, limit in (("photo.png.cube", 0.01), ("photo.png.hald.png", 1)):
        file = apply(folder / lut, source, overwrite=True).files[0]
        assert rms(load(file.output), expected) < limit
    file = match(source, folder / "look.png", natural=False, overwrite=True).files[0]
    assert rms(load(file.output), expected) < 8


@released
@pytest.mark.parametrize(("job", "natural"), [("natural-job", True), ("exact-job", False)])
def test_a_released_half_done_job_resumes_only_in_its_own_mode(job, natural):
    folder = Path(RELEASED, "61dc54f")
    shutil.copytree(folder / job, "recolored", copy_function=shutil.copyfile)
    Path("recolored").chmod(0o755)
    inputs, look = [folder / "cat.png", folder / "cup.png"], folder / "look.png"
    with pytest.raises(UsageError, match="made with --" + job.removesuffix("-job")):
        match(inputs, look, natural=not natural, skip_existing=True)
    report = match(inputs, look, natural=natural, skip_existing=True)
    assert [file.status for file in report.files] == ["skipped", "written"]
    assert not any("no record" in warning for warning in report.warnings)


@pytest.mark.parametrize(("natural", "cause"), [(False, "no place was found"), (True, "diverged")])
def test_an_image_whose_colors_do_not_settle_fails_alone(trio, monkeypatch, natural, cause):
    verdicts = chain([False], repeat(True))
    monkeypatch.setattr(maps, "is_finite", lambda _: next(verdicts))
    report = match(trio[:2], trio[2], natural=natural, **FAST)
    (failure,) = report.failures
    assert cause in failure.error
    assert len(list(Path("recolored").glob("*.png"))) == 1
