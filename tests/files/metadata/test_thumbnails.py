import io

import pytest

from tests.files.images.checks import sample
from tests.helpers import load, swap_colors


@pytest.mark.parametrize(
    ("name", "kind"),
    [("tagged.jpg", None), ("tagged.jpg", "png"), ("lossless.webp", None), ("preview.jpg", None)],
)
def test_thumbnails_get_the_new_colors(name, kind):
    data = swap_colors(sample(name), format=kind).output.read_bytes()
    red, _, blue = load(io.BytesIO(data[data.index(b"\xff\xd8\xff", 2) :])).mean((0, 1))
    assert blue > red + 50
