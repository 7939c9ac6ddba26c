"""Colors as logarithms, in which a change of light is the same step for every color."""

import numpy as np

from palette_bary.color.arrays import Colors

DARKEST = 0.01  # A channel is read as no less, so that it has a logarithm.


def logs_of(colors: Colors) -> Colors:
    return np.log(np.maximum(colors, DARKEST))


def tints_of(colors: Colors) -> Colors:
    """The logarithms without the brightness, so all 0 for a gray."""
    logs = logs_of(colors)
    return logs - logs.mean(-1, keepdims=True)
