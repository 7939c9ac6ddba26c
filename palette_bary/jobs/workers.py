"""Runs the per-image work on an Executor: threads, processes, a Dask cluster, or the caller's."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from typing import Any, TypeVar

import psutil

from palette_bary.errors import FileError, PaletteBaryError, UsageError
from palette_bary.jobs.items import Item
from palette_bary.jobs.options import Options
from palette_bary.quiet import silence_libraries

Result = TypeVar("Result")

BYTES_PER_PIXEL = 24  # A 16-bit image with alpha, as read, as recolored and as encoded.
BYTES_PER_WORKER = 400 << 20
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int
    share_memory: bool

    def map(
        self, function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], ahead: int = 0
    ) -> Iterator[Result]:
        """Results in order. Work starts at once, but runs only a little ahead of the reader."""
        futures = (self.executor.submit(function, *task) for task in tasks)
        return in_order(deque(islice(futures, ahead or 2 * self.count + 1)), futures)


def in_order(running: deque[Future[Result]], waiting: Iterator[Future[Result]]) -> Iterator[Result]:
    try:
        while running:
            result = running[0].result()
            running.popleft()
            running.extend(islice(waiting, 1))
            yield result
    except BrokenExecutor as error:
        raise PaletteBaryError(
            "a worker was killed, perhaps for lack of memory; "
            "rerun with --skip-existing and fewer --jobs"
        ) from error


def default_count(items: Sequence[Item]) -> int:
    """As many workers as there are cores, if the memory allows."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    pixels = 0
    for item in items[:: -(-len(items) // 4)]:
        with suppress(FileError):
            pixels = max(pixels, item.pixel_count())
    room = int(psutil.virtual_memory().available * 0.7) // (
        BYTES_PER_WORKER + BYTES_PER_PIXEL * pixels
    )
    return max(1, min(cores, room, len(items)))


def serve(parent: int) -> None:
    """A worker process leaves Ctrl-C to its parent, and doesn't outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    silence_libraries()

    def watch(process: psutil.Process) -> None:
        with suppress(psutil.Error):
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, args=(psutil.Process(parent),), daemon=True).start()
    import_module("palette_bary.transport.training")  # Now, while the parent is still busy.


@contextmanager
def open_workers(items: Sequence[Item], options: Options, processes: bool) -> Iterator[Workers]:
    """Fits hold the GIL too often to share a process, so many of them call for `processes`."""
    with ExitStack() as stack:
        if options.scheduler:
            yield cluster_workers(options.scheduler, options.jobs, stack)
            return
        count = options.jobs or default_count(items)
        if options.executor:
            yield Workers(options.executor, count, False)
        elif processes and count > 1:
            # Unlike the standard pool, loky doesn't run the caller's script again in each worker.
            from loky import ProcessPoolExecutor

            pool = ProcessPoolExecutor(
                count, initializer=serve, initargs=(os.getpid(),), env=ONE_THREAD
            )
            stack.callback(pool.shutdown)
            yield Workers(pool, count, False)
        else:
            threads = ThreadPoolExecutor(count)
            stack.callback(threads.shutdown, cancel_futures=True)
            yield Workers(threads, count, True)


def cluster_workers(address: str, count: int | None, stack: ExitStack) -> Workers:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            '--scheduler needs the extra [dask]: run `pipx inject palette-bary "dask[distributed]"`'
        ) from None
    try:
        client = stack.enter_context(Client(address, timeout=10, set_as_default=False))
    except (OSError, ValueError) as error:
        raise UsageError(f"can't reach a Dask scheduler at {address}: {error}") from error
    return Workers(
        client.get_executor(pure=False), count or max(1, sum(client.nthreads().values())), False
    )
