import numpy as np
import pytest
from PIL import Image

from palette_bary.files.images import segments
from tests.files.images.checks import sample
from tests.helpers import rms, swap_colors
from tests.samples import (
    ALPHA,
    RGB,
    multi_picture,
    samples,
)


@pytest.mark.parametrize("left", [0, 200])
def test_a_preview_that_another_tool_cut_off_is_redrawn(left):
    data = samples()["preview.jpg"]
    file = swap_colors(sample("a.jpg", data[: segments.parse(data).end + left]))
    with Image.open(file.output) as image:
        image.seek(1)
        assert rms(image, RGB[..., ::-1]) < 20 and not file.warnings


def test_gain_maps_and_trailers_are_carried_and_second_views_are_reported():
    file = swap_colors(sample("a.jpg", samples()["gain-map.jpg"] + b"\xff\xd8 or a motion clip"))
    assert file.output.read_bytes().endswith(b"motion clip") and "not recolored" in file.warnings[0]
    with Image.open(file.output) as image:
        image.seek(1)
        assert np.abs(np.asarray(image) - ALPHA.astype(int)).mean() < 12
    stereo = swap_colors(sample("stereo.mpo", multi_picture(RGB)))
    assert "first of its views" in stereo.warnings[0] and b"MPF\0" not in stereo.output.read_bytes()
