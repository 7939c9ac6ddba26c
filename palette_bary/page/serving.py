"""`tune`: see a set in a browser, move its weights, and export it."""

import socket
import threading
from collections.abc import Callable
from typing import Unpack

from palette_bary.errors import UsageError
from palette_bary.jobs.tune import Tuning
from palette_bary.pipeline.options.declarations import Inputs, TuneOptions

THREADS = 8  # A browser opens six connections.
LARGEST_RESPONSE = 1 << 30  # Beyond this, waitress would put a picture in a temporary file.


def tune(
    inputs: Inputs,
    to: Inputs | None = None,
    on_ready: Callable[[str], None] | None = None,
    **options: Unpack[TuneOptions],
) -> None:
    """Serve a page for trying `average`, or with `to` `match`, until Ctrl-C.

    Args:
        inputs: Files, directories or glob patterns.
        on_ready: Told the page's address, which holds its secret.

    Raises:
        UsageError: If there is nothing to show, or the port is taken.
    """
    tuning = Tuning(inputs, to, options)  # The first images are decoded while the server loads.
    import webbrowser

    from waitress.server import create_server

    from palette_bary.page.app import app_for
    from palette_bary.page.exporting import Exporter
    from palette_bary.page.guard import HOST, Guard

    port = tuning.settings["port"] or 0
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UsageError(f"can't use port {port}: {error.strerror}") from error
    exporter = Exporter(tuning)
    guard = Guard(app_for(tuning, exporter), listener.getsockname()[1])
    server = create_server(
        guard,
        sockets=[listener],
        threads=THREADS,
        outbuf_overflow=LARGEST_RESPONSE,
        outbuf_high_watermark=LARGEST_RESPONSE,
    )
    try:
        if on_ready:
            on_ready(guard.address)
        if tuning.settings["browser"]:  # A browser in the terminal wouldn't return.
            threading.Thread(target=webbrowser.open, args=(guard.invitation,), daemon=True).start()
        server.run()  # It returns at Ctrl-C.
    finally:
        tuning.fits.wanted = None
        exporter.stop()
        server.close()
