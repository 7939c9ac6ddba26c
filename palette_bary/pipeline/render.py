"""The render stage for one image: bake its LUT, recolor it, write it, and measure the change."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from palette_bary.color.arrays import LEVELS
from palette_bary.color.baking import bake
from palette_bary.color.fitted_map import COARSE_LUT, FittedMap
from palette_bary.color.look import Look
from palette_bary.color.lut import Lut, grid
from palette_bary.color.palette import Palette, fewer
from palette_bary.color.scales import Scale
from palette_bary.color.slopes import slopes_at
from palette_bary.color.spaces import ColorSpace
from palette_bary.errors import DivergenceError, FileError, failing_alone
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.recoloring import Recoloring, recolor
from palette_bary.files.writers import Sink
from palette_bary.files.writing import Output
from palette_bary.fitting.fit import Fit
from palette_bary.pipeline import measure
from palette_bary.pipeline.groups import Image
from palette_bary.pipeline.lut_file import lut_file
from palette_bary.pipeline.measure import Left, Outcome
from palette_bary.pipeline.options import Settings
from palette_bary.pipeline.preview import Row, thumbnail
from palette_bary.pipeline.sample import Sample

# Smoothing is skipped if the map's median slope, and its 99th percentile, are at most these.
# That is less growth of noise than smoothing leaves anyway.
GENTLE_SLOPES = (1.15, 1.3)


@dataclass(frozen=True)
class Order:
    """What is wanted of one image. `shown` says whether it is in the preview."""

    image: Image
    sink: Sink | None = None
    lut: Output | None = None
    shown: bool = False


@dataclass(frozen=True)
class Treatment:
    """What the earlier stages found and decided for one image.

    Attributes:
        sample: The image's own, if one was taken.
        lut: One to run its stored values through, in place of a fit.
        speaks_for: Its group's palette, on the one image that stands for the group in the report.
    """

    sample: Sample = field(default_factory=Sample)
    fit: Fit = field(default_factory=Fit)
    lut: Lut | None = None
    speaks_for: Palette | None = None


def render(order: Order, treatment: Treatment, settings: Settings) -> Outcome:
    number = order.image.number
    if error := treatment.sample.failures.get(number) or treatment.fit.error:
        return Outcome(number, error, converged=treatment.fit.converged)
    try:
        with failing_alone():
            return rendered(order, treatment, settings)
    except (FileError, DivergenceError) as problem:
        return Outcome(number, str(problem))


def rendered(order: Order, treatment: Treatment, settings: Settings) -> Outcome:
    image, sample, fit = order.image, treatment.sample, treatment.fit
    picture = sample.picture
    if not picture and (order.sink or order.shown or not sample.palette):
        picture = image.source.load()
    space = picture.space if picture else sample.space
    look = Look(settings["strength"], settings["only"], tuple(settings["keep"]))
    how = recoloring_for(
        treatment.lut or fit.color_map, look, space, image.scale, settings["smooth"]
    )

    colors = sample.palette.in_full if sample.palette else measure.few_colors(picture, image.scale)
    shift = measure.shift_of(colors, how, space)
    outcome = measure.outcome_of(image.number, shift, fit)
    if treatment.speaks_for:
        compared = measure.shift_of(fit.palette or treatment.speaks_for, how, space)
        outcome = measure.with_change(outcome, compared, fit)

    if order.lut:  # First, since it may be refused.
        order.lut.write(lut_file(how, shift.old if shift else None, order.lut.path.stem, settings))
    notes = [*fit.notes]
    if sample.blankness:
        notes.append(f"{sample.blankness}, so it has no vote and is left as it is")
    if picture and (order.sink or order.shown):
        outcome = replace(outcome, row=recolor_and_show(picture, how, order, shift))
        if order.sink and picture.original:
            mask = image.apply_mask
            outcome = replace(outcome, left=Left(how, mask.levels_for(picture) if mask else None))
        elif order.sink:
            outcome = replace(outcome, array=order.sink.take(picture))
            notes += picture.notes
    if order.lut and how and how.shading is not None:
        notes.append("its LUT can't hold the correction of falloff and uneven light")
    return replace(outcome, notes=tuple(dict.fromkeys(notes)))


@lru_cache(2)  # A folder's images come one after another, and mostly have one color space.
def recoloring_for(
    change: FittedMap | Lut | None, look: Look, space: ColorSpace, scale: Scale, smooth: bool
) -> Recoloring | None:
    """None if nothing is to change."""
    if change is None and scale.read != scale.written:  # It must still follow the rest of its set.
        change, smooth = FittedMap(np.copy, grid(2).reshape(-1, 3), lut_size=COARSE_LUT), False
    if change is None or look.strength == 0:
        return None
    if isinstance(change, Lut):
        return Recoloring(look.applied_to(change))
    change = replace(change, full_scales=(scale.read, scale.written))
    lut, (old_scale, new_scale) = bake(change, look, space), change.full_scales
    if smooth:
        stored = space.from_working(fewer(change.colors, 512) * np.float32(old_scale)).clip(0, 0.99)
        slopes = slopes_at(lut, stored, old_scale / LEVELS) * (old_scale / new_scale)
        smooth = bool((np.quantile(slopes, [0.5, 0.99]) > GENTLE_SLOPES).any())
    shading = look.applied_across(change.shading)
    return Recoloring(lut, change.full_scales, smooth, look.keep, shading, scale.is_declared)


def recolor_and_show(
    picture: Picture, how: Recoloring | None, order: Order, shift: measure.Shift | None
) -> Row | None:
    scale, mask = order.image.scale, order.image.apply_mask
    before = thumbnail(picture, scale.read) if order.shown else None
    amount = mask.levels_as_reduced(picture) if mask else None
    if picture.original:  # Only the preview has any use for an excerpt, and it shows one frame.
        picture.frames = picture.frames[:1]
    if how and (before or not picture.original):
        recolor(picture, how, amount)
    if not before:
        return None
    colors = (shift.old, shift.new) if shift else (None, None)
    after = thumbnail(picture, scale.written if how else scale.read)
    return Row(order.image.name.name, before, after, *colors)
