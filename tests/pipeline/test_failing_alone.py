import numpy as np
import pytest
import tifffile

from palette_bary import apply, average, deflicker, harmonize, match
from palette_bary.color.lut import Lut
from palette_bary.files.sources import FileSource
from palette_bary.pipeline.fit import to_palette
from tests.clips import lut_file
from tests.helpers import FAST, graded_set, photo, save, save_all


@pytest.mark.parametrize(("job", "options"), [(average, FAST), (harmonize, {}), (deflicker, {})])
def test_an_unforeseen_error_in_reading_fails_only_that_file(job, options, monkeypatch):
    load = FileSource.load
    monkeypatch.setattr(
        FileSource, "load", lambda own: 1 / 0 if own.name.stem == "1" else load(own)
    )
    report = job(save_all(graded_set(4)[1]), **options)
    assert [file.status for file in report.files] == ["written", "failed", "written", "written"]
    assert "unforeseen error" in report.files[1].error and "ZeroDivision" in report.files[1].error


def test_an_unforeseen_error_in_recoloring_fails_only_that_file(monkeypatch):
    usual = Lut.recolor

    def without_sixteen_bits(lut, pixels, amount=None):
        return 1 / 0 if pixels.dtype == np.uint16 else usual(lut, pixels, amount)

    monkeypatch.setattr(Lut, "recolor", without_sixteen_bits)
    deep = photo() * np.uint16(257)
    tifffile.imwrite("a.tif", deep), tifffile.imwrite("stack.tif", np.stack([deep] * 2))
    files = apply(lut_file(), ["a.tif", "stack.tif", save(photo(), "b.png")]).files
    assert ["unforeseen" in (file.error or "") for file in files] == [True, True, False]
    assert files[2].output.exists()


def test_an_unforeseen_error_in_a_batch_of_fits_fails_only_its_image(trio, monkeypatch):
    fit = to_palette.fit_to_targets

    def without_the_cat(pairs, settings):
        has_cat = any(palette.pixels == photo("chelsea")[..., 0].size for palette, _ in pairs)
        return 1 / 0 if has_cat else fit(pairs, settings)

    monkeypatch.setattr(to_palette, "fit_to_targets", without_the_cat)
    files = match(trio, save(photo("rocket"), "to.png"), jobs=1, **FAST).files
    assert [file.status for file in files] == ["written", "failed", "written"]
    assert "unforeseen" in files[1].error
