"""Writes clips. That happens in the main thread, where progress is seen and Ctrl-C arrives."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import repeat

from palette_bary.color.arrays import Pixels
from palette_bary.errors import FileError
from palette_bary.files.clips.clip import Rewrite
from palette_bary.files.images.recoloring import Recoloring
from palette_bary.files.writers import FileSink, Sink
from palette_bary.pipeline.groups import Image
from palette_bary.pipeline.measure import Outcome
from palette_bary.pipeline.plan import Plan
from palette_bary.pipeline.workers import Workers


def with_clips_written(
    outcomes: Iterable[Outcome], plan: Plan, workers: Workers
) -> Iterator[Outcome]:
    """For the jobs that give all of a clip's frames one map."""
    images = plan.images
    for outcome in outcomes:
        if not (left := outcome.left):
            yield outcome
            continue
        image, sink = images[outcome.number], plan.sinks[outcome.number]
        try:
            changes = repeat(left.how) if left.how else None
            notes = write_clip(image, sink, changes, left.amount, workers)
        except FileError as error:
            yield Outcome(outcome.number, str(error))
        else:
            yield replace(outcome, left=None, notes=(*outcome.notes, *notes))


def write_clip(
    image: Image,
    sink: Sink,
    changes: Iterable[Recoloring | None] | None,
    amount: Pixels | None,
    workers: Workers,
) -> list[str]:
    """`changes` has one for each frame, or is None if no color is to change. Returns any notes."""
    clip = image.source.clip
    assert clip and isinstance(sink, FileSink)
    each = workers.tracked(
        f"Frames of {image.name.name}", changes or repeat(None), clip.frame_count()
    )
    with workers.threads(math.prod(clip.frame_size())) as run:
        how = Rewrite(each, amount, sink.quality, sink.strip_metadata, run)
        return sink.take_clip(clip, how, is_changed=changes is not None)
