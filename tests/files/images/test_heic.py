import numpy as np
import pytest

from palette_bary.files.images import sizing
from palette_bary.files.images.reading import read_picture
from tests.files.images.checks import sample
from tests.helpers import photo, rms, swap_colors
from tests.samples import by_heif

SCENE = np.hstack([photo("coffee", 1), photo("astronaut", 1)[:400]])


@pytest.mark.parametrize("quality", [35, 50, 65])
def test_an_output_is_little_larger_and_loses_less_than_its_source_did(quality):
    file = swap_colors(sample("a.heic", by_heif(SCENE, "RGB", quality)))
    old, new = (read_picture(path).frames[0] for path in (file.input, file.output))
    assert 1.2 < file.output.stat().st_size / file.input.stat().st_size <= 1.6
    assert rms(new, old[..., ::-1]) < rms(old, SCENE)


def test_a_quality_that_is_asked_for_is_used():
    file = swap_colors(sample("a.heic", by_heif(SCENE, "RGB", 35)), quality=95)
    assert file.output.stat().st_size > 3 * file.input.stat().st_size


def test_a_sample_that_misleads_costs_another_encoding_and_not_the_limit():
    def encode(pixels, quality):
        detail = 2 if pixels.shape == SCENE.shape else 1
        return bytes(int(detail * pixels.size * 1.03**quality / 100))

    source_size = len(encode(SCENE, 50))
    assert 1.2 < len(sizing.near_source_size(encode, SCENE, source_size)) / source_size <= 1.6
