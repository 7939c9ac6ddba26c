"""The fit stage of `harmonize` for a clip: links each frame to the references."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from palette_bary.color.palette import fewer
from palette_bary.errors import FileError, failing_alone
from palette_bary.files.images.picture import Picture
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.overlaps.grades import Grade, fit_of
from palette_bary.fitting.overlaps.views import View
from palette_bary.fitting.to_reference import Holds, Partner, holds_for, links_of
from palette_bary.pipeline.fit.timing import Survey, frames_beside, survey_of
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.views import FOR_CLIPS, frames_of, sample_frame
from palette_bary.pipeline.workers.pool import Workers

Reference = View | Survey
"""A still image, or a clip."""
Frame = tuple[InputItem, Picture | None]
"""A clip, and its frame at some moment if it has one."""


def offer_of_subject(settings: Settings) -> str:
    """For a message that nothing was linked."""
    return (
        ""
        if settings["subject"]
        else "--subject finds one product, pet or person in different places; "
    )


def hold_frames(clip: InputItem, references: Sequence[Reference], workers: Workers) -> Holds:
    """Raises FileError if a frame is damaged."""
    clips = [reference for reference in references if isinstance(reference, Survey)]
    with failing_alone():
        tasks = ((frames, workers.settings) for frames in moments_of(clip, clips, workers))
        linking = workers.map(links_of, link_tasks(workers.map(views_of, tasks), references))
        return holds_for(workers.tracked("Linking", linking, clip.frame_count()))


def moments_of(
    clip: InputItem, references: Sequence[Survey], workers: Workers
) -> Iterator[tuple[Frame, ...]]:
    """Each of the clip's frames, and then those of the reference clips at that moment."""
    streams: list[Iterator[Frame]] = [
        zip(repeat(clip), frames_of(clip, FOR_CLIPS[workers.settings["effort"]]))
    ]
    if references:
        survey = survey_of(clip, workers)
        for reference in references:
            streams.append(zip(repeat(reference.clip), frames_beside(survey, reference, workers)))
    return zip(*streams, strict=False)


def views_of(frames: Sequence[Frame], settings: Settings) -> list[View | None]:
    detail, views = FOR_CLIPS[settings["effort"]], []
    for clip, frame in frames:
        sample = sample_frame(clip, frame, detail, settings) if frame else Sample()
        if sample.failures:
            raise FileError(sample.problem)
        views.append(sample.view)
    return views


def link_tasks(
    moments: Iterable[list[View | None]], references: Sequence[Reference]
) -> Iterator[tuple[int, View | None, View, list[Partner]]]:
    """The arguments of `links_of`, for each frame that isn't blank."""
    before = None
    for number, (view, *timed) in enumerate(moments):
        partners = []
        for reference in references:
            if isinstance(reference, View):
                partners.append(Partner(reference, is_timed=False))
            elif beside := timed.pop(0):
                partners.append(Partner(beside, is_timed=True))
        if view:
            yield number, before, view, partners
            before = view


def fit_grade(grade: Grade, sample: Sample, settings: Settings) -> Fit:
    if not sample.palette:
        return Fit()
    return fit_of(grade, fewer(sample.palette.in_full.colors, 2048), settings["max_slope"])
