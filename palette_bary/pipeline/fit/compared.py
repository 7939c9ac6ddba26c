"""Which parts of the images were compared, for the preview."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from palette_bary.fitting.overlaps.views import Places


class Squares(NamedTuple):
    """One link's, in one image: their middles, and half of a side."""

    places: Places
    radius: float


Compared = dict[int, list[Squares]]
"""By image number."""
