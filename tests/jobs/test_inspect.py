import os

from palette_bary import (
    inspect,
)
from tests.helpers import graded_set, photo, save_all


def test_inspect_finds_the_outlier_and_writes_nothing():
    save_all([*graded_set(5)[1], photo("rocket")])
    report = inspect("in")
    assert [file.outlier for file in report.files] == [False] * 5 + [True]
    assert all(len(file.swatches) == 8 for file in report.files)
    assert os.listdir() == ["in"]
