"""For the processes that palette-bary owns: the command line and its workers."""

import logging
import warnings


def silence_libraries() -> None:
    """Codecs remark on harmless quirks, and on damage that is reported by file name anyway."""
    for name in ("imagecodecs", "tifffile"):
        logging.getLogger(name).disabled = True
    warnings.filterwarnings("ignore", module="PIL")
    # loky takes a worker that has just met a larger image for one that leaks, and replaces it.
    warnings.filterwarnings("ignore", module="loky")
