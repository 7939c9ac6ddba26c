"""Writes clips. That happens in the main thread, where progress is seen and Ctrl-C arrives."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat

import numpy as np

from palette_bary.errors import FileError, failing_alone
from palette_bary.files.clips.clip import Rewrite
from palette_bary.files.images.recoloring import Recoloring
from palette_bary.pipeline.fit.correction import Correction
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.planning import RenderRequest
from palette_bary.pipeline.render.images import render
from palette_bary.pipeline.render.outcome import Outcome
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.workers.pool import Workers
from palette_bary.wording import counted

RenderedFrame = tuple[Recoloring | None, Outcome]
"""A frame's correction, baked, and what that did to its small copy."""


def with_clip_written(
    request: RenderRequest, correction: Correction, outcome: Outcome, workers: Workers
) -> Outcome:
    """With one correction for all of its frames. Any other image's outcome is complete already."""
    if outcome.error or not request.writer or not (clip := request.image.source.clip):
        return outcome
    try:
        with failing_alone():
            how = correction.recoloring(clip.first_frame(1).space)
        notes = write_clip(request, repeat(how) if how else None, workers)
    except FileError as error:
        return Outcome(outcome.number, str(error))
    return replace(outcome, notes=(*outcome.notes, *notes))


def render_frame(
    request: RenderRequest, correction: Correction, sample: Sample, settings: Settings
) -> RenderedFrame:
    outcome = render(request, correction, sample, settings)
    is_to_be_written = request.writer and request.image.source.clip and not outcome.error
    return correction.recoloring(sample.space) if is_to_be_written else None, outcome


def frame_requests(request: RenderRequest) -> Iterator[RenderRequest]:
    """The preview shows a clip's first frame."""
    return chain([request], repeat(replace(request, shown=False)))


def write_frames(
    request: RenderRequest, frames: Iterable[RenderedFrame], workers: Workers
) -> tuple[Outcome, list[Outcome]]:
    """Write a clip as its frames' corrections come. Returns its outcome, and each frame's."""
    outcomes: list[Outcome] = []

    def changes() -> Iterator[Recoloring | None]:
        for how, outcome in frames:
            if outcome.error:
                raise FileError(outcome.error)
            outcomes.append(outcome)
            yield how

    try:
        notes = write_clip(request, changes(), workers)
    except FileError as error:
        return Outcome(request.image.number, str(error)), []
    return whole_of(outcomes, notes), outcomes


def write_clip(
    request: RenderRequest, changes: Iterable[Recoloring | None] | None, workers: Workers
) -> list[str]:
    """`changes` has one for each frame, or is None if no color is to change. Returns any notes."""
    image, writer, clip = request.image, request.writer, request.image.source.clip
    if not (writer and clip):
        deque(changes or (), maxlen=0)  # The frames are still measured.
        return []
    amount = image.apply_mask.levels_for(clip.first_frame(1)) if image.apply_mask else None
    stage = f"Frames of {image.name.name}"
    each = workers.tracked(stage, changes or repeat(None), clip.frame_count())
    with workers.threads(math.prod(clip.frame_size())) as run:
        how = Rewrite(each, amount, writer.quality, writer.strip_metadata, run)
        return writer.write_clip(clip, how, is_changed=changes is not None)


def whole_of(frames: Sequence[Outcome], notes: Iterable[str]) -> Outcome:
    moved = round(float(np.sqrt(np.mean([frame.moved**2 for frame in frames]))), 2)
    counts = Counter(note for frame in frames for note in frame.notes)
    of_frames = [f"{counted(count, 'frame')}: {note}" for note, count in counts.items()]
    typical = frames[len(frames) // 2]
    return replace(typical, moved=moved, row=frames[0].row, notes=(*of_frames, *notes))
