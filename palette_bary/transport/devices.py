"""Chooses the device that a fit runs on, and sets torch's threads and modes."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

import torch
from torch import Tensor

from palette_bary.errors import UsageError

WIDE = 128  # Dimensions. From here, operations are long enough to share among threads.
GPU_NAME = re.compile(r"cuda(:(0|[1-9]\d?))?")
OUT_OF_MEMORY = re.compile("out of memory|_STATUS_ALLOC_FAILED")
OLD_DRIVER = re.compile("driver on your system is too old|driver version is insufficient")
OLD_CARD = re.compile("no kernel image")
RESOLVING = threading.Lock()


def resolve(name: str) -> torch.device:
    """Turn "auto", "cpu", "cuda" or "cuda:N" into a device that works."""
    if name == "cpu":
        return torch.device("cpu")
    if name == "auto":
        try:
            return resolve("cuda")
        except UsageError:
            return torch.device("cpu")
    if not GPU_NAME.fullmatch(name):
        raise UsageError(f"device must be auto, cpu, cuda or cuda:N, not {name!r}")
    # Unlike `is_available`, this count includes a card whose driver is too old.
    if not torch.cuda.device_count():
        cause = "no CUDA GPU was found" if torch.version.cuda else "this torch is a CPU-only build"
        raise UsageError(f"device {name} is not available: {cause}")
    try:
        return first_use(name)
    except RuntimeError as error:
        raise UsageError(f"device {name} doesn't work: {cause_of(error)}") from error


def cause_of(error: RuntimeError) -> str:
    """Why a card that is there can't be used."""
    words, build = str(error).splitlines()[0], f"this torch, built for CUDA {torch.version.cuda}"
    if OLD_DRIVER.search(words):
        return f"the GPU's driver is too old for {build}; update the driver"
    if OLD_CARD.search(words):
        return f"the GPU's model is not supported by {build}; install a build that supports it"
    return words


def first_use(name: str) -> torch.device:
    """Run a little linear algebra on the device, one thread at a time.

    A card that this build has no kernels for is "available" until it is used. And torch loads its
    CUDA linear algebra at the first call, which fails if a second thread arrives meanwhile.
    """
    with RESOLVING:
        matrix = torch.eye(2, device=name)
        factor = torch.linalg.cholesky_ex(matrix).L
        return torch.linalg.solve_triangular(factor, matrix, upper=False).device


def is_out_of_memory(error: RuntimeError) -> bool:
    """torch's allocator has an error class of its own, but CUDA's libraries only have words."""
    return isinstance(error, torch.OutOfMemoryError) or bool(OUT_OF_MEMORY.search(str(error)))


@contextmanager
def one_thread() -> Iterator[None]:
    """Threads that start inside take the setting too, so they must not put it back."""
    with ExitStack() as cleanup:
        if (before := torch.get_num_threads()) > 1:
            cleanup.callback(torch.set_num_threads, before)
            torch.set_num_threads(1)
        yield


@contextmanager
def plain_modes() -> Iterator[None]:
    """No gradients, full precision and ordinary tensors, whatever the caller's own code runs in."""
    with (
        torch.inference_mode(False),
        torch.no_grad(),
        torch.autocast("cpu", enabled=False),
        torch.autocast("cuda", enabled=False),
    ):
        yield


def threads_for(dimension: int) -> AbstractContextManager[None]:
    """torch's threads wait for each other after every operation.

    On a busy machine one of them is often not running, and short operations then crawl.
    """
    return one_thread() if dimension < WIDE else nullcontext()


def side_by_side(function: Callable[[Tensor], Tensor], chunks: Sequence[Tensor]) -> list[Tensor]:
    """On a CPU, as many chunks at once as torch has threads. None of those waits for another."""
    threads = min(torch.get_num_threads(), len(chunks)) if chunks[0].is_cpu else 1
    with one_thread(), ThreadPoolExecutor(threads) as pool:
        return list((pool.map if threads > 1 else map)(plain_modes()(function), chunks))
