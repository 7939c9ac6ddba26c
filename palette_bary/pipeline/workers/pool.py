"""Runs the per-image work on an Executor: threads, processes, a Dask cluster, or the caller's."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from typing import Any

from palette_bary.files.sources import FileSource, Source
from palette_bary.fitting.devices import Device, choose_device
from palette_bary.fitting.settings import FitSettings
from palette_bary.pipeline.options.checking import for_workers
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.workers.cluster import connected
from palette_bary.pipeline.workers.mapping import (
    Mapper,
    Tasks,
    Value,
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
            return cluster.executor
        self.count = self.count or min(max(len(sources), fits), default_count(self._pixels))
        if settings["executor"]:
            return settings["executor"]
        # Arrays would have to be copied into a process and out again.
        if isinstance(sources[0], FileSource) and processes_pay(
            fits, self.count, settings, with_torch
        ):
            pool = self.enter_context(process_pool(self.count, with_torch))
            # Asking one of them spares this process from loading torch at all.
            if with_torch:
                request = settings["device"], self.count
                self.device = next(mapped(pool, Future.result, 1, choose_device, [request]))
            if not self.device or self.device.name == "cpu":
                self._has_processes = True
                return pool
            self.device = None
            pool.shutdown(kill_workers=True)  # A GPU is best fed by one process.
        self.share_memory = True
        return self.enter_context(thread_pool(self.count))

    def fit_settings(self) -> FitSettings:
        """Unless a worker has, the first call loads torch and chooses the whole run's device."""
        if self.device is None:
            from palette_bary.transport.devices import one_thread

            self.enter_context(one_thread())
            self.device = choose_device(self.settings["device"], self.count)
        return fit_settings_from(self.settings, self.device)

    def map(self, function: Callable[..., Value], tasks: Tasks, ahead: int = 0) -> Iterator[Value]:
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

    def with_torch(self, function: Callable[..., Value], *arguments: Any) -> Value:
        """Call the function where torch is loaded already."""
        if self._has_processes:
            return next(self.map(function, [arguments]))
        return function(*arguments)

    def teller(self, stage: str) -> Callable[[float], None] | None:
        """For `with_torch`: it reports the share of a stage that is done, if it can be heard."""
        return None if self._has_processes else partial(self.tell, stage, total=1)

    def batches(self, values: Iterable[Value], total: int, most: int) -> Iterator[list[Value]]:
        """Of at most `most` values each, and sized so that the workers finish together."""
        turns = -(-total // (most * self.count))
        size, rest = -(-total // (turns * self.count)) if total else 1, iter(values)
        while batch := list(islice(rest, size)):
            yield batch

    def fit_batches(self, values: Iterable[Value], total: int) -> Iterator[list[Value]]:
        """Of images that a worker is to read and then fit together."""
        device = self.fit_settings().device
        most = min(device.at_once, PIXELS_A_BATCH // self._pixels)
        # Where a batch gains nothing, it would only hold up the progress bar and Ctrl-C.
        is_large_fit = self.settings["effort"] == "best" and device.name == "cpu"
        if is_large_fit or self.settings["paired"]:  # Only images with one target make a batch.
            most = 1
        return self.batches(values, total, max(1, most))

    def tell(self, stage: str, done: float, total: int) -> None:
        if self._on_progress:
            self._on_progress(stage, done, total)

    def tracked(self, stage: str, values: Iterable[Value], total: int) -> Iterator[Value]:
        self.tell(stage, 0, total)
        for done, value in enumerate(values, 1):
            self.tell(stage, done, total)
            yield value


def fit_settings_from(settings: Settings, device: Device) -> FitSettings:
    return FitSettings(
        settings["effort"], settings["max_slope"], settings["seed"], device, settings["natural"]
    )


def processes_pay(fits: int, workers: int, settings: Settings, with_torch: bool) -> bool:
    many = MANY_UNBATCHED_FITS if settings["paired"] else MANY_FITS
    return fits * (workers - 1) >= (many if with_torch else MANY_FITS_WITHOUT_TORCH)
