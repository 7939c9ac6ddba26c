"""`harmonize` for a clip: each frame is linked to the reference, and then the clip is written."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from palette_bary.color.palette import fewer
from palette_bary.errors import FileError, UsageError
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.overlaps.grades import Grade, fit_of
from palette_bary.fitting.overlaps.views import View
from palette_bary.fitting.to_reference import Hold, grades_over, hold_for
from palette_bary.pipeline.frame_by_frame import (
    finish_clip,
    frame_count_of,
    frames_of,
    order_for,
    sample_of_frame,
)
from palette_bary.pipeline.groups import Image
from palette_bary.pipeline.measure import Outcome
from palette_bary.pipeline.options import Settings
from palette_bary.pipeline.render import Order, Treatment, render
from palette_bary.pipeline.report import Tally
from palette_bary.pipeline.results import Agreement
from palette_bary.pipeline.views import FOR_CLIPS, read_view
from palette_bary.pipeline.workers import Workers
from palette_bary.wording import counted

UNLINKED = "none of its frames shows the same things as the reference; `match` needs none to"


def as_still(image: Image, settings: Settings) -> Image:
    """A clip's first frame stands for it as a reference."""
    try:
        return next(frames_of(image, FOR_CLIPS[settings["effort"]])) if image.source.clip else image
    except FileError as error:
        raise UsageError(f"the reference {image.name}: {error}") from error


def views_of(references: Sequence[Image], settings: Settings) -> list[View]:
    views = []
    for image in references:
        view, blankness, error = read_view(image, FOR_CLIPS[settings["effort"]], settings)
        if not view:
            raise UsageError(f"the reference {image.name}: {error or blankness}")
        views.append(view)
    return views


def hold_clip(order: Order, references: Sequence[View], workers: Workers) -> Tally:
    image, settings = order.image, workers.settings
    detail, count = FOR_CLIPS[settings["effort"]], frame_count_of(image)
    try:
        tasks = ((frame, references, settings) for frame in frames_of(image, detail))
        found = list(workers.tracked("Linking", workers.map(hold_frame, tasks), count))
        if not (holds := {number: hold for number, hold in enumerate(found) if hold}):
            raise FileError(UNLINKED)
    except FileError as error:
        return Tally({image.number: Outcome(image.number, str(error))})

    def outcomes() -> Iterator[Outcome]:
        graded = zip(frames_of(image, detail), grades_over(holds), strict=False)
        tasks = ((order_for(frame, order), grade, settings) for frame, grade in graded)
        yield from workers.map(grade_frame, tasks)

    gaps = np.mean([hold.gaps for hold in holds.values()], 0).round(2).tolist()
    adrift = f"{counted(len(found) - len(holds), 'frame')} shared nothing with the reference"
    warning = f"{image.name}: {adrift}, and took the grade of the frames around"
    return replace(
        finish_clip(order, outcomes(), None, workers),
        agreement=Agreement(*gaps),
        warnings=[warning] * (len(holds) < len(found)),
    )


def hold_frame(frame: Image, references: Sequence[View], settings: Settings) -> Hold | None:
    view, _, error = read_view(frame, FOR_CLIPS[settings["effort"]], settings)
    if error:
        raise FileError(error)
    return hold_for(view, references) if view else None


def grade_frame(order: Order, grade: Grade, settings: Settings) -> Outcome:
    sample, fit = sample_of_frame(order, settings), Fit()
    if palette := sample.palette:
        colors = fewer(palette.in_full.colors, 2048)
        fit = fit_of(grade, colors, settings["max_slope"])
    return render(order, Treatment(sample, fit), settings)
