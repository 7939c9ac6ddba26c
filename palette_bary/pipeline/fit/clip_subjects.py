"""Holds the shots that don't overlap the reference to the light that their subject has in it.

The model sees only a few frames of each. One light for the whole shot can't wobble.
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import product

import numpy as np

from palette_bary.errors import failing_alone
from palette_bary.fitting.subject.links import subject_link
from palette_bary.fitting.subject.patches import Patches
from palette_bary.fitting.subject.relighting import grade_for
from palette_bary.fitting.subject.solving import lights_for
from palette_bary.fitting.to_reference import Holds
from palette_bary.pipeline.fit.compared import Compared, Squares
from palette_bary.pipeline.fit.linking import links_among
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.patches import PatchReader
from palette_bary.pipeline.sample.views import FOR_CLIPS, frames_of, sample_frame
from palette_bary.pipeline.workers.pool import Workers

PROBES = 5  # At most so many frames stand for a shot, or for a reference clip.
PROBE_STEP = 6  # They are at least so many frames apart, or they would say the same.


class SubjectHolder:
    """Adds to `compared` what was compared in a clip's first frame, which the preview shows."""

    def __init__(
        self,
        references: Sequence[InputItem],
        reader: PatchReader,
        workers: Workers,
        compared: Compared,
    ) -> None:
        self.references, self.reader, self.workers = references, reader, workers
        self.compared = compared

    def __call__(self, clip: InputItem, holds: Holds) -> Holds:
        """Raises FileError if a frame is damaged."""
        if not holds.unlinked:
            return holds
        probed = {number for shot in holds.unlinked for number in probes_among(shot)}
        samples = self.samples_of(clip, probed)
        held = Holds(dict(holds.grades), list(holds.gaps), [])
        for shot in holds.unlinked:
            self.hold(clip, shot, {number: samples[number] for number in probes_among(shot)}, held)
        return held

    def hold(
        self, clip: InputItem, shot: list[int], probes: dict[int, Sample], held: Holds
    ) -> None:
        own = {number: probe.patches for number, probe in probes.items() if probe.patches}
        pairs = list(product(own, self.reference_patches))
        links = links_among(pairs, subject_link, own | self.reference_patches, self.workers)
        if 0 in probes:
            self.compared[clip.number] = [
                Squares(link.spots.places[0], link.radii[0])
                for (number, _), link in links.items()
                if number == 0
            ]
        if not links:
            held.unlinked.append(shot)
            return
        edges = [(0, 1, link.gap()) for link in links.values()]
        light, _ = lights_for(edges, np.ones(2), is_still=np.array([False, True]))
        colors = np.vstack([probe.view.colors for probe in probes.values() if probe.view])
        grade = grade_for(light, colors)
        before, after = np.mean(
            [(link.distance(), link.distance(grade)) for link in links.values()], 0
        )
        held.grades.update(dict.fromkeys(shot, grade))
        held.gaps.extend([(before, after)] * len(shot))

    @cached_property
    def reference_patches(self) -> dict[int, Patches]:
        """Numbered below 0, apart from a clip's frames."""
        samples = [
            sample
            for image in self.references
            for sample in self.samples_of(image, probes_among(range(image.frame_count()))).values()
        ]
        return {~number: each.patches for number, each in enumerate(samples) if each.patches}

    def samples_of(self, image: InputItem, numbers: Collection[int]) -> dict[int, Sample]:
        settings = self.workers.settings
        detail = FOR_CLIPS[settings["effort"]]._replace(for_subject=True)
        with failing_alone():
            frames = frames_of(image, detail) if image.source.clip else [None]
            tasks = (
                (image, frame, detail, settings)
                for number, frame in enumerate(frames)
                if number in numbers
            )
            samples = self.reader.read(self.workers.map(sample_frame, tasks), self.workers)
            return dict(zip(sorted(numbers), list(samples), strict=False))


def probes_among(numbers: Sequence[int]) -> Sequence[int]:
    return numbers[:: max(PROBE_STEP, -(-len(numbers) // PROBES))]
