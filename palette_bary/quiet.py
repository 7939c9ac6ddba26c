"""For the processes that palette-bary owns: the command line and its workers."""

import gc
import logging
import warnings

THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)


def collect_rarely() -> None:
    """Collections would scan torch's many objects over and over while it loads."""
    gc.set_threshold(500_000)


def silence_libraries() -> None:
    """Codecs remark on harmless quirks, and on damage that is reported by file name anyway."""
    for name in ("imagecodecs", "tifffile"):
        logging.getLogger(name).disabled = True
    warnings.filterwarnings("ignore", module="PIL")
    # loky takes a worker that has just met a larger image for one that leaks, and replaces it.
    warnings.filterwarnings("ignore", module="loky")
