"""Takes each pending group through its fit to the shared palette, and on through rendering."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, starmap

from palette_bary.color.palette import Palette
from palette_bary.fitting.settings import FitSettings
from palette_bary.pipeline.fit.shared_palette import SharedPalette
from palette_bary.pipeline.fit.to_palette import fit_batch, fit_groups, with_targets
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import Group
from palette_bary.pipeline.plan.planning import Plan, RenderRequest
from palette_bary.pipeline.render.batches import render_all, render_batch, tasks_for
from palette_bary.pipeline.render.images import RenderTask
from palette_bary.pipeline.render.outcome import Outcome
from palette_bary.pipeline.sample.palettes import KEPT_BYTES
from palette_bary.pipeline.workers.pool import Workers


def render_to(shared: SharedPalette, plan: Plan, workers: Workers) -> Iterator[Outcome]:
    """A folder or a clip is fitted first, so that all the workers can help to render it.

    On the CPU, a lone image stays with one worker from start to end, so that it is decoded once.
    """
    settings, requests = workers.settings, plan.requests
    spread, lone = list[Group](), list[Group]()
    for group in requests:
        is_spread = group in shared.fitted or len(group.images) > 1 or group.images[0].source.clip
        (spread if is_spread or workers.feeds_a_gpu else lone).append(group)
    tasks = (
        task
        for group, sample, fit in fit_groups(spread, shared, workers)
        for task in tasks_for(group, requests[group], sample, fit, settings)
    )
    yield from render_all(tasks, sum(len(requests[group]) for group in spread), workers)

    fit_settings = replace(workers.fit_settings(), found=shared.found)
    batches = workers.fit_batches(((group, requests[group]) for group in lone), len(lone))
    work = ((dict(batch), shared.palette, settings, fit_settings) for batch in batches)
    yield from chain.from_iterable(workers.map(fit_and_render, work))


def fit_and_render(
    requests: Mapping[Group, Sequence[RenderRequest]],
    target: Palette | None,
    settings: Settings,
    fit_settings: FitSettings,
) -> list[Outcome]:
    kept_bytes = KEPT_BYTES if len(requests) > 1 else math.inf
    samples = list(with_targets(list(requests), target, settings, starmap, kept_bytes))
    fits, tasks = fit_batch(samples, settings, fit_settings), list[RenderTask]()
    for group, (sample, _), fit in zip(requests, samples, fits, strict=True):
        tasks += tasks_for(group, requests[group], sample, fit, settings)
    return render_batch(tasks, settings)
