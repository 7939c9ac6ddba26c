import imagecodecs
import numpy as np

from palette_bary import match
from tests.helpers import photo, save, save_png


def test_a_16_bit_ramp_keeps_its_depth():
    ramp = np.linspace(0, 65535, 4000).astype(np.uint16).reshape(1, -1, 1).repeat(3, 2)
    file = match(save_png(ramp, "ramp.png"), save(photo(), "to.png"), effort="fast").files[0]
    assert len(np.unique(imagecodecs.imread(file.output)[..., 0])) > 2000
