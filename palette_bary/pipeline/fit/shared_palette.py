"""Finds the palette that a set's groups are to share: their average, or that of a target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from palette_bary.color.palette import Palette
from palette_bary.errors import DivergenceError, UsageError
from palette_bary.fitting import voting
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.found import Found
from palette_bary.fitting.settings import EFFORTS, FitSettings
from palette_bary.fitting.to_barycenter import fit_jointly, joint_count
from palette_bary.fitting.voting import Votes
from palette_bary.pipeline.plan.checks import needs_for_average, require_enough
from palette_bary.pipeline.plan.groups import Group
from palette_bary.pipeline.plan.planning import Plan
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.read_log import ReadLog, Voter
from palette_bary.pipeline.workers.pool import Workers
from palette_bary.wording import listed


@dataclass(frozen=True)
class SharedPalette:
    """What a set's images are to be fitted to.

    Attributes:
        palette: None if no group has one, or if each has a target of its own.
        fitted: The groups whose maps from the joint fit lead to this very palette.
        found: In natural mode, what the images of a large set have in common.
    """

    palette: Palette | None = None
    warnings: Sequence[str] = ()
    fitted: Mapping[Group, tuple[Sample, Fit]] = field(default_factory=dict)
    found: Found | None = None


def find_average(groups: Sequence[Group], workers: Workers, keep_pictures: bool) -> SharedPalette:
    log = ReadLog([group for group in groups if group.weight], workers, keep_pictures)
    shared, followers = barycenter_of(log, workers), len(groups) - log.total
    require_enough(needs_for_average(workers.settings), 2, log.usable + followers, log.failures)
    if followers and not shared.palette:
        causes = listed([*log.failures, *log.blanks], separator="; ")
        raise UsageError(f"no image with a weight above 0 has a palette; {causes}")
    return shared


def find_target(references: Sequence[Group], workers: Workers) -> SharedPalette:
    """Unlike an input, a target that can't be read stops the run: every result rests on it."""
    if not references:
        return SharedPalette()
    log = ReadLog(references, workers, keep_pictures=False)
    shared = barycenter_of(log, workers)
    if log.failures:
        raise UsageError(f"the target {listed(log.failures, separator='; ')}")
    if not shared.palette:
        raise UsageError(f"the target has no palette: {listed(log.blanks, separator='; ')}")
    ignored = [f"the target {blank}, so it has no vote" for blank in log.blanks]
    return SharedPalette(shared.palette, [*shared.warnings, *ignored])


def separate_fits(plan: Plan, is_average: bool) -> int:
    """How many groups will need a fit of their own, as all do but a small set's voters."""
    voters = sum(bool(group.weight) for group in (plan.groups if is_average else plan.references))
    others = len(plan.groups) - voters if is_average else len(plan.requests)
    return others + (0 if joint_count(voters) == voters else voters)


def barycenter_of(log: ReadLog, workers: Workers) -> SharedPalette:
    """The first few groups are fitted jointly. Any others vote, and the rest are surveyed."""
    settings = workers.fit_settings()  # torch loads while the images do.
    first = log.next_voters(joint_count(log.total))
    fits, palette = fit_first(first, workers, keep_fits=log.is_small) if first else ({}, None)
    if log.is_small or not palette:
        fitted = {group: (sample, fits.get(group, Fit())) for group, sample in log.samples.items()}
        return SharedPalette(palette, fitted=fitted)
    settings = replace(settings, found=fits[first[0].group].found)
    palette, warnings = after_votes(palette, log, workers, settings)
    # Moments are mostly a matter of amounts, so they only help where those are to be equal.
    if not settings.natural and log.read < log.total:
        log.survey()
        voted = [log.voted.get(group, 0) for group in log.moments]
        true = [log.queue.weight_of(group, log.read) for group in log.moments]
        palette = workers.with_torch(
            voting.corrected, palette, [*log.moments.values()], voted, true
        )
    return SharedPalette(palette, warnings, found=settings.found)


def fit_first(
    voters: Sequence[Voter], workers: Workers, keep_fits: bool
) -> tuple[dict[Group, Fit], Palette]:
    effort = EFFORTS[workers.settings["effort"]]
    budget = effort.joint.shared_by(len(voters)) if keep_fits else effort.vote
    groups, palettes, weights = zip(*voters, strict=True)
    settings, on_step = workers.fit_settings(), workers.teller("Fitting")
    fit = fit_jointly if keep_fits else barycenter_alone
    try:
        fits, palette = workers.with_torch(fit, palettes, weights, budget, settings, on_step)
    except DivergenceError as error:
        names = listed([groups[number].name for number in error.clouds])
        raise DivergenceError(f"{names}: {error}") from error
    return dict(zip(groups, fits, strict=True)), palette


def barycenter_alone(palettes: Sequence[Palette], *arguments: Any) -> tuple[list[Fit], Palette]:
    """Fits hold tensors, so whoever receives one has to load torch."""
    fits, palette = fit_jointly(palettes, *arguments)
    return [Fit(found=fit.found) for fit in fits], palette


def after_votes(
    palette: Palette, log: ReadLog, workers: Workers, settings: FitSettings
) -> tuple[Palette, list[str]]:
    """Each round has as many voters as there have been so far. Also returns any warnings."""
    warnings: list[str] = []
    weight = sum(log.voted.values())
    while voters := log.next_voters(len(log.voted)):
        batches = workers.palette_batches(voters, len(voters))
        votes = list(workers.map_fits(vote, ((batch, palette, settings) for batch in batches)))
        palette, weight = voting.after_round(palette, weight, votes)
        warnings += [note for batch in votes for note in sorted(batch.notes)]
    return palette, list(dict.fromkeys(warnings))


def vote(voters: Sequence[Voter], palette: Palette, settings: FitSettings) -> Votes:
    groups, palettes, weights = zip(*voters, strict=True)
    votes = voting.vote(palettes, weights, palette, settings)
    for number in votes.diverged:
        votes.notes.add(f"{groups[number].name}: its fit diverged, so it has no vote")
    return votes
