"""The work behind `tune`'s page: `average` or `match`, tried over and over, and then run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from palette_bary.errors import UsageError
from palette_bary.files.paths import PathLike
from palette_bary.jobs.average import average
from palette_bary.jobs.match import match
from palette_bary.pipeline.fit.correction import Correction
from palette_bary.pipeline.live.choices import Choices, choices_from, options_for
from palette_bary.pipeline.live.fits import LiveFits, SetFit
from palette_bary.pipeline.live.pictures import LivePictures
from palette_bary.pipeline.options.checking import as_list, settings_from
from palette_bary.pipeline.options.declarations import (
    AverageOptions,
    Inputs,
    MatchOptions,
    OnProgress,
    Settings,
    TuneOptions,
)
from palette_bary.pipeline.options.spelling import command_for
from palette_bary.pipeline.plan.checks import needs_for_average, require_good_headers
from palette_bary.pipeline.plan.naming import Names
from palette_bary.pipeline.plan.planning import Plan, plan_in_memory
from palette_bary.pipeline.report.results import Report
from palette_bary.weights import normalized

CHANGED = "the inputs have changed since this page was opened; start `tune` again"
OF_THE_JOBS = {*AverageOptions.__annotations__, *MatchOptions.__annotations__}


class Tuning:
    """One set, and the latest choices for it. It writes nothing until `export`."""

    def __init__(self, inputs: Inputs, to: Inputs | None, options: Mapping[str, Any]) -> None:
        self.inputs, self.to = as_list(inputs), [] if to is None else as_list(to)
        self.settings = settings = settings_from(options, TuneOptions)
        if self.to and settings["weights"] is not None:
            raise UsageError("--weight is for an average; with --to, the images have no vote")
        if settings["paired"] and not self.to:
            raise UsageError("--paired needs --to")
        if settings["dry_run"]:
            raise UsageError("tune has no --dry-run, since it writes nothing until you export")
        self.plan = plan_in_memory(self.inputs, settings, self.to or None)
        self.images = self.plan.images
        if not self.to:
            require_good_headers(needs_for_average(settings), 2, self.plan.groups)
        self.pictures, self.fits = LivePictures(self.images), LiveFits()
        self.start = self.choices = choices_from(settings, self.plan.groups)
        names = Names(self.images)
        self._names = [names.shortest_for(group) for group in self.plan.groups]
        self._plan_for = lru_cache(4)(self._planned)

    def choose(self, choices: Choices) -> None:
        """They outlast a reload of the page. A fit for other choices is canceled."""
        self.choices, self.fits.wanted = choices, choices.fit_key

    def command_for(self, choices: Choices) -> str:
        job, targets, options = self._job_for(choices)
        return command_for(job, self.inputs, targets, options)

    def fit(self, choices: Choices, shown: set[int]) -> SetFit:
        job, _, options = self._job_for(choices)
        plan = self._plan_for(choices.reference)
        if job == "average":
            weighted = zip(plan.groups, choices.weights, strict=True)
            plan = replace(
                plan, groups=[replace(group, weight=weight) for group, weight in weighted]
            )
            normalized(choices.weights, len(plan.groups))
        settings = settings_from(options | {"strength": 1}, Settings)
        return self.fits.fit(choices.fit_key, plan, settings, job == "average", shown)

    def correction(self, fit: int, image: int, strength: float, only: str | None) -> Correction:
        correction, _ = self.fits.result_for(fit, image)
        only = settings_from({"only": only}, Settings)["only"]
        return replace(correction, look=replace(correction.look, only=only)).at_strength(strength)

    def check_export(self, choices: Choices) -> None:
        """Raises what `export` would before its work, such as OutputExistsError."""
        planned = self.export(choices, dry_run=True)
        if [file.input for file in planned.files] != [image.name for image in self.images]:
            raise UsageError(CHANGED)

    def export(
        self, choices: Choices, on_progress: OnProgress | None = None, dry_run: bool = False
    ) -> Report:
        """Run the very job that the choices' command does."""
        job, targets, options = self._job_for(choices)
        options |= {"on_progress": on_progress, "dry_run": dry_run}
        if job == "average":
            return average(self.inputs, **options)
        return match(self.inputs, targets, **options)

    def _job_for(self, choices: Choices) -> tuple[str, Sequence[PathLike], dict[str, Any]]:
        """Its name, its targets and its options, checked."""
        targets = self.to if choices.reference is None else [self.images[choices.reference].name]
        start = {name: value for name, value in self.settings.items() if name in OF_THE_JOBS}
        options = options_for(choices, self._names, start, is_average=not targets)
        settings_from(options, TuneOptions)
        return "match" if targets else "average", targets, options

    def _planned(self, reference: int | None) -> Plan:
        if reference is None:
            return self.plan
        settings: Settings = {**self.settings, "paired": False}
        plan = plan_in_memory(self.inputs, settings, self.images[reference].name)
        if [image.name for image in plan.images] != [image.name for image in self.images]:
            raise UsageError(CHANGED)
        return plan
