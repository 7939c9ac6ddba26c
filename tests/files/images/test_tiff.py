from pathlib import Path

import numpy as np
import tifffile

from palette_bary import match
from palette_bary.files.images.reading import read_picture
from tests.files.images.checks import sample
from tests.helpers import photo, rms, save, swap_colors
from tests.samples import (
    ALPHA,
    RGB,
    RGB16,
    RGBA,
)


def test_tiff_channels_mean_what_their_tags_say():
    assert (
        tifffile.imread(swap_colors(sample("extra.tif")).output) == RGBA[..., [2, 1, 0, 3]]
    ).all()
    assert not read_picture(Path("extra.tif")).has_alpha
    assert (read_picture(sample("inverted.tif")).frames[0][..., 0] == 255 - ALPHA).all()
    assert (
        rms(read_picture(sample("premultiplied.tif")).frames[0][ALPHA > 128], RGBA[ALPHA > 128])
        < 1.5
    )


def test_tifffile_reads_our_output_in_the_right_shape():
    assert (
        tifffile.imread(swap_colors(sample("planar16.tif")).output)
        == np.moveaxis(RGB16, 2, 0)[::-1]
    ).all()
    file = match(sample("inverted.tif"), save(photo(), "to.png"), effort="fast").files[0]
    with tifffile.TiffFile(file.output) as tiff:
        assert tiff.asarray().shape == RGB.shape and not tiff.is_shaped
