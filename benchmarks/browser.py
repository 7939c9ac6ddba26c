"""Drives `tune`'s page in headless Chromium, for its benchmark, its tests and its picture."""

import base64
import io
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image

from benchmarks.measuring import PRODUCT

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

CHROMIUM = os.environ.get("PALETTE_BARY_CHROMIUM") or shutil.which("chromium")
PATIENCE = 120_000  # In ms.


@contextmanager
def chromium() -> Iterator[Browser]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def serving(*words: str | Path) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """The server, and the address that it printed."""
    command = [*PRODUCT, "tune", *map(str, words), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, server.stdout.readline().strip()
        finally:
            server.kill()


def wait_for(page: Page, *states: str) -> None:
    """Until the page says that it shows one of these."""
    is_there = "states => states.includes(document.getElementById('status').dataset.state)"
    page.wait_for_function(is_there, arg=states, polling=10, timeout=PATIENCE)


def canvas_pixels(page: Page, selector: str) -> np.ndarray:
    address = page.locator(selector).last.evaluate("canvas => canvas.toDataURL()")
    image = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    return np.asarray(image.convert("RGB"), int)


def reduced(path: Path, like: np.ndarray) -> np.ndarray:
    """Each new pixel is the mean over its area."""
    pixels = np.asarray(Image.open(path).convert("RGB"), np.float32)
    return cv2.resize(pixels, like.shape[1::-1], interpolation=cv2.INTER_AREA)
