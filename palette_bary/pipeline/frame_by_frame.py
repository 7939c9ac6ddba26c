"""For the jobs that give each frame of a clip a map of its own.

A small copy of each frame goes through the same stages as an image does, and the clip follows.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from palette_bary.color.agreement import Measure
from palette_bary.color.arrays import Pixels
from palette_bary.errors import FileError, UsageError
from palette_bary.files.images.recoloring import Recoloring
from palette_bary.files.sources import FrameSource
from palette_bary.files.writers import ArraySink
from palette_bary.fitting.overlaps.views import Detail
from palette_bary.pipeline.clips import write_clip
from palette_bary.pipeline.groups import Group, Image
from palette_bary.pipeline.measure import Outcome
from palette_bary.pipeline.options import Settings
from palette_bary.pipeline.plan import Plan
from palette_bary.pipeline.render import Order
from palette_bary.pipeline.report import Tallier, Tally
from palette_bary.pipeline.sample import Sample, sample_alone
from palette_bary.pipeline.workers import Workers
from palette_bary.wording import counted

MEASURED_COLORS = 1 << 14  # A frame's palette only serves the report.


def clips_and_stills(plan: Plan, settings: Settings) -> tuple[list[Group], list[Group]]:
    clips = [group for group in plan.groups if group.images[0].source.clip]
    if clips and settings["lut"]:
        raise UsageError(
            f"{clips[0].name} gets a map for each frame, so no one LUT can do it; "
            "`match --lut` makes one for a whole clip"
        )
    return clips, [group for group in plan.groups if group not in clips]


def frame_count_of(image: Image) -> int:
    with suppress(FileError):  # It is reported when the clip is read.
        return image.source.clip.frame_count() if image.source.clip else 1
    return 0


def frames_of(image: Image, detail: Detail) -> Iterator[Image]:
    """Small copies, by the frames' own numbers."""
    assert image.source.clip
    for number, picture in enumerate(image.source.clip.small_frames(detail.largest_side)):
        yield replace(image, number=number, source=FrameSource(image.name, picture))


def order_for(frame: Image, order: Order) -> Order:
    """The sink never gets the frame, but asks for what is to be done to it."""
    sink = ArraySink() if order.sink else None
    return Order(replace(frame, apply_mask=None), sink, shown=order.shown and not frame.number)


def sample_of_frame(order: Order, settings: Settings) -> Sample:
    return sample_alone(Group(order.image.name, (order.image,)), settings, MEASURED_COLORS)


def finish_clip(
    order: Order,
    frames: Iterable[Outcome],
    measure: Callable[[], Measure] | None,
    workers: Workers,
) -> Tally:
    """Write the clip as its frames' outcomes come, and make one outcome of them."""
    image, tally, notes = order.image, Tallier(measure), list[str]()

    def changes() -> Iterator[Recoloring | None]:
        for frame in frames:
            if frame.error:
                raise FileError(frame.error)
            tally.add(replace(frame, left=None))
            yield frame.left.how if frame.left else None

    try:
        if order.sink:
            notes = write_clip(image, order.sink, changes(), amount_for(image), workers)
        else:
            deque(changes(), maxlen=0)
    except FileError as error:
        return Tally({image.number: Outcome(image.number, str(error))})
    result = tally.result()
    outcome = whole_of(list(result.outcomes.values()), image.number, notes)
    return replace(result, outcomes={image.number: outcome}, timeline=result.means)


def amount_for(image: Image) -> Pixels | None:
    if not (image.apply_mask and image.source.clip):
        return None
    return image.apply_mask.levels_for(next(image.source.clip.small_frames(1)))


def whole_of(frames: Sequence[Outcome], number: int, notes: Iterable[str]) -> Outcome:
    moved = round(float(np.sqrt(np.mean([frame.moved**2 for frame in frames]))), 2)
    counts = Counter(note for frame in frames for note in frame.notes)
    of_frames = [f"{counted(count, 'frame')}: {note}" for note, count in counts.items()]
    typical = frames[len(frames) // 2]
    return replace(
        typical, number=number, moved=moved, row=frames[0].row, notes=(*of_frames, *notes)
    )
