"""Pictures for a screen, before and after. The after is the real rendering, at full size first."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from cachetools import LRUCache, cached

from palette_bary.color.arrays import Pixels
from palette_bary.errors import FileError, failing_alone
from palette_bary.files.images.picture import Picture
from palette_bary.pipeline.fit.correction import Correction
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.render.display import Viewport, displayed
from palette_bary.pipeline.render.images import recolor_item
from palette_bary.pipeline.sample.palettes import KEPT_BYTES
from palette_bary.pipeline.workers.mapping import default_count, usual_pixel_count

FULL_SIZE = 1 << 16  # No clip has a longer side.
FIRST_SCREEN = 12  # So many images are decoded before the page asks for them.


class LivePictures:
    """Any thread may use it. Every method raises FileError for an image that can't be read."""

    def __init__(self, images: Sequence[InputItem]) -> None:
        pixels = usual_pixel_count([image.source for image in images])
        threads, affordable = default_count(pixels), max(1, KEPT_BYTES // (4 * pixels))
        self._turns = threading.Semaphore(threads)
        self._decoded = cached(
            pictures_within(KEPT_BYTES), source_of, condition=threading.Condition()
        )(decoded)
        # Panning at 100% asks for one rendering again and again.
        self._last_rendered = cached(
            LRUCache[Any, Any](1), rendering_key, condition=threading.Condition()
        )(self._rendered)
        starter = ThreadPoolExecutor(threads)
        for image in images[: min(FIRST_SCREEN, affordable)]:
            starter.submit(self._decoded, image)
        starter.shutdown(wait=False)

    def size_of(self, image: InputItem) -> tuple[int, ...]:
        """Its width and height, as it is displayed."""
        picture = self._decoded(image)
        return picture.upright(picture.frames[0]).shape[1::-1]

    def before(self, image: InputItem, viewport: Viewport) -> Pixels:
        with self._turns, failing_alone():
            return displayed(self._decoded(image), image.scale.read, viewport)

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
    return LRUCache(most_bytes, lambda picture: min(most_bytes, picture.frames[0].nbytes))


def source_of(image: InputItem) -> Any:
    return image.source


def rendering_key(image: InputItem, correction: Correction) -> Any:
    return image.source, correction.fit, correction.look
