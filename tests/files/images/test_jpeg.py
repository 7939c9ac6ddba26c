import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from palette_bary.files.images import segments
from tests.files.images.checks import sample
from tests.helpers import save, swap_colors
from tests.samples import (
    RGB,
    samples,
)


def test_a_jpeg_keeps_its_quality_but_never_a_low_one():
    def coding(path):
        with Image.open(path) as image:
            return np.array(image.quantization[0]), image.layer, image.info.get("progressive")

    for name in ("tagged.jpg", "progressive.jpg"):
        np.testing.assert_equal(coding(swap_colors(sample(name)).output), coding(name))
    assert (
        coding(swap_colors(save(RGB, "low.jpg", quality=40)).output)[0] < coding("low.jpg")[0]
    ).all()
    assert (coding(swap_colors("low.jpg", quality=40).output)[0] == coding("low.jpg")[0]).all()


@given(
    st.lists(
        st.builds(
            segments.Segment,
            st.sampled_from([*range(0xE0, 0xF0), 0xFE]),
            st.binary(max_size=40) | st.just(b"\xff\xd9\xff\xd8"),
        )
    )
)
def test_jpeg_segments_survive_a_round_trip(parts):
    coding = segments.parse(samples()["progressive.jpg"]).coding
    stream = segments.parse(
        segments.START + b"".join(part.packed() for part in parts) + coding + b"rest"
    )
    assert [part[:2] for part in stream.metadata] == [
        part[:2] for part in parts
    ] and stream.coding == coding
