import os
from pathlib import Path

import pytest

from palette_bary import average
from palette_bary.files.images.reading import read_picture
from tests.files.images.checks import assert_only_colors_differ, colors
from tests.helpers import rms, swap_colors

CORPUS = os.environ.get("PALETTE_BARY_FILES")


@pytest.mark.skipif(not CORPUS, reason="PALETTE_BARY_FILES names no folder of awkward files")
def test_a_corpus_of_awkward_files():
    """The folder has a MANIFEST.tsv, whose first and last columns are a file and what to expect."""
    rows = [line.split("\t") for line in Path(CORPUS, "MANIFEST.tsv").read_text().splitlines()[1:]]
    for name, *_, special, expected in rows:
        if "slow test" in special or expected.startswith(("skipped", "ignored")):
            continue
        file = swap_colors(Path(CORPUS, name))
        must_fail = expected.startswith(
            ("refused as", "clear error", "this file fails", "as truncated")
        )
        if must_fail or file.error:
            assert file.error and (must_fail or "refus" in expected or "HDR" in file.error), name
            continue
        old, new = read_picture(file.input), read_picture(file.output)
        assert_only_colors_differ(old, new)
        assert rms(colors(new), colors(old)[..., ::-1]) <= (0.01 if old.lossless else 9), name
    spaces = [
        "ref_srgb8.png",
        "icc_p3.jpg",
        "icc_adobe.jpg",
        "adobe_by_exif_only.jpg",
        "prophoto16.png",
        "cicp_p3.png",
        "gama_linear16.png",
    ]
    assert (
        average(
            [Path(CORPUS, "gen", name) for name in spaces], no_images=True, effort="fast"
        ).agreement.before
        < 3
    )
