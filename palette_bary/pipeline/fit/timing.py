"""Finds the frame of a reference clip that goes with each frame of a clip, and reads it."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from palette_bary.errors import FileError
from palette_bary.files.frame_rate import frame_rate
from palette_bary.files.images.picture import Picture
from palette_bary.fitting.overlaps import links
from palette_bary.fitting.overlaps.grades import Matrix
from palette_bary.fitting.overlaps.views import View, reduced
from palette_bary.fitting.timing import Sketches, partners_of, sketch_of, warp_for
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.sample import pixels
from palette_bary.pipeline.sample.views import FOR_CLIPS, frames_of, sample_frame
from palette_bary.pipeline.workers.pool import Workers

PROBES = 4  # So many frames of each clip are compared, for how the two are framed.
NEAR_ENOUGH = 2  # A reference is not read again from its start to go back by so few frames.
SKETCHED_SIDE = 80  # In pixels. Only so much of a frame is taken to the working space.


class Survey(NamedTuple):
    """A first look at a whole clip. `rate` is in frames a second."""

    clip: InputItem
    sketches: Sketches
    probes: list[View]
    rate: float | None


def survey_of(clip: InputItem, workers: Workers) -> Survey:
    """Raises FileError if the clip is damaged."""
    assert clip.source.clip
    detail, count = FOR_CLIPS[workers.settings["effort"]], clip.frame_count()
    probed = {int((part + 0.5) * count / PROBES) for part in range(PROBES)}
    sketches, probes = [], []
    for number, frame in enumerate(workers.tracked("Timing", frames_of(clip, detail), count)):
        small = frame.upright(reduced(frame.frames[0], SKETCHED_SIDE))
        sketches.append(sketch_of(pixels.working_colors(pixels.load(clip, frame), small)))
        if number in probed and (view := sample_frame(clip, frame, detail, workers.settings).view):
            probes.append(view)
    return Survey(clip, np.stack(sketches), probes, frame_rate(clip.source.clip))


def frames_beside(survey: Survey, reference: Survey, workers: Workers) -> Iterator[Picture | None]:
    """For each of the clip's frames, the reference's of that moment, if it has one."""
    speed = reference.rate / survey.rate if reference.rate and survey.rate else 1.0
    warps = likely_warps(survey.probes, reference.probes)
    frames, reached, frame = iter(list[Picture]()), len(reference.sketches), None
    for number in partners_of(survey.sketches, reference.sketches, speed, warps):
        if not 0 <= number < len(reference.sketches):
            yield None
            continue
        if number < reached - NEAR_ENOUGH or frame is None:  # Frames can only be read in order.
            frames, reached = frames_of(reference.clip, FOR_CLIPS[workers.settings["effort"]]), -1
        while reached < number:
            try:
                frame, reached = next(frames), reached + 1
            except (FileError, StopIteration) as error:
                raise FileError(f"the reference {reference.clip.name} changed") from error
        yield frame


def likely_warps(views: Sequence[View], others: Sequence[View]) -> list[Matrix]:
    """That of the pair with the most matches, if any pair has enough."""
    best, warps = 0, []
    for view, other in product(views, others):
        if matches := links.matches_between(view, other):
            motion, count = links.flat_motion(matches)
            if motion is not None and count > best:
                best, warps = count, [warp_for(motion, view.extent, other.extent)]
    return warps
