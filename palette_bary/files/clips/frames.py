"""Recolors a video's frames."""

from dataclasses import replace
from functools import partial

import numpy as np
from av import VideoFrame

from palette_bary.color.arrays import Pixels, strips
from palette_bary.color.lut_cache import LutCache
from palette_bary.files.clips.layouts import PixelLayout
from palette_bary.files.clips.overshoot import Overshoot
from palette_bary.files.clips.planes import Planes
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.recoloring import Recoloring, recolor, steady_parts_of


class Painter:
    """Threads may share one.

    Args:
        layout: What the new frames are to have.
        blank: A picture like the frames'.
        amount: The mask.
    """

    def __init__(
        self, planes: Planes, layout: PixelLayout, blank: Picture, amount: Pixels | None
    ) -> None:
        self.planes, self.layout, self.blank, self.amount = planes, layout, blank, amount
        self._last: Recoloring | None = None
        self._cache: LutCache | None = None

    def cache_for(self, how: Recoloring | None) -> LutCache | None:
        """Call it for each frame in order. A change that goes on is worth remembering."""
        if how is not self._last:
            self._last, self._cache = how, None
        elif not self._cache and self.planes.dtype == np.uint8:
            self._cache = LutCache()
        return self._cache

    def painted(
        self, frame: VideoFrame, how: Recoloring | None, cache: LutCache | None
    ) -> VideoFrame:
        if not how:
            return self.planes.stored.convert(frame, self.layout)
        codes = self.planes.read(frame)
        # On the codes, which are a quarter of the colors' size, and leave strips possible.
        steady_parts = steady_parts_of(codes, self.blank, how, self.planes.contrast)
        how = how.without_steady_parts()
        if how.smooth or not how.is_the_same_everywhere or self.amount is not None:
            self._paint(codes, how)
        else:  # Each pixel's color is all that matters, so strips will do, which stay in cache.
            for rows in strips(codes):
                if cache:
                    cache.apply(codes[rows], partial(self._paint, how=how))
                else:
                    self._paint(codes[rows], how)
        if steady_parts:
            steady_parts.restore_in(codes)
        return self.planes.written(codes, frame, self.layout)

    def _paint(self, codes: Pixels, how: Recoloring) -> None:
        colors = self.planes.unclipped_rgb_from(codes)
        overshoot = Overshoot.cut_from(colors)
        recolor(replace(self.blank, frames=[colors]), how, self.amount)
        if how.hides_overshoot:
            overshoot.add_unseen_to(colors)
        else:
            overshoot.add_to(colors, how.lut, self.amount)
        codes[:] = self.planes.codes_from(colors)
