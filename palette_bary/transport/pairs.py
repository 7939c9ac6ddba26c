"""What `regression` is given. It stands apart so that making one loads no torch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Pairs(NamedTuple):
    """Points (B, D), where each should go, and how much each counts (B,)."""

    points: NDArray[np.float32]
    destinations: NDArray[np.float32]
    masses: NDArray[np.float32]
