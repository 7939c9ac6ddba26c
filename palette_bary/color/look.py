"""How much of a fitted map is used: strength, color or tone only, and kept whites and blacks."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, blend, ramp
from palette_bary.color.lab import TO_XYZ, from_lab, to_lab
from palette_bary.color.lut import Lut, grid
from palette_bary.color.shading import Shading
from palette_bary.color.spaces import encode, linearize

# A color is kept when every channel is past the first level, and free when one is past the second.
WHITE_FADE = (232, 200)
BLACK_FADE = (20, 52)


def free_share(colors: Colors, keep: Collection[str]) -> NDArray[np.float32]:
    """0 for a color that is kept, rising smoothly to 1 for one that is free to change."""
    red, green, blue = np.moveaxis(colors, -1, 0)
    share = np.ones_like(red)
    for end, pick, (kept, free) in (
        ("white", np.minimum, WHITE_FADE),
        ("black", np.maximum, BLACK_FADE),
    ):
        if end in keep:
            share *= ramp(pick(pick(red, green), blue) * LEVELS, kept, free)
    return share


def with_lightness(colors: Colors, source: Colors) -> Colors:
    """The a* and b* of `colors` at the L* of `source`, or as much of them as that L* can have."""
    tone = to_lab(source).tone
    light = linearize(from_lab(tone, to_lab(colors).tint))
    # Wide-gamut colors lie outside 0..1, so the result may go as far out as the two given do.
    given = linearize(np.concatenate([colors, source], -1))
    lowest, highest = (
        given.min(-1, keepdims=True, initial=0),
        given.max(-1, keepdims=True, initial=1),
    )
    return encode(grayed_into_range(light, (light @ TO_XYZ[1])[..., None], lowest, highest))


def grayed_into_range(light: Colors, gray: Colors, lowest: Colors, highest: Colors) -> Colors:
    """Move colors toward the gray of their luminance until they fit. A clip would change it."""
    chroma = light - gray
    room = np.where(chroma < 0, gray - lowest, highest - gray)
    shares = room / np.maximum(np.abs(chroma), np.float32(1e-9))
    fitting = np.where(np.abs(chroma) > room, shares, 1).min(-1, keepdims=True)
    return gray + chroma * fitting.clip(0, 1)


@dataclass(frozen=True)
class Look:
    """The options of these names."""

    strength: float = 1.0
    only: str | None = None
    keep: Collection[str] = ()
    smooth: bool = False

    def applied(self, old: Colors, new: Colors) -> Colors:
        if self.only:
            new = with_lightness(new, old) if self.only == "color" else with_lightness(old, new)
        if self.keep:
            return blend(old, new, self.strength * free_share(old, self.keep)[..., None])
        return new if self.strength == 1 else blend(old, new, self.strength)

    def applied_across(self, shading: Shading | None) -> Shading | None:
        """A shading is a change of tone alone."""
        if shading is None or self.only == "color":
            return None
        return shading * np.float32(self.strength)

    def applied_to(self, lut: Lut) -> Lut:
        """A finished LUT at this strength."""
        if self.strength == 1:
            return lut
        if lut.table is None or not lut.is_plain:
            return replace(lut, share=self.strength)
        # Far faster than blending every pixel.
        return Lut(self.applied(grid(len(lut.table)), lut.table))
