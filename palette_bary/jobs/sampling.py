"""Reads an image and takes its palette."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from palette_bary.color import palette
from palette_bary.color.arrays import Colors, Pixels, from_unit, to_unit
from palette_bary.color.look import free_share
from palette_bary.color.spaces import SRGB, ColorSpace
from palette_bary.errors import FileError
from palette_bary.files.images.picture import Picture
from palette_bary.files.masks import read_mask
from palette_bary.jobs.items import Item
from palette_bary.jobs.options import Options
from palette_bary.transport.ordering import thin

UNCHANGED = "so it has no vote and is left as it is"


@dataclass(frozen=True, eq=False)
class Sample:
    """An image's palette: POINTS working-space colors. Without one, `problem` says why.

    Attributes:
        failed: Whether the problem is an error, rather than an image with no palette to speak of.
        picture: The decoded image, where it was worth keeping.
    """

    colors: Colors | None
    space: ColorSpace = SRGB
    problem: str | None = None
    failed: bool = False
    picture: Picture | None = None

    @property
    def digest(self) -> bytes:
        return b"" if self.colors is None else hashlib.sha256(self.colors.data).digest()


def votes_in(picture: Picture, frame: Pixels, mask: Pixels | None) -> palette.Votes | None:
    """Pixels count in proportion to their alpha and to the mask."""
    if not picture.has_alpha and mask is None:
        return None

    def votes(rows: slice) -> NDArray[np.uint32]:
        result = np.ones(frame[rows].shape[:2], np.uint32)
        if picture.has_alpha:
            alpha = frame[rows, :, -1]
            result *= from_unit(alpha, np.uint16) if alpha.dtype.kind == "f" else alpha
        return result if mask is None else result * mask[rows]

    return votes


def sample_mask_of(item: Item, picture: Picture) -> Pixels | None:
    return read_mask(item.base / item.sample_mask, picture) if item.sample_mask else None


def palette_of(picture: Picture, mask: Pixels | None, options: Options) -> Colors | str:
    """The palette, or the reason why there is none."""
    frames = [(frame, votes_in(picture, frame, mask)) for frame in picture.frames]
    totals = [palette.total_votes(*frame) for frame in frames]
    if not any(totals):
        return f"it has no visible pixels{'' if mask is None else ' inside its mask'}, {UNCHANGED}"
    picked = [
        palette.pick_pixels(*frame, -(-palette.SAMPLES * total // sum(totals)), options.seed)
        for frame, total in zip(frames, totals, strict=True)
        if total
    ]
    colors = picture.space.to_working(to_unit(picture.color(np.concatenate(picked))))
    if options.keep:
        if not (shares := free_share(colors, options.keep)).any():
            return f"all of its colors are kept, {UNCHANGED}"
        colors = palette.reweighted(colors, shares)
    if palette.is_one_color(colors):
        return f"it has only one color, {UNCHANGED}"
    return thin(colors, palette.POINTS)


def take_sample(item: Item, options: Options, room: float = np.inf) -> Sample:
    """The picture stays with the sample if it takes at most `room` bytes."""
    try:
        picture = item.load()
        colors = palette_of(picture, sample_mask_of(item, picture), options)
    except FileError as error:
        return Sample(None, problem=str(error), failed=True)
    kept = picture if sum(frame.nbytes for frame in picture.frames) <= room else None
    if isinstance(colors, str):
        return Sample(None, picture.space, colors, picture=kept)
    return Sample(colors, picture.space, picture=kept)
