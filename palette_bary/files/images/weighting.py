"""The one place that decides how much a pixel counts."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Pixels, from_unit, white_of
from palette_bary.color.sampling import PixelWeights
from palette_bary.files.images.picture import Picture


class WeightedPicture(NamedTuple):
    """A picture, and how much its pixels count: by their alpha, its no-data and a mask."""

    picture: Picture
    mask: Pixels | None = None
    full_scale: float = 1.0

    @property
    def full_weight(self) -> int:
        """That of a pixel which counts in full."""
        frame = self.picture.frames[0]
        alpha = white_of(np.uint8 if frame.dtype == np.uint8 else np.uint16)
        return (alpha if self.picture.has_alpha else 1) * (1 if self.mask is None else 255)

    def layers_in(self, frame: Pixels) -> list[Pixels]:
        alpha = frame[..., -1] if self.picture.has_alpha else None
        return [layer for layer in (self.mask, self.picture.valid, alpha) if layer is not None]

    def visible_in(self, frame: Pixels) -> NDArray[np.bool_] | None:
        """Where a pixel counts at all. None if that is everywhere."""
        holed = [layer > 0 for layer in self.layers_in(frame) if not layer.all()]
        return np.logical_and.reduce(holed) if holed else None

    def weights_in(self, frame: Pixels) -> PixelWeights | None:
        """None if all pixels count the same."""
        if not (layers := self.layers_in(frame)):
            return None

        def weights(index: Any) -> NDArray[np.uint32]:
            result = np.ones(layers[0][index].shape, np.uint32)
            for layer in layers:
                values = layer[index]
                result *= from_unit(values, np.uint16) if values.dtype.kind == "f" else values
            return result

        return weights
