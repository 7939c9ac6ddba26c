"""Runs the per-image work on an Executor: threads, processes, a Dask cluster, or the caller's."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice, starmap
from typing import Any

from palette_bary.files.sources import FileSource, Source
from palette_bary.fitting.devices import CLOUDS_ON_THE_CPU, Device, choose_device, has_gpu
from palette_bary.fitting.settings import FitSettings
from palette_bary.pipeline.options.checking import for_workers
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.workers.cluster import connected
from palette_bary.pipeline.workers.mapping import (
    Mapper,
    Tasks,
    default_count,
    mapped,
    thread_pool,
    usual_pixel_count,
)
from palette_bary.pipeline.workers.processes import interruptible, process_pool

# Worker processes repay their start once the fits, times the workers beyond the first, reach this.
MANY_FITS, MANY_UNBATCHED_FITS, MANY_FITS_WITHOUT_TORCH = 64, 12, 24
MOST_FRAME_THREADS = 8  # The encoder has its own, and needs the cores more.
PIXELS_A_BATCH = 32_000_000  # Its pictures wait in memory while it is fitted.


class Workers(ExitStack):
    """What a job runs on: its executor and its device. Use it as a context manager.

    Args:
        fits: How many separate fits there will be. They hold the GIL too often to share a
            process, so many of them call for processes.
        with_torch: Whether they train networks.
    """

    def __init__(
        self, sources: Sequence[Source], settings: Settings, fits: int = 0, with_torch: bool = True
    ) -> None:
        super().__init__()
        self.settings = for_workers(settings)
        self.device: Device | None = None
        self._on_progress = settings["on_progress"]
        self._wait: Callable[[Future[Any]], Any] = Future.result
        self._has_processes = False
        self._pixels = usual_pixel_count(sources)
        self.count, self.share_memory = settings["jobs"] or 0, False
        try:
            self._executor = self._start(sources, settings, fits, with_torch)
        except BaseException:
            self.close()
            raise

    def _start(
        self, sources: Sequence[Source], settings: Settings, fits: int, with_torch: bool
    ) -> Executor:
        if address := settings["scheduler"]:
            cluster = self.enter_context(connected(address))
            self.count, self._wait = self.count or cluster.threads, cluster.result_of
            return cluster
        self.count = self.count or min(max(len(sources), fits), default_count(self._pixels))
        if settings["executor"]:
            return settings["executor"]
        # Arrays would have to be copied into a process and out again.
        if isinstance(sources[0], FileSource) and processes_pay(
            fits, self.count, settings, with_torch
        ):
            self._has_processes = True
            return self.enter_context(process_pool(self.count, with_torch))
        self.share_memory = True
        return self.enter_context(thread_pool(self.count))

    def fit_settings(self) -> FitSettings:
        """The first call chooses the whole run's device, and loads torch if it is needed here."""
        if self.device is None:
            request = self.settings["device"]
            # Asking a worker spares this process from loading torch at all.
            if request == "auto" and self._has_processes and not next(self.map(has_gpu, [()])):
                request = "cpu"
            self.device = choose_device(request)
            if self._trains_here:
                from palette_bary.transport.devices import one_thread

                self.enter_context(one_thread())
        settings = fit_settings_from(self.settings, self.device)
        return replace(settings, share_out=self.map) if self.device.is_gpu else settings

    @property
    def feeds_a_gpu(self) -> bool:
        """Then the job's own thread trains, in large batches, and the workers do all the rest."""
        return self.fit_settings().device.is_gpu

    @property
    def _trains_here(self) -> bool:
        return not self._has_processes or self.feeds_a_gpu

    def map[Value](
        self, function: Callable[..., Value], tasks: Tasks, ahead: int = 0
    ) -> Iterator[Value]:
        """Results in order. Work starts at once, but runs only a little ahead of the reader."""
        if self._has_processes:
            function = partial(interruptible, function)
        return mapped(self._executor, self._wait, max(ahead, 2 * self.count + 1), function, tasks)

    @contextmanager
    def threads(self, pixels: int) -> Iterator[Mapper]:
        """For the frames of a clip, which are too large to send anywhere."""
        count = min(self.settings["jobs"] or default_count(pixels), MOST_FRAME_THREADS)
        with thread_pool(count) as pool:
            yield partial(mapped, pool, Future.result, count + 1)

    def map_fits[Value](self, function: Callable[..., Value], tasks: Tasks) -> Iterator[Value]:
        """As `map`, for a function that trains."""
        return starmap(function, tasks) if self.feeds_a_gpu else self.map(function, tasks)

    def with_torch[Value](self, function: Callable[..., Value], *arguments: Any) -> Value:
        """Call the function where torch is loaded already."""
        if self._trains_here:
            return function(*arguments)
        return next(self.map(function, [arguments]))

    def teller(self, stage: str) -> Callable[[float], None] | None:
        """For `with_torch`: it reports the share of a stage that is done, if it can be heard."""
        return partial(self.tell, stage, total=1) if self._trains_here else None

    def batches[Value](
        self, values: Iterable[Value], total: int, most: int
    ) -> Iterator[list[Value]]:
        """Of at most `most` values each, and sized so that the workers finish together."""
        return even_batches(values, total, most, self.count)

    def palette_batches[Value](self, values: Iterable[Value], total: int) -> Iterator[list[Value]]:
        """For `map_fits`: as many as the device fits at once."""
        takers = 1 if self.feeds_a_gpu else self.count
        return even_batches(values, total, self.fit_settings().device.at_once, takers)

    def fit_batches[Value](self, values: Iterable[Value], total: int) -> Iterator[list[Value]]:
        """The same for images, which a worker may hold while it fits them."""
        if self.feeds_a_gpu:
            return self.palette_batches(values, total)
        most = min(CLOUDS_ON_THE_CPU, PIXELS_A_BATCH // self._pixels)
        # Where a batch gains nothing, it would only hold up the progress bar and Ctrl-C.
        if self.settings["effort"] == "best" or self.settings["paired"]:
            most = 1
        return self.batches(values, total, max(1, most))

    def tell(self, stage: str, done: float, total: int) -> None:
        if self._on_progress:
            self._on_progress(stage, done, total)

    def tracked[Value](self, stage: str, values: Iterable[Value], total: int) -> Iterator[Value]:
        self.tell(stage, 0, total)
        for done, value in enumerate(values, 1):
            self.tell(stage, done, total)
            yield value


def even_batches[Value](
    values: Iterable[Value], total: int, most: int, takers: int
) -> Iterator[list[Value]]:
    turns = -(-total // (most * takers))
    size, rest = -(-total // (turns * takers)) if total else 1, iter(values)
    while batch := list(islice(rest, size)):
        yield batch


def fit_settings_from(settings: Settings, device: Device) -> FitSettings:
    return FitSettings(
        settings["effort"], settings["max_slope"], settings["seed"], device, settings["natural"]
    )


def processes_pay(fits: int, workers: int, settings: Settings, with_torch: bool) -> bool:
    many = MANY_UNBATCHED_FITS if settings["paired"] else MANY_FITS
    return fits * (workers - 1) >= (many if with_torch else MANY_FITS_WITHOUT_TORCH)
