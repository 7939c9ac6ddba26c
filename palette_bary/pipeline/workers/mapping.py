"""Calls a function for many tasks, in order, on as many threads as the machine affords."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, Protocol

import psutil

from palette_bary.errors import FileError, PaletteBaryError
from palette_bary.files.sources import Source

Tasks = Iterable[tuple[Any, ...]]

BYTES_PER_PIXEL = 24  # A 16-bit image with alpha, as read, as recolored and as encoded.
BYTES_PER_WORKER = 500 << 20


class Mapper(Protocol):
    """Calls a function with each task's arguments, and yields the results in order."""

    def __call__[Value](
        self, function: Callable[..., Value], tasks: Tasks, /
    ) -> Iterator[Value]: ...


def mapped[Value](
    executor: Executor,
    wait: Callable[[Future[Value]], Value],
    ahead: int,
    function: Callable[..., Value],
    tasks: Tasks,
) -> Iterator[Value]:
    waiting = (executor.submit(function, *task) for task in tasks)
    running = deque(islice(waiting, ahead))

    def in_order() -> Iterator[Value]:
        try:
            while running:
                result = wait(running.popleft())
                running.extend(islice(waiting, 1))
                yield result
        except BrokenExecutor as error:
            raise PaletteBaryError(
                "a worker was killed, perhaps for lack of memory; "
                "rerun with --skip-existing and fewer --jobs"
            ) from error

    return in_order()


def usual_pixel_count(sources: Sequence[Source]) -> int:
    """The largest among a few of the images."""
    pixels = 1
    for source in sources[:: -(-len(sources) // 4)]:
        with suppress(FileError):
            pixels = max(pixels, source.pixel_count())
    return pixels


def default_count(pixels: int) -> int:
    """As many workers as there are cores, if the memory allows."""
    from loky import cpu_count  # Unlike the system's own count, it knows a container's limits.

    spare_bytes = int(psutil.virtual_memory().available * 0.7)
    affordable = spare_bytes // (BYTES_PER_WORKER + BYTES_PER_PIXEL * pixels)
    return max(1, min(cpu_count(), affordable))


@contextmanager
def thread_pool(count: int) -> Iterator[Executor]:
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
