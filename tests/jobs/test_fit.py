import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import palette_bary as pb
from palette_bary.color import spaces
from tests.helpers import FAST, ROOT, graded_set, load, photo, rms, save, save_all


def test_one_fit_renders_two_strengths_without_a_file_or_more_work():
    truth, copies = graded_set(3)
    first, *_ = pb.fit(copies, device="cpu", smooth=False)
    given = copies[0].copy()
    calls = mock.Mock(wraps=first.fit.color_map.function)
    first = replace(
        first, fit=replace(first.fit, color_map=replace(first.fit.color_map, function=calls))
    )
    full, half = first.apply(given), first.apply(given, strength=0.5)
    assert rms(full, truth) < 2 < 8 < rms(given, truth)
    assert np.abs(half - (full / 2 + given / 2)).max() <= 1
    assert np.array_equal(first.apply(given, strength=0), copies[0])
    assert calls.call_count == 1 and np.array_equal(given, copies[0]) and not [*Path().iterdir()]


@pytest.mark.parametrize("count", [3, 14])
@pytest.mark.parametrize("options", [{}, {"natural": False, "strength": 0.6, "only": "color"}])
def test_the_corrections_give_what_the_command_writes(count, options):
    paths = save_all(graded_set(count, shrink=6)[1])
    report = pb.average("in", lut="cube", lut_size=9, **options, **FAST)
    corrections = pb.fit("in", **options, **FAST)
    assert [correction.input for correction in corrections] == paths
    for correction, file in zip(corrections, report.files, strict=True):
        assert np.array_equal(correction.apply(load(file.input)), load(file.output))
        assert correction.found == file.found
    corrections[0].save("0.png.cube", lut_size=9)
    assert Path("0.png.cube").read_bytes() == report.files[0].lut.read_bytes()


def test_arrays_and_files_can_be_each_others_target():
    truth, (copy, _) = graded_set(2)
    for images, to in (([copy], save(truth, "to.png")), (save(copy, "a.png"), [truth])):
        (correction,) = pb.fit(images, to, strength=0, **FAST)
        assert np.array_equal(correction.apply(copy), copy)
        assert rms(correction.apply(copy, strength=1), truth) < 2.5


def test_a_pickled_correction_is_small_and_works_in_another_process():
    truth, (copy, _) = graded_set(2)
    (correction,) = pb.fit([copy], [truth], **FAST)
    Path("job").write_bytes(pickle.dumps((correction, copy)))
    assert len(pickle.dumps(correction)) < 500_000
    script = (
        "import pickle, numpy; c, a = pickle.load(open('job', 'rb')); numpy.save('out', c.apply(a))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert np.array_equal(np.load("out.npy"), correction.apply(copy))


def test_it_applies_to_any_type_and_shape_of_image():
    truth, (copy, _) = graded_set(2)
    (correction,) = pb.fit([copy], [truth], smooth=False, **FAST)
    crop = copy[20:60, ::2]
    expected = correction.apply(crop)
    for image, white in ((crop / 255, 1), (crop * np.uint16(257), 65535)):
        result = correction.apply(image)
        assert result.dtype == image.dtype and np.abs(result / white * 255 - expected).max() < 0.6
    with_alpha = correction.apply(np.dstack([crop, crop[..., 0]]))
    assert np.array_equal(with_alpha, np.dstack([expected, crop[..., 0]]))
    with pytest.raises(pb.UsageError, match="strength must be from 0 to 1"):
        correction.apply(crop, strength=2)


def test_narrow_data_keep_their_counts():
    truth, copies = graded_set(2)
    counts = [copy * np.uint16(16) for copy in copies]
    first, _ = pb.fit(counts, **FAST)
    assert (
        rms(first.apply(counts[0]) / 16, truth) < 2.5 and rms(first.apply(copies[0]), truth) < 2.5
    )


def test_a_saved_lut_is_for_its_images_color_space_and_replaces_nothing_unasked():
    truth, (copy, _) = graded_set(2)
    source = save(copy, "wide.png", icc_profile=spaces.matrix_profile(spaces.ADOBE, 2.2))
    (written,) = pb.match(source, save(truth, "to.png"), smooth=False, **FAST).files
    (correction,) = pb.fit(source, "to.png", **FAST)
    correction.save("look.png")
    (applied,) = pb.apply("look.png", source, output="again").files
    assert rms(load(applied.output), load(written.output)) < 1
    with pytest.raises(pb.UsageError, match="already exists"):
        correction.save("look.png")
    correction.save("look.png", strength=0, overwrite=True)
    with pytest.raises(pb.UsageError, match="would overwrite the input"):
        correction.save(source, overwrite=True)
    with pytest.raises(pb.UsageError, match=r"\.cube or \.png"):
        correction.save("look.txt")


def test_a_bad_file_fails_alone_and_a_blank_one_is_left_as_it_is():
    paths = save_all([*graded_set(2)[1], photo(), np.full((40, 40, 3), 90, np.uint8)])
    paths[2].write_bytes(paths[2].read_bytes()[:300])
    good, _, bad, blank = pb.fit(paths, **FAST)
    assert not good.error and "truncated" in bad.error and "one color" in blank.warnings[0]
    assert np.array_equal(blank.apply(photo()), photo())
    with pytest.raises(pb.FileError, match=r"2\.png: the PNG is truncated"):
        bad.apply(photo())


def test_folders_and_pairs():
    truth, copies = graded_set(2)
    save_all([copies[0][:60], copies[0][60:]], "a"), save_all([truth[:60], truth[60:]], "b")
    top, bottom = pb.fit("a", "b", by_folder=True, **FAST)
    assert np.array_equal(top.apply(copies[0]), bottom.apply(copies[0]))
    assert rms(top.apply(copies[0]), truth) < 2.5
    assert rms(pb.fit("a", "b", paired=True, **FAST)[1].apply(copies[0][60:]), truth[60:]) < 2.5


@pytest.mark.parametrize(
    ("images", "options", "message"),
    [
        ([], {}, "one or more images"),
        (photo(), {}, "one or more images"),
        ([photo()], {}, "at least 2"),
        (["a.png", photo()], {}, "an image must be"),
        ([photo()] * 2, {"output": "x"}, "no option 'output'"),
        ([photo()] * 2, {"by_folder": True}, "for files"),
        ([photo()], {"to": [photo()], "paired": True}, "must be files"),
        ([photo()], {"to": [photo()], "weights": [1]}, "for an average"),
    ],
)
def test_what_it_cannot_do_is_refused(images, options, message):
    with pytest.raises(pb.UsageError, match=message):
        pb.fit(images, **options)


def test_the_manuals_example_runs():
    save_all(graded_set(3, shrink=6)[1], "shoot")
    section = (ROOT / "docs/api.md").read_text().partition("## Fit once")[2]
    names = {}
    exec(re.search(r"```python\n(.*?)```", section, re.S)[1], names)
    assert 2 < rms(names["softer"], names["pixels"]) < rms(names["full"], names["pixels"])
    assert Path("first.cube").exists()
