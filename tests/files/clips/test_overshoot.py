"""Codes outside the RGB cube, which cameras record."""

import numpy as np
import pytest

from palette_bary import apply
from palette_bary.color.lut import grid
from tests.clips import ffmpeg, lut_file, needs_ffmpeg
from tests.helpers import save

pytestmark = needs_ffmpeg

LUMA = np.arange(256)


def recolored(table, chroma=128, bits=8, **options):
    """The planes of a ramp over all of luma's codes, after a LUT, in 8-bit codes."""
    planes = np.full((2, 3, 8, 256), chroma)
    planes[:, 0] = LUMA
    layout, dtype, step = ("yuv444p", "u1", 1) if bits == 8 else ("yuv444p10le", "u2", 4)
    data = (planes * step).astype(dtype).tobytes()
    ffmpeg(f"-f rawvideo -pix_fmt {layout} -s 256x8 -i - -c:v ffv1 a.mkv", data)
    output = apply(lut_file(table), "a.mkv", **options).files[0].output
    after = np.frombuffer(ffmpeg(f"-i {output} -f rawvideo -"), dtype)
    return after.reshape(planes.shape)[-1] / step


@pytest.mark.parametrize("bits", [8, 10])
def test_a_darker_map_brings_superwhites_down_with_their_detail(bits):
    luma = recolored(0.8 * grid(2), bits=bits)[0, 0]
    assert np.abs(luma - (16 + 0.8 * (LUMA - 16))).max() <= 0.5


def test_an_identity_keeps_every_code():
    luma, *chroma = recolored(grid(2), chroma=200)
    assert (luma == LUMA).all() and (np.array(chroma) == 200).all()


def test_a_black_and_white_look_leaves_no_color_outside_the_cube():
    grays = grid(2).mean(-1, keepdims=True).repeat(3, -1)
    assert (recolored(grays, chroma=200)[1:] == 128).all()


def test_a_mask_spares_superwhites_too():
    mask = np.zeros((8, 256), np.uint8)
    mask[:4] = 255
    luma = recolored(0 * grid(2), apply_mask=save(mask, "mask.png"))[0]
    assert (luma[:4] == 16).all() and (luma[4:] == LUMA).all()
