"""Pictures for a screen, before and after. The after is the real rendering, at full size first."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from palette_bary.color.arrays import Pixels
from palette_bary.errors import FileError, failing_alone
from palette_bary.files.images.picture import Picture
from palette_bary.pipeline.fit.correction import Correction
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.render.display import Viewport, displayed, share_shown, size_shown
from palette_bary.pipeline.render.images import recolor_item
from palette_bary.pipeline.workers.mapping import default_count, usual_pixel_count

KEPT_BYTES = 50 << 20  # Of decoded images. The viewer needs only one at a time.
FULL_SIZE = 1 << 16  # No clip has a longer side.
FIRST_SCREEN = 16  # So many images are decoded before the page asks for them.
SMALL_SIDE, SMALL_BYTES = 1600, 50 << 20  # For small copies: their longest side, and all together.


class SmallCopy(NamedTuple):
    """For the grid's originals. `full_size` is the width and height of the image as displayed."""

    picture: Picture
    full_size: tuple[int, ...]


class LivePictures:
    """Any thread may use it. Every method raises FileError for an image that can't be read."""

    def __init__(self, images: Sequence[InputItem]) -> None:
        pixels = usual_pixel_count([image.source for image in images])
        threads = default_count(pixels)
        self._turns = threading.Semaphore(threads)
        self._decoded = cached(
            pictures_within(KEPT_BYTES), source_of, condition=threading.Condition()
        )(decoded)
        small_copies = LRUCache[Any, SmallCopy](SMALL_BYTES, lambda copy: bytes_in(copy.picture))
        self._small = cached(small_copies, source_of, condition=threading.Condition())(self._halved)
        # Panning at 100% asks for one rendering again and again.
        self._last_rendered = cached(
            LRUCache[Any, Any](1), rendering_key, condition=threading.Condition()
        )(self._rendered)
        starter = ThreadPoolExecutor(threads)
        for image in images[:FIRST_SCREEN]:
            starter.submit(self._small, image)
        starter.shutdown(wait=False)

    def size_of(self, image: InputItem) -> tuple[int, ...]:
        """Its width and height, as it is displayed."""
        return self._small(image).full_size

    def before(self, image: InputItem, viewport: Viewport) -> Pixels:
        with self._turns, failing_alone():
            picture = self._small(image).picture
            if viewport.corner or share_shown(picture, viewport) > 1 / 2:  # It would look soft.
                picture = self._decoded(image)
            return displayed(picture, image.scale.read, viewport)

    def after(self, image: InputItem, correction: Correction, viewport: Viewport) -> Pixels:
        with self._turns, failing_alone():
            render = self._last_rendered if viewport.corner else self._rendered
            return displayed(*render(image, correction), viewport)

    def apply_mask(self, image: InputItem, viewport: Viewport) -> Pixels:
        with self._turns, failing_alone():
            if not image.apply_mask:
                raise FileError("it has no mask")
            picture = self._decoded(image)
            levels = picture.upright(image.apply_mask.levels_as_reduced(picture))
            return displayed(Picture("array", [levels[..., None].copy()]), 1, viewport)

    def forget(self) -> None:
        """To make room for an export."""
        self._decoded.cache_clear()
        self._last_rendered.cache_clear()

    def _halved(self, image: InputItem) -> SmallCopy:
        """Halving is several times as fast as any other reduction."""
        import cv2

        picture = self._decoded(image)
        small = picture.frames[0]
        while max(small.shape) > SMALL_SIDE and min(small.shape[:2]) > 1:
            small = np.atleast_3d(cv2.resize(small, None, None, 0.5, 0.5, cv2.INTER_AREA))
        return SmallCopy(replace(picture, frames=[small]), size_shown(picture))

    def _rendered(self, image: InputItem, correction: Correction) -> tuple[Picture, float]:
        """With the value that then stands for white."""
        picture = self._decoded(image).copy()
        how = correction.recoloring(picture.space)
        recolor_item(picture, how, image)
        return picture, correction.scale.written if how else correction.scale.read


def decoded(image: InputItem) -> Picture:
    """The first frame alone."""
    if image.problem:
        raise FileError(image.problem)
    with failing_alone():
        clip = image.source.clip
        picture = clip.first_frame(FULL_SIZE) if clip else image.source.load()
    return replace(picture, frames=picture.frames[:1], native=None, trailer=b"")


def pictures_within(most_bytes: int) -> LRUCache[Any, Picture]:
    """One that is larger than that is kept alone."""
    return LRUCache(most_bytes, lambda picture: min(most_bytes, bytes_in(picture)))


def bytes_in(picture: Picture) -> int:
    return picture.frames[0].nbytes


def source_of(image: InputItem) -> Any:
    return image.source


def rendering_key(image: InputItem, correction: Correction) -> Any:
    return image.source, correction.fit, correction.look
