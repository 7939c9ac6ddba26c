import numpy as np
import pytest
import tifffile

from palette_bary import apply, average, deflicker, harmonize
from palette_bary.color.lut import Lut
from palette_bary.files.sources import FileSource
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
    recolor = Lut.recolor

    def without_sixteen_bits(lut, pixels, amount=None):
        return 1 / 0 if pixels.dtype == np.uint16 else recolor(lut, pixels, amount)

    monkeypatch.setattr(Lut, "recolor", without_sixteen_bits)
    deep = photo() * np.uint16(257)
    tifffile.imwrite("a.tif", deep), tifffile.imwrite("stack.tif", np.stack([deep] * 2))
    files = apply(lut_file(), ["a.tif", "stack.tif", save(photo(), "b.png")]).files
    assert ["unforeseen" in (file.error or "") for file in files] == [True, True, False]
    assert files[2].output.exists()
