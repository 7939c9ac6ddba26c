"""Reads the views of a set of stills."""

from collections.abc import Mapping, Sequence

from palette_bary.fitting.overlaps.views import Detail, View
from palette_bary.pipeline.plan.groups import Group, images_in
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.patches import PatchReader
from palette_bary.pipeline.sample.views import sample_frame
from palette_bary.pipeline.workers.pool import Workers


def samples_of(
    groups: Sequence[Group], detail: Detail, workers: Workers, reader: PatchReader | None = None
) -> dict[Group, Sample]:
    tasks = ((image, None, detail, workers.settings) for image in images_in(groups))
    reading = workers.map(sample_frame, tasks)
    if reader:
        reading = reader.read(reading, workers)
    return dict(zip(groups, workers.tracked("Reading", reading, len(groups)), strict=True))


def views_in(samples: Mapping[Group, Sample]) -> list[View]:
    return [sample.view for sample in samples.values() if sample.view]
