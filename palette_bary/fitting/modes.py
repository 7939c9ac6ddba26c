"""The two ways of giving images one palette."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from palette_bary.color.palette import Palette
from palette_bary.fitting import exact
from palette_bary.fitting.fit import Trained
from palette_bary.fitting.natural import fits as natural
from palette_bary.fitting.settings import Budget, FitSettings

OnStep = Callable[[float], None] | None


class Mode(NamedTuple):
    """How images are fitted.

    Attributes:
        to_barycenter: Each image's networks, with these weights, and the palette that they share.
        to_target: Each image's networks, which don't depend on the other images.
    """

    to_barycenter: Callable[
        [Sequence[Palette], Sequence[float], Budget, FitSettings, OnStep],
        tuple[list[Trained], Palette],
    ]
    to_target: Callable[[Sequence[Palette], Palette, Budget, FitSettings], list[Trained]]


def mode_of(settings: FitSettings) -> Mode:
    module = natural if settings.natural else exact
    return Mode(module.to_barycenter, module.to_target)
