"""The fit stage for a whole set: finds the palette that its groups are to share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from palette_bary.color.palette import Palette
from palette_bary.errors import DivergenceError, UsageError
from palette_bary.fitting import to_barycenter, voting
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.found import Found
from palette_bary.fitting.settings import EFFORTS, FitSettings
from palette_bary.fitting.voting import Moments, Votes
from palette_bary.pipeline.groups import Group
from palette_bary.pipeline.options import Settings
from palette_bary.pipeline.polling import Poll
from palette_bary.pipeline.sample import KEPT_BYTES, Sample, sample_groups
from palette_bary.pipeline.workers import Workers
from palette_bary.wording import listed

FEWEST_READ = 256  # Enough to meet a kind of image that is 1% of the set, nine times in ten.
SETTLED = 1.0  # The standard error of the palette's mean color, in levels.
GROUPS_A_SURVEY = 16


class Voter(NamedTuple):
    group: Group
    palette: Palette
    weight: float


@dataclass(frozen=True)
class Center:
    """What reading and fitting a set gave.

    Attributes:
        palette: None if no group has one.
        fitted: The groups whose maps from the joint fit lead to this very palette.
        failures, blanks: A line for each image that can't be read, and each group with no palette.
        found: In natural mode, what the images of a large set have in common.
        usable: How many of the groups could be read.
    """

    palette: Palette | None
    fitted: Mapping[Group, tuple[Sample, Fit]] = field(default_factory=dict)
    failures: Sequence[str] = ()
    blanks: Sequence[str] = ()
    usable: int = 0
    warnings: Sequence[str] = ()
    found: Found | None = None


class Roll:
    """What has come of the groups that were read so far."""

    def __init__(self) -> None:
        self.read = self.unusable = 0
        self.failures: list[str] = []
        self.blanks: list[str] = []
        self.moments: dict[Group, Moments] = {}

    def add(self, group: Group, sample: Sample, moments: Moments | None) -> None:
        self.read += 1
        for image in group.images:
            if image.number in sample.failures:
                self.failures.append(f"{image.name}: {sample.failures[image.number]}")
        if moments:
            self.moments[group] = moments
        elif sample.blankness:
            self.blanks.append(f"{group.name}: {sample.blankness}")
        else:
            self.unusable += 1


def find_center(groups: Sequence[Group], workers: Workers, keep_pictures: bool) -> Center:
    """The barycenter of the groups' palettes. Only a few of them are in memory at a time."""
    poll, roll, effort = Poll(groups), Roll(), EFFORTS[workers.settings["effort"]]
    jointly = to_barycenter.joint_count(len(groups))
    all_at_once, most_voters = jointly == len(groups), min(len(groups), effort.voters)
    kept_bytes = KEPT_BYTES if keep_pictures and all_at_once and workers.share_memory else 0
    workers.tell("Reading", 0, most_voters)
    run = partial(workers.map, ahead=jointly)
    stream = sample_groups(poll.queue, workers.settings, run, kept_bytes)
    workers.fit_settings()  # torch loads while the images do.

    samples: dict[Group, Sample] = {}
    voted_weights: dict[Group, float] = {}

    def voters() -> Iterator[Voter]:
        for group, sample in zip(poll.queue, stream, strict=True):
            roll.add(group, sample, moments_in(sample))
            workers.tell("Reading", min(roll.read, most_voters), most_voters)
            if all_at_once:
                samples[group] = sample
            if sample.palette:
                voted_weights[group] = poll.weight_of(group, most_voters)
                yield Voter(group, sample.palette, voted_weights[group])

    rest = islice(voters(), most_voters)
    first = list(islice(rest, jointly))
    fits, palette = fit_first(first, workers, keep_fits=all_at_once)
    found = fits[first[0].group].found if first and not all_at_once else None
    settings = replace(workers.fit_settings(), found=found)
    palette, warnings = after_votes(palette, first, rest, workers, settings)
    # Moments are mostly a matter of amounts, so they only help where those are to be equal.
    if palette and not settings.natural and roll.read < len(groups):
        survey(poll, roll, workers)
        voted = [voted_weights.get(group, 0) for group in roll.moments]
        true = [poll.weight_of(group, roll.read) for group in roll.moments]
        moments = list(roll.moments.values())
        palette = workers.with_torch(voting.corrected, palette, moments, voted, true)
    fitted = {group: (sample, fits.get(group, Fit())) for group, sample in samples.items()}
    usable = len(groups) - roll.unusable
    return Center(palette, fitted, roll.failures, roll.blanks, usable, warnings, found)


def fit_first(
    voters: Sequence[Voter], workers: Workers, keep_fits: bool
) -> tuple[dict[Group, Fit], Palette | None]:
    if not voters:
        return {}, None
    effort = EFFORTS[workers.settings["effort"]]
    budget = effort.joint.shared_by(len(voters)) if keep_fits else effort.vote
    groups, palettes, weights = zip(*voters, strict=True)
    settings, on_step = workers.fit_settings(), workers.teller("Fitting")
    fit = to_barycenter.fit_jointly if keep_fits else center_alone
    try:
        fits, center = workers.with_torch(fit, palettes, weights, budget, settings, on_step)
    except DivergenceError as error:
        names = listed([groups[number].name for number in error.clouds])
        raise DivergenceError(f"{names}: {error}") from error
    return dict(zip(groups, fits, strict=True)), center


def center_alone(palettes: Sequence[Palette], *arguments: Any) -> tuple[list[Fit], Palette]:
    """Fits hold tensors, so whoever receives one has to load torch."""
    fits, center = to_barycenter.fit_jointly(palettes, *arguments)
    return [Fit(found=fit.found) for fit in fits], center


def after_votes(
    center: Palette | None,
    first: Sequence[Voter],
    rest: Iterator[Voter],
    workers: Workers,
    settings: FitSettings,
) -> tuple[Palette | None, list[str]]:
    """Each round has as many voters as there have been so far. Also returns any warnings."""
    warnings = dict[str, None]()
    weight, voted = sum(voter.weight for voter in first), len(first)
    while center and (voters := list(islice(rest, voted))):
        batches = workers.batches(voters, len(voters), settings.device.at_once)
        results = workers.map(vote, ((batch, center, settings) for batch in batches))
        center, weight = voting.after_round(center, weight, noting(results, warnings))
        voted += len(voters)
    return center, list(warnings)


def vote(
    voters: Sequence[Voter], center: Palette, settings: FitSettings
) -> tuple[Votes, list[str]]:
    groups, palettes, weights = zip(*voters, strict=True)
    votes = voting.vote(palettes, weights, center, settings)
    lost = [
        f"{groups[number].name}: its fit diverged, so it has no vote" for number in votes.diverged
    ]
    return votes, [*lost, *votes.notes]


def noting(
    results: Iterator[tuple[Votes, list[str]]], warnings: dict[str, None]
) -> Iterator[Votes]:
    for votes, own in results:
        warnings.update(dict.fromkeys(own))
        yield votes


def survey(poll: Poll, roll: Roll, workers: Workers) -> None:
    """Read on down the queue for moments alone, until the palette has settled."""
    while roll.read < (wanted := min(len(poll.queue), sample_size(roll, len(poll.queue)))):
        groups = poll.queue[roll.read : wanted]
        batches = workers.batches(groups, len(groups), GROUPS_A_SURVEY)
        results = workers.map(read_moments, ((batch, workers.settings) for batch in batches))
        for group, (sample, moments) in zip(groups, chain.from_iterable(results), strict=True):
            roll.add(group, sample, moments)
            workers.tell("Reading", roll.read, wanted)


def sample_size(roll: Roll, total: int) -> int:
    """How many of the set's groups must be read, by what those read so far are like."""
    if roll.read < FEWEST_READ:
        return FEWEST_READ
    with_palettes = (voting.spread_of_means(list(roll.moments.values())) / SETTLED) ** 2
    of_an_endless_set = with_palettes * roll.read / len(roll.moments)
    return int(of_an_endless_set / (1 + of_an_endless_set / total))


def moments_in(sample: Sample) -> Moments | None:
    return voting.moments_of(sample.palette) if sample.palette else None


def read_moments(
    groups: Sequence[Group], settings: Settings
) -> list[tuple[Sample, Moments | None]]:
    return [
        (replace(sample, palette=None), moments_in(sample))
        for sample in sample_groups(groups, settings, most_colors=voting.MOMENT_COLORS)
    ]


def find_target(references: Sequence[Group], workers: Workers) -> Center:
    """Unlike an input, a target that can't be read stops the run: every result rests on it."""
    center = find_center(references, workers, keep_pictures=False)
    if center.failures:
        raise UsageError(f"the target {listed(center.failures, separator='; ')}")
    if not center.palette:
        raise UsageError(f"the target has no palette: {listed(center.blanks, separator='; ')}")
    ignored = [f"the target {blank}, so it has no vote" for blank in center.blanks]
    return Center(center.palette, warnings=[*center.warnings, *ignored])


def separate_fits(groups: Sequence[Group]) -> int:
    """How many of the groups will need a fit of their own to reach their center."""
    return 0 if to_barycenter.joint_count(len(groups)) == len(groups) else len(groups)
