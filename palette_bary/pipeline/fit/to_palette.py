"""Fits each group to the shared palette, or to its partner's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, tee

from palette_bary.color.palette import Palette
from palette_bary.errors import FileError, failing_alone
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.settings import FitSettings
from palette_bary.fitting.to_target import PaletteAndTarget, fit_to_targets
from palette_bary.pipeline.fit.shared_palette import SharedPalette
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import Group
from palette_bary.pipeline.sample.palettes import Sample, sample_groups
from palette_bary.pipeline.workers.mapping import Mapper
from palette_bary.pipeline.workers.pool import Workers


def fit_groups(
    groups: Sequence[Group], shared: SharedPalette, workers: Workers
) -> Iterator[tuple[Group, Sample, Fit]]:
    """Those of the joint fit come first. The others are read, and then fitted in batches."""
    yield from ((group, *shared.fitted[group]) for group in groups if group in shared.fitted)
    others = [group for group in groups if group not in shared.fitted]
    settings = replace(workers.fit_settings(), found=shared.found)
    samples, again = tee(with_targets(others, shared.palette, workers.settings, workers.map))
    batches = workers.fit_batches(again, len(others))
    fits = workers.map_fits(fit_batch, ((batch, workers.settings, settings) for batch in batches))
    for group, (sample, _), fit in zip(others, samples, chain.from_iterable(fits), strict=True):
        yield group, sample, fit


def with_targets(
    groups: Sequence[Group],
    target: Palette | None,
    settings: Settings,
    run: Mapper,
    kept_bytes: float = 0,
) -> Iterator[tuple[Sample, Palette | None]]:
    """Each group's sample, and its target: that one, or its partner's palette."""
    samples = sample_groups(groups, settings, run, kept_bytes)
    partners = sample_groups([group.partner for group in groups if group.partner], settings, run)
    for group, sample in zip(groups, samples, strict=True):
        if group.partner:
            partner = next(partners)
            yield with_failures_of(partner, group.partner, sample), partner.palette
        else:
            yield sample, target


def with_failures_of(partner: Sample, partner_group: Group, sample: Sample) -> Sample:
    """An image fails along with its partner."""
    if sample.blankness:  # Two blank images, such as the end of a fade, are a pair like any other.
        return sample
    failures = {}
    for image in partner_group.images:
        if problem := partner.failures.get(image.number) or partner.blankness:
            failures[image.number] = f"its target {image.name}: {problem}"
    return replace(sample, failures=failures | dict(sample.failures))


def fit_batch(
    batch: Sequence[tuple[Sample, Palette | None]], settings: Settings, fit_settings: FitSettings
) -> list[Fit]:
    pairs = {}
    for number, (sample, target) in enumerate(batch):
        if sample.palette and target and settings["strength"] != 0:
            pairs[number] = sample.palette, target
    fits = dict(zip(pairs, fits_failing_alone(list(pairs.values()), fit_settings), strict=True))
    return [fits.get(number, Fit(target=target)) for number, (_, target) in enumerate(batch)]


def fits_failing_alone(pairs: Sequence[PaletteAndTarget], settings: FitSettings) -> list[Fit]:
    """If a batch meets an unforeseen error, its images are fitted singly, to find whose it is."""
    try:
        with failing_alone():
            return fit_to_targets(pairs, settings)
    except FileError as error:
        if len(pairs) == 1:
            return [Fit(error=str(error))]
    return [fit for pair in pairs for fit in fits_failing_alone([pair], settings)]
