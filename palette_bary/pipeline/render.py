"""The render stage for one image: bake its LUT, recolor it, write it, and measure the change."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from palette_bary.color.baking import bake
from palette_bary.color.fitted_map import FittedMap
from palette_bary.color.look import Look
from palette_bary.color.lut import Lut, grid
from palette_bary.color.palette import Palette
from palette_bary.color.spaces import ColorSpace
from palette_bary.errors import FileError
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.recoloring import recolor
from palette_bary.files.luts import cube, hald
from palette_bary.files.sinks import Sink
from palette_bary.files.writing import Output
from palette_bary.fitting.fit import Fit
from palette_bary.pipeline import measure
from palette_bary.pipeline.groups import Image
from palette_bary.pipeline.measure import Outcome
from palette_bary.pipeline.options import LUT_SIZES, Settings
from palette_bary.pipeline.preview import Row, thumbnail
from palette_bary.pipeline.sample import Sample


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
        return rendered(order, treatment, settings)
    except FileError as problem:
        return Outcome(number, str(problem))


def rendered(order: Order, treatment: Treatment, settings: Settings) -> Outcome:
    image, sample, fit = order.image, treatment.sample, treatment.fit
    picture = sample.picture
    if not picture and (order.sink or order.shown or not sample.palette):
        picture = image.source.load()
    space = picture.space if picture else sample.space
    look = Look(settings["strength"], settings["only"], tuple(settings["keep"]))
    lut = lut_for(treatment.lut or fit.color_map, look, space)

    shift = measure.shift_of(sample.palette or measure.few_colors(picture), lut, space, fit)
    outcome = measure.outcome_of(image.number, shift, fit)
    if shift and treatment.speaks_for:
        is_own = treatment.speaks_for is sample.palette
        pooled = shift if is_own else measure.shift_of(treatment.speaks_for, lut, space, fit)
        outcome = measure.with_change(outcome, pooled, fit)

    notes = [*fit.notes]
    if sample.blankness:
        notes.append(f"{sample.blankness}, so it has no vote and is left as it is")
    if picture and (order.sink or order.shown):
        row = recolor_and_show(picture, lut, order, shift)
        array = order.sink.take(picture) if order.sink else None
        outcome = replace(outcome, row=row, array=array)
        notes += picture.notes if order.sink else []
    if order.lut:
        notes += export(lut, order.lut, settings)
    return replace(outcome, notes=tuple(dict.fromkeys(notes)))


@lru_cache(2)  # A folder's images come one after another, and mostly have one color space.
def lut_for(change: FittedMap | Lut | None, look: Look, space: ColorSpace) -> Lut | None:
    """None if nothing is to change."""
    if change is None or look.strength == 0:
        return None
    return look.applied_to(change) if isinstance(change, Lut) else bake(change, look, space)


def recolor_and_show(
    picture: Picture, lut: Lut | None, order: Order, shift: measure.Shift | None
) -> Row | None:
    full_scale, mask = shift.full_scale if shift else 1.0, order.image.apply_mask
    before = thumbnail(picture, full_scale) if order.shown else None
    amounts = mask.levels_for(picture) if mask else 1.0
    if lut:
        recolor(picture, lut, amounts)
    if not before:
        return None
    colors = (shift.old, shift.new) if shift else (None, None)
    return Row(order.image.name.name, before, thumbnail(picture, full_scale), *colors)


def export(lut: Lut | None, output: Output, settings: Settings) -> list[str]:
    """Write the LUT, and return any notes on it."""
    kind = settings["lut"] or "cube"
    size, top = settings["lut_size"] or LUT_SIZES[kind], lut.table_range[1][0] if lut else 1.0
    if kind == "cube":
        table = lut.resampled(size, top) if lut else grid(size)
        output.write(cube.write(table, output.path.stem, top))
        caveat = "its LUT needs a program that reads DOMAIN_MAX"
    else:
        output.write(hald.write(lut.resampled(size) if lut else grid(size)))
        caveat = "a Hald LUT is coarse for it; --lut cube is not"
    return [f"its values fill little of their range, so {caveat}"] if top < 1 else []
