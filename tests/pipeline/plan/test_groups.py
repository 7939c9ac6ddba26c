import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from palette_bary import UsageError, apply, average, match
from palette_bary.pipeline.options.checking import settings_from
from palette_bary.pipeline.options.declarations import FitOptions
from palette_bary.pipeline.plan.groups import Group
from palette_bary.pipeline.plan.planning import plan_in_memory
from palette_bary.pipeline.sample.palettes import sample_groups
from tests.helpers import FAST_EXACT, graded_set, load, photo, rms, save_all


def halves(image):
    return [image[: len(image) // 2], image[len(image) // 2 :]]


def test_a_folder_is_one_cloud_with_one_map_and_one_lut():
    truth, copies = graded_set(2)
    save_all(halves(copies[0]), "in/a"), save_all(np.array_split(copies[1], 5), "in/b")
    Path("in/a/00.png").write_bytes(b"")
    report = average("in", recursive=True, by_folder=True, lut="cube")
    written = [file for file in report.files if not file.error]
    assert len(written) == 7 and report.agreement.after < 1 < report.agreement.before
    assert rms(np.vstack([load(file.output) for file in written]), np.vstack([truth] * 2)) < 1.5
    assert {file.lut for file in written} == set(Path("recolored").rglob("*.cube"))
    assert sorted(path.name for path in Path("recolored").glob("*.cube")) == ["a.cube", "b.cube"]
    last = written[-1]
    assert rms(load(apply(last.lut, last.input, output="x").files[0].output), load(last.output)) < 1


def test_folders_count_the_same_unless_weighted():
    save_all([photo("rocket")], "a"), save_all(halves(photo()) * 3, "b")
    for weights, share in ((None, 0.5), ([3, 1], 0.75)):
        report = average(["a", "b"], by_folder=True, weights=weights, overwrite=True, **FAST_EXACT)
        expected = share * photo("rocket").mean((0, 1)) + (1 - share) * photo().mean((0, 1))
        np.testing.assert_allclose(load(report.files[0].output).mean((0, 1)), expected, atol=2.5)
    with pytest.raises(UsageError, match="at least 2 folders"):
        average("b", by_folder=True, output="one", natural=False)


@pytest.mark.parametrize("paired", [False, True])
def test_a_folder_is_matched_as_a_whole_with_its_blank_tiles(paired):
    truth, copies = graded_set(2)
    for image, folder in ((copies[0], "in"), (truth, "to")):
        save_all([*halves(image), np.full((9, 9, 3), image[60, 60])], folder)
    files = match("in", "to", by_folder=True, paired=paired).files
    assert all(rms(load(file.output), load(f"to/{file.input.name}")) < 2 for file in files)


def test_memory_does_not_grow_with_a_folder():
    def peak(count):
        options = settings_from({}, FitOptions)
        images = [
            image
            for group in plan_in_memory([photo()] * count, options).groups
            for image in group.images
        ]
        tracemalloc.start()
        next(sample_groups([Group(Path(), tuple(images))], options))
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    assert peak(1600) < 1.3 * peak(400)
