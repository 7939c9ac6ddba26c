"""Remembers what a LUT makes of each 8-bit color. Pictures have far fewer colors than pixels."""

from collections.abc import Callable

import numpy as np

from palette_bary.color.arrays import Pixels

COLOR_BITS, ALPHA_BITS = 0x00FFFFFF, 0xFF000000


class LutCache:
    """Threads may share one: two that meet the same new color both store the same result."""

    def __init__(self) -> None:
        # An entry's alpha bits say that it is known. Pages that stay empty take no memory.
        self.results = np.zeros(COLOR_BITS + 1, "<u4")

    def apply(self, pixels: Pixels, work_out: Callable[[Pixels], None]) -> None:
        """Do to contiguous 8-bit RGBA pixels what `work_out` does, which is also in place."""
        words = pixels.reshape(-1).view("<u4")
        colors = np.bitwise_and(words, COLOR_BITS, dtype=np.intp)
        results = self.results.take(colors, mode="wrap")  # This mode skips a check of the bounds.
        if len(unknown := np.flatnonzero(results == 0)):
            found = words[unknown] | ALPHA_BITS
            work_out(found.view(np.uint8).reshape(1, -1, 4))
            self.results[colors[unknown]] = results[unknown] = found
        words |= COLOR_BITS
        words &= results
