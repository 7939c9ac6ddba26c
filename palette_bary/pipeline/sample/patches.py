"""Runs the vision model for `--subject`. It stays in the job's own process, to be loaded once."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from palette_bary.fitting.devices import Device, choose_device, within_memory
from palette_bary.fitting.subject.model import Model, load_model
from palette_bary.fitting.subject.model_files import model_folder
from palette_bary.fitting.subject.patches import patches_of
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.workers.pool import Workers


class PatchReader:
    """Raises UsageError if the model or the device can't be had."""

    def __init__(self, settings: Settings) -> None:
        self.device = choose_device(settings["device"])
        named = settings["subject_model"]
        self.folder = model_folder(Path(named) if named else None, settings["on_download"])
        self.with_patches(Sample())  # This loads it, before there are threads to race for that.

    def read(self, samples: Iterable[Sample], workers: Workers) -> Iterator[Sample]:
        """Each with patches in place of its glimpse."""
        from palette_bary.transport.devices import one_thread

        if self.device.is_gpu:
            yield from map(self.with_patches, samples)
            return
        with one_thread(), workers.threads(pixels=0) as run:
            yield from run(self.with_patches, zip(samples))

    def with_patches(self, sample: Sample) -> Sample:
        def seen_by(model: Model) -> list[Sample]:
            patches = patches_of(sample.glimpse, model) if sample.glimpse else None
            return [replace(sample, glimpse=None, patches=patches)]

        (seen,), notes = within_memory(
            lambda _, device: seen_by(load_model(self.folder, device)), [sample], self.device
        )
        if notes:  # The GPU is full.
            self.device = Device(notes=notes)
        return seen
