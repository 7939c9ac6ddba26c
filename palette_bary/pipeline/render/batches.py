"""Renders a job's images on the workers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, tee

from palette_bary.fitting.fit import Fit
from palette_bary.pipeline.fit.correction import correction_for
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import Group
from palette_bary.pipeline.plan.planning import RenderRequest
from palette_bary.pipeline.render.clips import with_clip_written
from palette_bary.pipeline.render.images import RenderTask, render
from palette_bary.pipeline.render.outcome import Outcome
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.workers.pool import Workers

IMAGES_A_MAP = 16  # A map that has to be pickled is sent, and baked, once for this many images.


def tasks_for(
    group: Group, requests: Sequence[RenderRequest], sample: Sample, fit: Fit, settings: Settings
) -> Iterator[RenderTask]:
    """In a folder, the first image that can be read writes its LUT, and speaks for its palette."""
    is_first = True
    for request in requests:
        correction = correction_for(request.image, sample, fit, settings)
        if not is_first:
            request = replace(request, lut=None)
            correction = replace(correction, fit=replace(correction.fit, palette=None))
        yield request, correction, sample if len(group.images) == 1 else Sample()
        is_first = is_first and bool(correction.error)


def render_all(tasks: Iterable[RenderTask], total: int, workers: Workers) -> Iterator[Outcome]:
    tasks, again = tee(tasks)
    batches = workers.batches(tasks, total, 1 if workers.share_memory else IMAGES_A_MAP)
    results = workers.map(render_batch, ((batch, workers.settings) for batch in batches))
    for (request, correction, _), outcome in zip(again, chain.from_iterable(results), strict=True):
        yield with_clip_written(request, correction, outcome, workers)


def render_batch(tasks: Iterable[RenderTask], settings: Settings) -> list[Outcome]:
    return [render(*task, settings) for task in tasks]
