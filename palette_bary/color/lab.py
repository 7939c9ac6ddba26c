"""CIELAB, in which tone and tint are apart. Unlike scikit-image's, it doesn't clip to sRGB."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors
from palette_bary.color.spaces import encode, linearize

Tones = NDArray[np.float32]
"""L*, from 0 for black to 100 for white."""

Tints = NDArray[np.complex64]
"""a* + ib*, so that the size is the chroma and the angle is the hue."""

# From linear sRGB to XYZ, with each row divided by white's value.
TO_XYZ = np.array(
    [[0.43395, 0.37621, 0.18984], [0.21267, 0.71516, 0.07217], [0.01776, 0.10947, 0.87277]],
    np.float32,
)
FROM_XYZ = np.linalg.inv(TO_XYZ)
KNEE = 6 / 29  # Where the cube root becomes a line. All the numbers below are CIELAB's own too.


class Lab(NamedTuple):
    tone: Tones
    tint: Tints


def to_lab(colors: Colors) -> Lab:
    xyz = linearize(colors) @ TO_XYZ.T
    roots = np.where(xyz > KNEE**3, np.cbrt(xyz), xyz / (3 * KNEE**2) + 4 / 29)
    x, y, z = np.moveaxis(roots, -1, 0)
    return Lab(116 * y - 16, 500 * (x - y) + 200j * (y - z))


def from_lab(tone: Tones, tint: Tints) -> Colors:
    y = (tone + 16) / 116
    roots = np.stack([y + tint.real / 500, y, y - tint.imag / 200], -1).astype(np.float32)
    xyz = np.where(roots > KNEE, roots * roots * roots, 3 * KNEE**2 * (roots - 4 / 29))
    return encode(xyz @ FROM_XYZ.T)
