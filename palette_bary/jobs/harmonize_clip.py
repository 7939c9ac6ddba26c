"""`harmonize` for a clip. Its workers import this alone, and so don't wait for SciPy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from palette_bary.color.agreement import Agreement
from palette_bary.errors import FileError
from palette_bary.files.images.picture import Picture
from palette_bary.fitting.overlaps.grades import Grade
from palette_bary.fitting.to_reference import Holds
from palette_bary.pipeline.fit.correction import correction_for
from palette_bary.pipeline.fit.to_reference import (
    Reference,
    fit_grade,
    hold_frames,
    offer_of_subject,
)
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.plan.planning import RenderRequest
from palette_bary.pipeline.render.clips import (
    RenderedFrame,
    frame_requests,
    render_frame,
    write_frames,
)
from palette_bary.pipeline.render.outcome import Outcome
from palette_bary.pipeline.report.totals import RunTotals
from palette_bary.pipeline.sample.views import FOR_CLIPS, frames_of, sample_frame
from palette_bary.pipeline.workers.pool import Workers
from palette_bary.wording import counted

UNLINKED = "none of its frames shows the same things as the reference; {}`match` needs none to"


def harmonize_clip(
    request: RenderRequest,
    references: Sequence[Reference],
    workers: Workers,
    totals: RunTotals,
    by_subject: Callable[[InputItem, Holds], Holds] | None,
) -> None:
    """All frames are linked first, since one that shares nothing waits for those after it."""
    clip, settings = request.image, workers.settings
    try:
        holds = hold_frames(clip, references, workers)
        if by_subject:
            holds = by_subject(clip, holds)
        if not holds.gaps:
            raise FileError(UNLINKED.format(offer_of_subject(settings)))
    except FileError as error:
        totals.add([Outcome(clip.number, str(error))])
        return

    def rendered() -> Iterator[RenderedFrame]:
        frames = frames_of(clip, FOR_CLIPS[settings["effort"]])
        tasks = zip(frame_requests(request), frames, holds.in_order(), strict=False)
        yield from workers.map(grade_frame, ((*task, settings) for task in tasks))

    outcome, of_frames = write_frames(request, rendered(), workers)
    totals.add([outcome])
    totals.add_sequence(list(enumerate(of_frames)))
    gaps = np.mean(holds.gaps, 0)
    totals.agreements.append(Agreement(*gaps.round(2).tolist()))
    if strangers := len(holds.strangers):
        totals.warnings.append(
            f"{clip.name}: shots that share nothing with the reference are left as they are "
            f"({counted(strangers, 'frame')})"
        )
    if (adrift := len(of_frames) - len(holds.gaps) - strangers) > 0:
        totals.warnings.append(
            f"{clip.name}: {counted(adrift, 'frame')} shared nothing with the reference, "
            "and followed the frames around"
        )


def grade_frame(
    request: RenderRequest, frame: Picture, grade: Grade, settings: Settings
) -> RenderedFrame:
    sample = sample_frame(request.image, frame, None, settings, with_palette=True)
    fit = fit_grade(grade, sample, settings)
    # Its agreement is measured on the spots, so its palette isn't compared.
    correction = correction_for(request.image, replace(sample, palette=None), fit, settings)
    return render_frame(request, correction, sample, settings)
