"""The entry point, which sets up the process as a library must not."""

import gc
import io
import os
import sys

from palette_bary.quiet import THREAD_COUNTS, collect_rarely, silence_libraries


def main() -> None:
    # The images are what runs in parallel. More threads gain little on matrices this small,
    # and on a busy machine their spinning makes a fit dozens of times slower.
    for name in THREAD_COUNTS:
        os.environ.setdefault(name, "1")
    silence_libraries()
    # Redirected output on Windows has a code page that lacks most letters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    collect_rarely()

    from palette_bary.cli.commands import app

    try:
        app(windows_expand_args=False)
    finally:
        # Otherwise the exit scans all that was loaded. But triton, which transformers may load,
        # would print a report of the objects that are left.
        if "triton" not in sys.modules:
            gc.freeze()
