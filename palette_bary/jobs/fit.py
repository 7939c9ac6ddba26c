"""`fit`: the first half of `average` or `match`, with the corrections as its result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from numpy.typing import ArrayLike

from palette_bary.errors import UsageError
from palette_bary.pipeline.fit.correction import Correction, lean_corrections
from palette_bary.pipeline.fit.shared_palette import find_average, find_target, separate_fits
from palette_bary.pipeline.fit.to_palette import fit_groups
from palette_bary.pipeline.options.checking import settings_from
from palette_bary.pipeline.options.declarations import CorrectionOptions, Inputs, Settings
from palette_bary.pipeline.plan.checks import needs_for_average, require_good_headers
from palette_bary.pipeline.plan.planning import plan_in_memory
from palette_bary.pipeline.workers.pool import Workers


def fit(
    images: Inputs | Sequence[ArrayLike],
    to: Inputs | Sequence[ArrayLike] | None = None,
    **options: Unpack[CorrectionOptions],
) -> list[Correction]:
    """A correction for each image, in order: to their average palette, or to that of `to`.

    Args:
        images, to: Files, directories or glob patterns, or else a list of arrays.

    Raises:
        UsageError: If nothing could be done. An image that fails alone has an `error`.
        DivergenceError: If the fit broke down.
    """
    settings = settings_from(options, CorrectionOptions)
    if to is not None and settings["weights"] is not None:
        raise UsageError("weights are for an average; with `to`, the images have no vote")
    plan = plan_in_memory(images, settings, to)
    if to is None:
        require_good_headers(needs_for_average(settings), 2, plan.groups)
    in_full: Settings = {**settings, "strength": 1}  # Any strength may be asked for later.
    corrections: dict[int, Correction] = {}
    with Workers(plan.sources, in_full, separate_fits(plan, is_average=to is None)) as workers:
        if to is None:
            shared = find_average(plan.groups, workers, keep_pictures=False)
        else:
            shared = find_target(plan.references, workers)
        of_the_run = (*workers.fit_settings().device.notes, *shared.warnings)
        fitted = fit_groups(plan.groups, shared, workers)
        for group, sample, whole in workers.tracked("Fitting images", fitted, len(plan.groups)):
            noted = replace(whole, notes=(*whole.notes, *of_the_run))
            corrections |= lean_corrections(group, sample, noted, settings)
    return [corrections[number] for number in sorted(corrections)]
