"""The fit stage of `harmonize` for a clip: links each frame to the reference."""

from collections.abc import Sequence

from palette_bary.color.palette import fewer
from palette_bary.errors import FileError
from palette_bary.files.images.picture import Picture
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.overlaps.grades import Grade, fit_of
from palette_bary.fitting.overlaps.views import View
from palette_bary.fitting.to_reference import Hold, hold_for
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.views import FOR_CLIPS, frames_of, sample_frame
from palette_bary.pipeline.workers.pool import Workers

UNLINKED = "none of its frames shows the same things as the reference; `match` needs none to"


def link_frames(clip: InputItem, references: Sequence[View], workers: Workers) -> list[Hold | None]:
    """None for a frame that shares nothing. Raises FileError if all are such, or one is damaged."""
    frames = frames_of(clip, FOR_CLIPS[workers.settings["effort"]])
    tasks = ((clip, frame, references, workers.settings) for frame in frames)
    holds = list(workers.tracked("Linking", workers.map(link_frame, tasks), clip.frame_count()))
    if not any(holds):
        raise FileError(UNLINKED)
    return holds


def link_frame(
    clip: InputItem, frame: Picture, references: Sequence[View], settings: Settings
) -> Hold | None:
    sample = sample_frame(clip, frame, FOR_CLIPS[settings["effort"]], settings)
    if sample.failures:
        raise FileError(sample.problem)
    return hold_for(sample.view, references) if sample.view else None


def fit_grade(grade: Grade, sample: Sample, settings: Settings) -> Fit:
    if not sample.palette:
        return Fit()
    return fit_of(grade, fewer(sample.palette.in_full.colors, 2048), settings["max_slope"])
