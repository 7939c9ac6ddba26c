"""Times `tune`'s page in headless Chromium, and compares what it shows with what it exports."""

import argparse
import os
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from playwright.sync_api import Browser, Page

import palette_bary
from benchmarks.browser import canvas_pixels, chromium, reduced, serving, wait_for
from benchmarks.measuring import print_row
from benchmarks.photo_sets import make_set

SCREEN = {"width": 1440, "height": 900}
DRAG_STEPS = 30

# From each move of a slider until the frame that shows it has been drawn, in ms.
DRAG = """async ([slider, values]) => {
  const times = [];
  for (const value of values) {
    const start = performance.now();
    slider.value = value;
    slider.dispatchEvent(new Event("input"));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push(performance.now() - start);
  }
  return times;
}"""


def drag(page: Page, selector: str, start: float, end: float) -> str:
    slider = page.locator(selector).first.element_handle()
    times = page.evaluate(DRAG, [slider, np.linspace(start, end, DRAG_STEPS).tolist()])
    return f"{median(times):.0f}, at worst {max(times):.0f}"


def seconds_until(page: Page, *states: str) -> float:
    start = time.perf_counter()
    wait_for(page, *states)
    return time.perf_counter() - start


def shown(page: Page) -> list[np.ndarray]:
    return [canvas_pixels(page, f".tile:nth-child({number}) .after") for number in range(1, 7)]


def measure(browser: Browser, folder: Path, scratch: Path) -> dict[str, str]:
    page, figures = browser.new_page(viewport=SCREEN), {}
    start = time.perf_counter()
    with serving(folder, "-o", scratch / "out", "--format", "png") as (server, address):
        page.goto(address)
        wait_for(page, "original")
        figures["From the command to the originals, s"] = f"{time.perf_counter() - start:.2f}"
        wait_for(page, "fit", "final")
        figures["From the command to the first fit, s"] = f"{time.perf_counter() - start:.1f}"
        wait_for(page, "final")
        figures["A strength's repaint, ms"] = drag(page, "#strength", 0.4, 1)
        wait_for(page, "final")
        figures["A weight's repaint, ms"] = drag(page, ".weight input", 1.5, 4)
        refits = [seconds_until(page, "fit", "final")]
        finishing = seconds_until(page, "final")
        for weight in (3, 2):
            drag(page, ".weight input", 4, weight)
            refits.append(seconds_until(page, "fit", "final"))
            wait_for(page, "final")
        figures["From a weight's rest to the true fit, s"] = f"{median(refits):.2f}"
        figures["From there to the last full rendering, s"] = f"{finishing:.1f}"
        pictures = shown(page)
        if page.locator(".tile").count() < 20:
            page.click("#export"), page.click("#start-export")
            page.wait_for_selector("[data-step=result]", timeout=0)
            exported = [scratch / f"out/image{number}.png" for number in range(len(pictures))]
            pairs = zip(pictures, exported, strict=True)
            gap = max(np.abs(reduced(path, pixels) - pixels).max() for pixels, path in pairs)
            figures["The preview's largest difference from the export, levels"] = f"{gap:.0f}"
        else:
            for _ in range(12):
                page.locator("#grid").evaluate("grid => grid.scrollBy(0, grid.clientHeight)")
                page.wait_for_timeout(300)
                wait_for(page, "final")
        figures["The server's peak memory, MB"] = f"{peak_bytes(server.pid) / 1e6:.0f}"
    page.close()
    return figures


def peak_bytes(process: int) -> int:
    """Linux keeps the peak. Elsewhere it is the present size."""
    status = Path(f"/proc/{process}/status")
    if not status.exists():
        return psutil.Process(process).memory_info().rss
    return 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])


def warm_fit(folder: Path) -> str:
    times = []
    for _ in range(4):
        start = time.perf_counter()
        palette_bary.fit(folder)
        times.append(time.perf_counter() - start)
    return f"{median(times[1:]):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=4000, help="4000 makes 12 MP")
    parser.add_argument("--many", type=int, default=500, help="the size of the large set")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        few = make_set(Path(home, "few"), 9, arguments.width, "jpg")
        many = make_set(Path(home, "many"), 20, arguments.width, "jpg")
        for number in range(20, arguments.many):
            os.link(many / f"image{number % 20}.jpg", many / f"image{number}.jpg")
        columns = [measure(browser, folder, Path(home)) for folder in (few, many)]
        columns[0]["A warm `pb.fit` of the set, s"] = warm_fit(few)
    print_row("", "9 images", f"{arguments.many} images", is_header=True)
    for name in columns[0]:
        print_row(name, *(column.get(name, "") for column in columns))


if __name__ == "__main__":
    main()
