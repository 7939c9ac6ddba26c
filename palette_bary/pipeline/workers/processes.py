"""Worker processes: how they start, what they make of Ctrl-C, and how they end."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing import resource_tracker
from typing import Any

import psutil

from palette_bary.quiet import THREAD_COUNTS, collect_rarely, silence_libraries

WORKER_ENVIRONMENT = dict.fromkeys(THREAD_COUNTS, "1") | {
    # Otherwise glibc hands each array's pages back, and the next array has to fault them in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
INTERRUPTED, IN_A_TASK = threading.Event(), threading.Event()


def on_ctrl_c(*_: object) -> None:
    """It ends the task at hand and all that follow, but only the parent ends the process."""
    INTERRUPTED.set()
    if IN_A_TASK.is_set():
        raise KeyboardInterrupt


def interruptible[Value](function: Callable[..., Value], *arguments: Any) -> Value:
    if INTERRUPTED.is_set():
        raise KeyboardInterrupt
    IN_A_TASK.set()
    try:
        return function(*arguments)
    finally:
        IN_A_TASK.clear()


def serve(parent: int, with_torch: bool) -> None:
    """Sets up a worker process, which doesn't outlive its parent."""
    signal.signal(signal.SIGINT, on_ctrl_c)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    silence_libraries()
    collect_rarely()

    def watch(process: psutil.Process) -> None:
        with suppress(psutil.Error):
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, args=(psutil.Process(parent),), daemon=True).start()
    if with_torch:
        import_module("palette_bary.transport.training")
    gc.freeze()  # Otherwise the exit scans all that was loaded.


def start_workers(pool: Executor) -> None:
    """With Ctrl-C blocked, which they inherit: until `serve`, it would end one in a traceback."""
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # Starting it lifts the block.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    pool.submit(int)  # The first task starts them all.


@contextmanager
def process_pool(count: int, with_torch: bool) -> Iterator[Any]:
    # Unlike the standard pool, loky doesn't run the caller's script again in each worker.
    from loky import ProcessPoolExecutor

    with ProcessPoolExecutor(
        count, initializer=serve, initargs=(os.getpid(), with_torch), env=WORKER_ENVIRONMENT
    ) as pool:
        # In the main thread, Ctrl-C could leave a worker with half of its instructions.
        with ThreadPoolExecutor(1) as starter:
            starter.submit(start_workers, pool).result()
        yield pool
