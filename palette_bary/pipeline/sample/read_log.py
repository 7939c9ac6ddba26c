"""Reads a set in order of priority, only as far as its palette needs, and keeps the account."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from palette_bary.color.palette import Palette
from palette_bary.fitting import voting
from palette_bary.fitting.settings import EFFORTS
from palette_bary.fitting.to_barycenter import joint_count
from palette_bary.fitting.voting import Moments
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import Group
from palette_bary.pipeline.sample.palettes import KEPT_BYTES, Sample, sample_groups
from palette_bary.pipeline.sample.priority_sampling import PriorityQueue
from palette_bary.pipeline.workers.pool import Workers

FEWEST_READ = 256  # Enough to meet a kind of image that is 1% of the set, nine times in ten.
SETTLED = 1.0  # The standard error of the palette's mean color, in levels.
GROUPS_A_SURVEY = 16


class Voter(NamedTuple):
    group: Group
    palette: Palette
    weight: float


class ReadLog:
    """The reading starts at once. Only a few groups are in memory at a time.

    Attributes:
        samples: All of them, if the set is small enough to be fitted at once.
        voted: Each voter's weight.
        failures, blanks: A line for each image that can't be read, and each group with no palette.
        usable: How many groups are not known to be unreadable.
    """

    def __init__(self, groups: Sequence[Group], workers: Workers, keep_pictures: bool) -> None:
        self.queue, self.workers = PriorityQueue(groups), workers
        self.total = self.usable = len(groups)
        self.read, self.is_small = 0, joint_count(self.total) == self.total
        self.most_voters = min(self.total, EFFORTS[workers.settings["effort"]].voters)
        self.samples: dict[Group, Sample] = {}
        self.voted: dict[Group, float] = {}
        self.moments: dict[Group, Moments] = {}
        self.failures: list[str] = []
        self.blanks: list[str] = []
        workers.tell("Reading", 0, self.most_voters)
        kept_bytes = KEPT_BYTES if keep_pictures and self.is_small and workers.share_memory else 0
        run = partial(workers.map, ahead=joint_count(self.total))
        self._stream = sample_groups(self.queue.groups, workers.settings, run, kept_bytes)

    def next_voters(self, count: int) -> list[Voter]:
        """Fewer at the end of the set, or once it has had all its voters."""
        voters: list[Voter] = []
        wanted = min(count, self.most_voters - len(self.voted))
        while len(voters) < wanted and self.read < self.total:
            group, sample = self.queue.groups[self.read], next(self._stream)
            self._note(group, sample, moments_in(sample))
            self.workers.tell("Reading", min(self.read, self.most_voters), self.most_voters)
            if self.is_small:
                self.samples[group] = sample
            if sample.palette:
                self.voted[group] = self.queue.weight_of(group, self.most_voters)
                voters.append(Voter(group, sample.palette, self.voted[group]))
        return voters

    def survey(self) -> None:
        """Read on for moments alone, until the palette has settled."""
        workers = self.workers
        while self.read < (wanted := min(self.total, self._sample_size())):
            groups = self.queue.groups[self.read : wanted]
            batches = workers.batches(groups, len(groups), GROUPS_A_SURVEY)
            results = workers.map(read_moments, ((batch, workers.settings) for batch in batches))
            for group, (sample, moments) in zip(groups, chain.from_iterable(results), strict=True):
                self._note(group, sample, moments)
                workers.tell("Reading", self.read, wanted)

    def _sample_size(self) -> int:
        """How many of the set's groups must be read, by what those read so far are like."""
        if self.read < FEWEST_READ:
            return FEWEST_READ
        with_palettes = (voting.spread_of_means(list(self.moments.values())) / SETTLED) ** 2
        of_an_endless_set = with_palettes * self.read / len(self.moments)
        return int(of_an_endless_set / (1 + of_an_endless_set / self.total))

    def _note(self, group: Group, sample: Sample, moments: Moments | None) -> None:
        self.read += 1
        for image in group.images:
            if image.number in sample.failures:
                self.failures.append(f"{image.name}: {sample.failures[image.number]}")
        if moments:
            self.moments[group] = moments
        elif sample.blankness:
            self.blanks.append(f"{group.name}: {sample.blankness}")
        else:
            self.usable -= 1


def moments_in(sample: Sample) -> Moments | None:
    return voting.moments_of(sample.palette) if sample.palette else None


def read_moments(
    groups: Sequence[Group], settings: Settings
) -> list[tuple[Sample, Moments | None]]:
    samples = sample_groups(groups, settings, most_colors=voting.MOMENT_COLORS)
    return [(replace(sample, palette=None), moments_in(sample)) for sample in samples]
