"""Renders one image: recolors it, writes it and its LUT, and measures the change."""

from dataclasses import replace

from palette_bary.errors import DivergenceError, FileError, failing_alone
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.recoloring import Recoloring, recolor
from palette_bary.files.luts.writing import lut_file
from palette_bary.files.sources import ArraySource
from palette_bary.pipeline.fit.correction import Correction
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.plan.planning import RenderRequest
from palette_bary.pipeline.render.outcome import Outcome, few_colors, outcome_of, shift_of
from palette_bary.pipeline.render.thumbnails import Row, thumbnail
from palette_bary.pipeline.sample.palettes import Sample

RenderTask = tuple[RenderRequest, Correction, Sample]
"""The sample is the image's own, or an empty one. It only saves reading the image again."""


def render(
    request: RenderRequest, correction: Correction, sample: Sample, settings: Settings
) -> Outcome:
    """None of the arguments is changed. Of a clip, it does all but write the frames."""
    number = request.image.number
    if correction.error:
        return Outcome(number, correction.error, converged=correction.fit.converged)
    try:
        with failing_alone():
            return rendered(request, correction, sample, settings)
    except (FileError, DivergenceError) as problem:
        return Outcome(number, str(problem))


def rendered(
    request: RenderRequest, correction: Correction, sample: Sample, settings: Settings
) -> Outcome:
    image, is_array = request.image, isinstance(request.image.source, ArraySource)
    writer = request.writer if request.writer and not image.source.clip else None
    is_recolored, picture = writer or is_array or request.shown, sample.picture
    if picture and is_recolored:
        picture = picture.copy()
    elif not picture and (is_recolored or not sample.palette):
        picture = image.source.load()
    space = picture.space if picture else sample.space
    how = correction.recoloring(space)

    palette = sample.palette.in_full if sample.palette else few_colors(picture, image.scale)
    shift = shift_of(palette, how, space)
    compared = correction.fit.palette
    group_shift = shift if compared is palette else shift_of(compared, how, space)
    outcome = outcome_of(image.number, shift, group_shift if compared else None, correction.fit)
    notes = [*correction.warnings]
    if request.lut and settings["lut"]:  # First, since it may be refused.
        colors, title = shift.old if shift else None, request.lut.path.stem
        request.lut.write(lut_file(how, colors, title, settings["lut"], settings["lut_size"]))
    if picture and is_recolored:
        before = thumbnail(picture, image.scale.read) if request.shown else None
        recolor_item(picture, how, image)
        if before:
            after = thumbnail(picture, image.scale.written if how else image.scale.read)
            outcome = replace(outcome, row=Row(image.name.name, before, after, *shift or ()))
        if writer:
            writer.write(picture)
        if writer or is_array:
            notes += picture.notes
            outcome = replace(outcome, array=picture.frames[0] if is_array else None)
    if request.lut and how and not how.is_the_same_everywhere:
        notes.append("its LUT can't hold the correction of falloff and uneven light")
    return replace(outcome, notes=tuple(dict.fromkeys(notes)))


def recolor_item(picture: Picture, how: Recoloring | None, image: InputItem) -> None:
    """In place, and within its apply mask. Of a clip's excerpt, only the first frame is kept."""
    amount = image.apply_mask.levels_as_reduced(picture) if image.apply_mask else None
    if picture.original:
        picture.frames = picture.frames[:1]
    if how:
        recolor(picture, how, amount)
