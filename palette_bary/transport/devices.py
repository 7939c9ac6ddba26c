"""Chooses the device that a fit runs on."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from palette_bary.errors import UsageError

# The working memory of one cloud's fit at the highest effort, with room to spare.
BYTES_PER_CLOUD = 96 << 20
MOST_CLOUDS = 256  # Each one also holds host memory, and a batch reports no progress.
CLOUDS_IN_CACHE = 32  # Enough to spread the cost of calling torch, which is most of a lone fit's.
OUT_OF_MEMORY = re.compile("out of memory|_STATUS_ALLOC_FAILED")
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
    if not re.fullmatch(r"cuda(:(0|[1-9]\d?))?", name):
        raise UsageError(f"device must be auto, cpu, cuda or cuda:N, not {name!r}")
    if not torch.cuda.is_available():
        cause = "no CUDA GPU was found" if torch.version.cuda else "this torch is a CPU-only build"
        raise UsageError(f"device {name} is not available: {cause}")
    try:
        return first_use(name)
    except RuntimeError as error:
        raise UsageError(f"device {name} doesn't work: {str(error).splitlines()[0]}") from error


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
    """For callers that run fits side by side. Threads that start inside take the setting too."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def clouds_at_once(device: torch.device, workers: int) -> int:
    """How many independent clouds each of these workers is to fit in one batch."""
    if device.type == "cpu":
        return CLOUDS_IN_CACHE
    affordable = torch.cuda.mem_get_info(device)[0] // 2 // BYTES_PER_CLOUD // workers
    return max(1, min(MOST_CLOUDS, affordable))
