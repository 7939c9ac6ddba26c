"""The fit stage for a whole set: finds the palette that its groups are to share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np

from palette_bary.color.palette import Palette
from palette_bary.errors import DivergenceError, UsageError
from palette_bary.files.finding import natural_key
from palette_bary.fitting import to_barycenter
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.settings import FitSettings
from palette_bary.fitting.to_barycenter import Votes
from palette_bary.pipeline.groups import Group
from palette_bary.pipeline.sample import KEPT_BYTES, Sample, sample_groups
from palette_bary.pipeline.workers import Workers
from palette_bary.wording import listed

Voter = tuple[Group, Palette]


@dataclass(frozen=True)
class Center:
    """What reading and fitting a set gave.

    Attributes:
        palette: None if no group has one.
        fitted: The groups whose maps from the joint fit lead to this very palette.
        failures, blanks: A line for each image that can't be read, and each group with no palette.
        usable: How many of the groups could be read.
    """

    palette: Palette | None
    fitted: Mapping[Group, tuple[Sample, Fit]] = field(default_factory=dict)
    failures: Sequence[str] = ()
    blanks: Sequence[str] = ()
    usable: int = 0
    warnings: Sequence[str] = ()


def find_center(groups: Sequence[Group], workers: Workers, keep_pictures: bool) -> Center:
    """The barycenter of the groups' palettes. Only a few of them are in memory at a time."""
    queue, jointly = voting_order(groups), to_barycenter.joint_count(len(groups))
    all_at_once = jointly == len(groups)
    kept_bytes = KEPT_BYTES if keep_pictures and all_at_once and workers.share_memory else 0
    workers.tell("Reading", 0, len(queue))
    stream = sample_groups(queue, workers.settings, partial(workers.map, ahead=jointly), kept_bytes)
    workers.fit_settings()  # torch loads while the images do.

    samples: dict[Group, Sample] = {}
    failures, blanks, unusable = list[str](), list[str](), list[Group]()

    def voters() -> Iterator[Voter]:
        for group, sample in zip(
            queue, workers.tracked("Reading", stream, len(queue)), strict=True
        ):
            for image in group.images:
                if image.number in sample.failures:
                    failures.append(f"{image.name}: {sample.failures[image.number]}")
            if all_at_once:
                samples[group] = sample
            if sample.palette:
                yield group, sample.palette
            elif sample.blankness:
                blanks.append(f"{group.name}: {sample.blankness}")
            else:
                unusable.append(group)

    rest = voters()
    first = list(islice(rest, jointly))
    fits, palette = fit_first(first, workers)
    palette, warnings = after_votes(palette, first, rest, len(queue), workers)
    fitted = {group: (sample, fits.get(group, Fit())) for group, sample in samples.items()}
    return Center(palette, fitted, failures, blanks, len(queue) - len(unusable), warnings)


def voting_order(groups: Sequence[Group]) -> list[Group]:
    """The heaviest first, and otherwise a fixed shuffle, so that the first few are a fair draw."""
    by_name = sorted(groups, key=lambda group: natural_key(group.name))
    shuffled = [by_name[index] for index in np.random.default_rng(0).permutation(len(groups))]
    return sorted(shuffled, key=lambda group: -group.weight)


def fit_first(voters: Sequence[Voter], workers: Workers) -> tuple[dict[Group, Fit], Palette | None]:
    if not voters:
        return {}, None
    groups, palettes = zip(*voters, strict=True)
    weights, on_step = [group.weight for group in groups], partial(workers.tell, "Fitting", total=1)
    try:
        fits, center = to_barycenter.fit_jointly(palettes, weights, workers.fit_settings(), on_step)
    except DivergenceError as error:
        names = listed([groups[number].name for number in error.clouds])
        raise DivergenceError(f"{names}: {error}") from error
    return dict(zip(groups, fits, strict=True)), center


def after_votes(
    center: Palette | None,
    first: Sequence[Voter],
    rest: Iterator[Voter],
    total: int,
    workers: Workers,
) -> tuple[Palette | None, list[str]]:
    """Each round has as many voters as there have been so far. Also returns any warnings."""
    settings, warnings = workers.fit_settings(), dict[str, None]()
    weight, voted = sum(group.weight for group, _ in first), len(first)
    while center and voted < total:
        size = min(voted, total - voted)
        batches = workers.batches(islice(rest, size), size, settings.device.at_once)
        results = workers.map(vote, ((batch, center, settings) for batch in batches))
        center, weight = to_barycenter.after_round(center, weight, noting(results, warnings))
        voted += size
    for _ in rest:  # Only groups that can't vote are left, and they are noted as they pass.
        pass
    return center, list(warnings)


def vote(
    voters: Sequence[Voter], center: Palette, settings: FitSettings
) -> tuple[Votes, list[str]]:
    groups, palettes = zip(*voters, strict=True)
    votes = to_barycenter.vote(palettes, [group.weight for group in groups], center, settings)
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
