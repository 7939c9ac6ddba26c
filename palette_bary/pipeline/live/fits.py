"""Fits on demand. Only the images in view are fitted, and a newer choice cancels an older fit."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from cachetools import LRUCache, cached

from palette_bary.color.palette import swatches
from palette_bary.errors import PaletteBaryError
from palette_bary.pipeline.fit.correction import Correction, lean_corrections
from palette_bary.pipeline.fit.shared_palette import SharedPalette, find_average, find_target
from palette_bary.pipeline.fit.to_palette import fit_groups
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import Group, InputItem
from palette_bary.pipeline.plan.planning import Plan
from palette_bary.pipeline.sample.palettes import read_piece
from palette_bary.pipeline.workers.mapping import Tasks
from palette_bary.pipeline.workers.pool import Workers

# A sample takes up to 0.8 MB, and a correction 0.4. The last few fits make undo instant.
KEPT_SAMPLES, KEPT_CORRECTIONS, KEPT_FITS = 64, 192, 8


class Superseded(PaletteBaryError):
    """What was asked for is no longer wanted, or no longer kept."""


@dataclass(frozen=True)
class SetFit:
    """`groups` have the weights that it was fitted with."""

    number: int
    groups: Sequence[Group]
    shared: SharedPalette


class RememberingWorkers(Workers):
    """They read images through the given function, which has a memory."""

    def __init__(self, plan: Plan, settings: Settings, read: Callable[..., Any]) -> None:
        super().__init__(plan.sources, settings)
        self._read = read

    def map[Value](
        self, function: Callable[..., Value], tasks: Tasks, ahead: int = 0
    ) -> Iterator[Value]:
        return super().map(self._read if function is read_piece else function, tasks, ahead)


def reading_key(images: Sequence[InputItem], size: int, settings: Settings, *limits: float) -> Any:
    return *images, size, settings["natural"], frozenset(settings["keep"]), *limits


class LiveFits:
    """Any thread may use it. `wanted` is the key of the one fit that may go on."""

    def __init__(self) -> None:
        self.wanted: Hashable = None
        self._one_at_a_time, self._bookkeeping = threading.Lock(), threading.Lock()
        self._numbers = count(1)
        self._fits: LRUCache[Hashable, SetFit] = LRUCache(KEPT_FITS)
        self._kept: LRUCache[tuple[int, int], tuple[Correction, tuple[str, ...]]]
        self._kept = LRUCache(KEPT_CORRECTIONS)
        samples: LRUCache[Hashable, Any] = LRUCache(KEPT_SAMPLES)
        self._read = cached(samples, reading_key, threading.Lock())(read_piece)

    def fit(
        self, key: Hashable, plan: Plan, settings: Settings, is_average: bool, shown: set[int]
    ) -> SetFit:
        """Afterwards, the images of the numbers `shown` have their corrections.

        Raises:
            Superseded: As soon as another fit is wanted.
        """

        def go_on(*_: object) -> None:
            if self.wanted != key:
                raise Superseded("a newer change has taken this fit's place")

        self.wanted = key
        settings = {**settings, "on_progress": go_on, "scheduler": None, "executor": None}
        with self._one_at_a_time, RememberingWorkers(plan, settings, self._read) as workers:
            if not (fit := self._fits.get(key)):
                if is_average:
                    shared = find_average(plan.groups, workers, keep_pictures=False)
                else:
                    shared = find_target(plan.references, workers)
                fit = self._fits[key] = SetFit(next(self._numbers), plan.groups, shared)
            missing = {number for number in shown if not self._lookup(fit.number, number)}
            groups = [group for group in fit.groups if missing & {i.number for i in group.images}]
            for group, sample, result in fit_groups(groups, fit.shared, workers):
                colors = swatches(sample.palette.in_full.colors) if sample.palette else ()
                images = [image for image in group.images if image.number in missing]
                corrections = lean_corrections(
                    replace(group, images=tuple(images)), sample, result, settings
                )
                with self._bookkeeping:
                    for number, correction in corrections.items():
                        self._kept[fit.number, number] = correction, colors
                go_on()
        return fit

    def result_for(self, fit_number: int, image_number: int) -> tuple[Correction, tuple[str, ...]]:
        """An image's correction, and the swatches of its palette."""
        if not (result := self._lookup(fit_number, image_number)):
            raise Superseded("that fit is no longer kept")
        return result

    def _lookup(self, *key: int) -> tuple[Correction, tuple[str, ...]] | None:
        with self._bookkeeping:
            return self._kept.get((key[0], key[1]))
