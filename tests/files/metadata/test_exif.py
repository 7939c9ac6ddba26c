import json
import subprocess

import pytest

from tests.files.images.checks import sample
from tests.helpers import needs, swap_colors


@needs("exiftool")
@pytest.mark.parametrize(
    "name",
    [
        "tagged.jpg",
        "preview.jpg",
        "gain-map.jpg",
        "tagged.png",
        "tagged.tif",
        "planar16.tif",
        "lossless.webp",
    ],
)
def test_exiftool_lists_the_same_tags(name):
    assert_same_tags(swap_colors(sample(name)))


def assert_same_tags(file):
    listing = subprocess.run(
        ["exiftool", "-j", "-a", "-G1", "-n", "--System:all", file.input, file.output],
        capture_output=True,
        check=True,
    )
    layout = (
        "SourceFile",
        "Strip",
        "MPImageLength",
        "MPImageStart",
        "PreviewImage",
        "ThumbnailOffset",
        "ByteOrder",
        "Warning",
        "SamplesPerPixel",
    )
    old, new = (
        {key: value for key, value in tags.items() if not any(word in key for word in layout)}
        for tags in json.loads(listing.stdout)
    )
    assert old == new and len(old) > 10
