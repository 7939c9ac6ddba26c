"""The last steps for one image: bake its LUT, recolor it, write it, and measure the change."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from palette_bary.color import agreement, baking, palette
from palette_bary.color.arrays import LEVELS, ColorMap, Colors, Pixels
from palette_bary.color.look import Look, free_share
from palette_bary.color.lut import Lut, grid
from palette_bary.errors import FileError
from palette_bary.files import writing
from palette_bary.files.images.encoding import encode
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.reading import as_file_error
from palette_bary.files.images.recoloring import recolor
from palette_bary.files.luts import cube, hald
from palette_bary.files.masks import read_mask
from palette_bary.jobs.items import Item, format_of
from palette_bary.jobs.options import LUT_SIZES, Options
from palette_bary.jobs.preview import Row, thumbnail
from palette_bary.jobs.results import FileResult, Status
from palette_bary.jobs.sampling import Sample

LARGE_WHITE_AREA = 0.1
VISIBLE_TINT = 6 / LEVELS


class Change(NamedTuple):
    before: agreement.Signature
    after: agreement.Signature
    tints_white: bool


@dataclass(frozen=True)
class Outcome:
    """What a worker sends back about one image."""

    result: FileResult
    change: Change | None = None
    row: Row | None = None
    array: Pixels | None = None
    converged: bool | None = None


def plain_outcome(item: Item, status: Status, error: str | None = None) -> Outcome:
    outputs = (None, None) if error else (item.output, item.lut)
    return Outcome(FileResult(item.path, status, *outputs, error=error))


def lut_for(color_map: ColorMap | None, sample: Sample, options: Options) -> Lut | None:
    """None if nothing is to change."""
    if color_map is None or sample.colors is None or options.strength == 0:
        return None
    return baking.bake(
        color_map, Look(options.strength, options.only, options.keep), sample.space, sample.colors
    )


def finish(
    item: Item, sample: Sample, lut: Lut | None, options: Options, amount: float = 1.0
) -> Outcome:
    if sample.failed:
        return plain_outcome(item, "failed", sample.problem)
    if item.is_done:
        return plain_outcome(item, "skipped")
    notes = [sample.problem] if sample.problem else []
    row = array = None
    try:
        if item.output or item.shown or item.array is not None:
            picture = sample.picture or item.load()
            before = thumbnail(picture) if item.shown else None
            mask = read_mask(item.base / item.apply_mask, picture) if item.apply_mask else None
            if mask is not None and amount != 1:
                mask = mask * np.float32(amount / LEVELS)
            if lut:
                recolor(picture, lut, amount if mask is None else mask)
            row = Row(item.path.name, before, thumbnail(picture)) if before else None
            array = None if item.array is None else picture.frames[0]
            write_image(item, picture, options)
            notes += picture.notes
        write_lut(item, lut, options)
    except FileError as error:
        return plain_outcome(item, "failed", str(error))
    result = plain_outcome(item, "written" if item.outputs else "measured").result
    outcome = Outcome(
        replace(result, warnings=tuple(dict.fromkeys(notes)), moved=0.0), row=row, array=array
    )
    return (
        outcome
        if sample.colors is None
        else measured(outcome, sample, sample.colors[2::4], lut, amount)
    )


def write_image(item: Item, picture: Picture, options: Options) -> None:
    if not item.output or item.output in item.done:
        return
    kind = format_of(options) or picture.format
    if picture.changed or kind != picture.format or options.quality or options.strip_metadata:
        data = encode(picture, kind, options.quality, options.strip_metadata)
    else:
        picture.notes.clear()  # A copy loses nothing.
        with as_file_error("it can't be read"):
            data = (item.base / item.path).read_bytes()
    writing.write_whole(item.base / item.output, data)


def write_lut(item: Item, lut: Lut | None, options: Options) -> None:
    if options.lut and item.lut and item.lut not in item.done:
        size = options.lut_size or LUT_SIZES[options.lut]
        table = lut.resampled(size) if lut else grid(size)
        data = cube.write(table, item.path.name) if options.lut == "cube" else hald.write(table)
        writing.write_whole(item.base / item.lut, data)


def measured(
    outcome: Outcome, sample: Sample, old: Colors, lut: Lut | None, amount: float
) -> Outcome:
    new = old
    if lut:
        stored = sample.space.from_working(old)
        new = sample.space.to_working(
            stored + np.float32(amount) * (lut(stored).clip(0, 1) - stored)
        )
    moves = np.square(new - old).sum(1)
    white = free_share(old, ["white"]) == 0
    tints_white = white.mean() > LARGE_WHITE_AREA and np.median(moves[white]) > VISIBLE_TINT**2
    result = replace(
        outcome.result,
        moved=round(float(np.sqrt(moves.mean())) * LEVELS, 2),
        swatches=palette.swatches(old),
        new_swatches=palette.swatches(new),
    )
    change = Change(agreement.signature(old), agreement.signature(new), bool(tints_white))
    return replace(
        outcome,
        result=result,
        change=change,
        row=outcome.row and outcome.row._replace(old=old, new=new),
    )
