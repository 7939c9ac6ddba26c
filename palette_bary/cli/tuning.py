"""Serves `tune`'s page, and says where it is."""

import logging
import sys
from contextlib import suppress
from typing import Any

from palette_bary.errors import PaletteBaryError
from palette_bary.page.serving import tune


def run_tune(inputs: list[str], to: list[str] | None, **options: Any) -> int:
    def announce(address: str) -> None:
        print(address, flush=True)
        print("The page is at that address. Ctrl-C stops it.", file=sys.stderr)

    logging.getLogger("waitress").setLevel(
        logging.ERROR
    )  # It warns whenever a request has to wait.
    try:
        with suppress(KeyboardInterrupt):
            tune(inputs, to, announce, **options)
    except PaletteBaryError as error:
        from palette_bary.cli.running import NOTHING_DONE, complain  # Rich would delay the page.

        complain("Error", error)
        return NOTHING_DONE
    return 0
