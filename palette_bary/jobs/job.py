"""What every job shares: its checked list of images, its workers, and the tally for its report."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from palette_bary.color.agreement import Jumps, Spread
from palette_bary.color.arrays import Colors, Pixels
from palette_bary.color.palette import swatches
from palette_bary.errors import FileError, UsageError
from palette_bary.files.finding import find
from palette_bary.files.images import heic
from palette_bary.files.writing import write_whole
from palette_bary.jobs import fitting, preview
from palette_bary.jobs.finishing import Outcome, plain_outcome
from palette_bary.jobs.items import Item, checked, format_of, items_for
from palette_bary.jobs.options import Inputs, Options, PathLike, as_list
from palette_bary.jobs.results import Agreement, FileResult, Report
from palette_bary.jobs.workers import Workers, open_workers

Value = TypeVar("Value")

MANY_FITS = 6  # From here on, worker processes repay their start.
APART = 6.0  # Palettes that end more levels apart than this have visibly not met.


class Job:
    def __init__(
        self, command: str, items: list[Item], options: Options, non_images: int = 0
    ) -> None:
        self.command, self.given, self.non_images = command, options, non_images
        # What workers get must pickle.
        self.options = replace(options, executor=None, on_progress=None)
        self.settings: dict[str, Any] = options.as_settings()
        self.items = with_shown(items) if self.wants(options.preview) else items
        self.device: str | None = None
        self.center: Colors | None = None
        self.before: Spread | Jumps = Spread()
        self.after: Spread | Jumps = Spread()
        self.results: dict[Item, FileResult] = {}
        self.arrays: dict[Item, Pixels] = {}
        self.rows: dict[Item, preview.Row] = {}
        self.verdicts: set[bool] = set()
        self.measured = self.tinted = 0
        self.warnings: list[str] = []
        self.cleanup = ExitStack()

    @classmethod
    def on_files(
        cls,
        command: str,
        inputs: Inputs,
        options: Options,
        weights: Sequence[float] | None = None,
        other_inputs: Sequence[Path] = (),
    ) -> "Job":
        if format_of(options) == "heic":
            try:
                heic.library()
            except FileError as error:
                raise UsageError(str(error)) from error
        # Masks may lie among the inputs, and so may the palette or preview of a run being resumed.
        extras = (options.save_palette, options.preview) if options.skip_existing else ()
        own_files = [
            Path(path) for path in (*extras, options.sample_mask, options.apply_mask) if path
        ]
        found = find(as_list(inputs), options.recursive, Path(options.output), own_files)
        items = checked(items_for(found.images, options, weights), options, other_inputs)
        return cls(command, items, options, found.non_images)

    def require_images(self, least: int, problems: Sequence[str] = ()) -> None:
        """`problems` has one line for each image that is known to be unusable."""
        if (count := len(self.items) - len(problems)) < least:
            causes = "".join(f"; {problem}" for problem in problems)
            raise UsageError(
                f"{self.command} needs at least {least} usable images, but has {count}{causes}"
            )

    def wants(self, path: PathLike | None) -> bool:
        return path is not None and not (self.options.skip_existing and os.path.exists(path))

    @property
    def has_work(self) -> bool:
        unfinished = not all(item.is_done for item in self.items) or self.wants(
            self.options.save_palette
        )
        return unfinished and not self.options.dry_run

    def choose_device(self) -> int:
        """Loads torch, and returns how many images to fit at once."""
        from palette_bary.transport.devices import one_thread

        if self.device is None:
            self.cleanup.enter_context(one_thread())
        self.device, at_once = fitting.device_of(self.options)
        return at_once

    @contextmanager
    def workers(self, fits: int = 0) -> Iterator[Workers]:
        """`fits` is how many separate fits the workers will run."""
        with self.cleanup:
            if fits >= MANY_FITS:
                self.choose_device()
            processes = fits >= MANY_FITS and self.device == "cpu" and self.items[0].array is None
            yield self.cleanup.enter_context(open_workers(self.items, self.given, processes))

    def tell(self, stage: str, done: float, total: int) -> None:
        if self.given.on_progress:
            self.given.on_progress(stage, done, total)

    def tracked(self, stage: str, values: Iterable[Value], total: int) -> Iterator[Value]:
        self.tell(stage, 0, total)
        for done, value in enumerate(values, 1):
            self.tell(stage, done, total)
            yield value

    def record(self, item: Item, outcome: Outcome) -> None:
        self.results[item] = outcome.result
        if outcome.array is not None:
            self.arrays[item] = outcome.array
        if outcome.row:
            self.rows[item] = outcome.row
        if outcome.converged is not None:
            self.verdicts.add(outcome.converged)
        if outcome.change:
            self.before.add(outcome.change.before)
            self.after.add(outcome.change.after)
            self.measured += 1
            self.tinted += outcome.change.tints_white

    def collect(self, items: Sequence[Item], outcomes: Iterable[Outcome]) -> None:
        for item, outcome in zip(
            items, self.tracked("Recoloring", outcomes, len(items)), strict=True
        ):
            self.record(item, outcome)

    def report(self) -> Report:
        """Write the preview, and sum up. Images that no worker saw were skipped or only planned."""
        if self.options.preview and self.rows:
            rows = [self.rows[item] for item in self.items if item in self.rows]
            write_whole(
                Path(self.options.preview), preview.sheet(rows, self.center, len(self.items))
            )
        files = tuple(
            self.results.get(item)
            or plain_outcome(item, "skipped" if item.is_done else "planned").result
            for item in self.items
        )
        agreement = None
        if self.measured and self.command != "apply":
            after = None if self.command == "inspect" else round(self.after.levels, 2)
            agreement = Agreement(round(self.before.levels, 2), after)
        return Report(
            self.command,
            self.settings,
            files,
            self.device,
            agreement,
            all(self.verdicts) if self.verdicts else None,
            () if self.center is None else swatches(self.center),
            (*self.warnings, *self._advice()),
            self.non_images,
        )

    def _advice(self) -> Iterator[str]:
        options = self.options
        if self.command not in ("average", "match"):
            return
        if options.strength == 1 and not options.only and self.after.levels > APART:
            yield (
                f"the palettes can't fully meet, and remain {self.after.levels:.0f} levels apart: "
                "some image has too few colors or too little contrast. "
                "A higher --max-slope may get closer, with more grain"
            )
        if self.tinted:
            yield (
                f"a large white area is tinted in {self.tinted} of the images; "
                "--keep white leaves it alone"
            )


def with_shown(items: list[Item]) -> list[Item]:
    """Mark one image from each stretch of the set. Even steps could fall in with a bracket's."""
    pending, rng = [item for item in items if not item.is_done], np.random.default_rng(0)
    stretches = np.array_split(np.arange(len(pending)), preview.MOST_ROWS)
    shown = {pending[rng.choice(stretch)] for stretch in stretches if len(stretch)}
    return [replace(item, shown=True) if item in shown else item for item in items]
