"""Checks a device against the CPU, and times both: `python -m benchmarks.devices FOLDER`."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measuring import print_row
from benchmarks.scoring import images_in, load, score
from palette_bary import UsageError, average_arrays
from palette_bary.fitting.devices import choose_device
from palette_bary.fitting.settings import EFFORTS
from palette_bary.fitting.to_barycenter import fit_jointly
from palette_bary.fitting.to_target import fit_to_targets
from palette_bary.pipeline.options.checking import settings_from
from palette_bary.pipeline.options.declarations import FitOptions
from palette_bary.pipeline.plan.planning import plan_in_memory
from palette_bary.pipeline.sample.palettes import sample_groups
from palette_bary.pipeline.workers.pool import fit_settings_from

MANY = 256
ALLOWED_LEVELS = 3.0  # Rounding differs between devices, and acts like another seed.


def warm_seconds(warm_up: Callable[[], object], work: Callable[[], object]) -> float:
    """The fits return NumPy arrays, so the device has finished when they do."""
    warm_up()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(paths: list[Path], device: str) -> list[np.ndarray]:
    images, defaults = [load(path) for path in paths], settings_from({}, FitOptions)
    settings = fit_settings_from(defaults, choose_device(device, workers=1))
    name, at_once = settings.device.name, settings.device.at_once
    samples = sample_groups(plan_in_memory(images, defaults).groups, defaults)
    palettes = [sample.palette for sample in samples]
    fit = partial(fit_jointly, palettes, [1] * len(palettes), EFFORTS["normal"].joint, settings)
    center = fit()[1]
    pairs = [(palettes[number % len(palettes)], center) for number in range(MANY)]

    def match(count: int) -> None:
        for first in range(0, count, at_once):
            fit_to_targets(pairs[first : first + at_once], settings)

    results = average_arrays(images, device=device)
    seconds = warm_seconds(fit, fit), warm_seconds(partial(match, 1), partial(match, MANY))
    disagreement = score(zip(images, results, strict=True)).disagreement
    print_row(name, *(f"{value:.3g}" for value in (*seconds, disagreement)))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    try:
        choose_device(options.device)
    except UsageError as error:
        parser.error(str(error))
    print_row("device", "fit, seconds", f"{MANY} matches, seconds", "disagreement", is_header=True)
    own, reference = (measure(images_in(options.folder), name) for name in (options.device, "cpu"))
    gap = max(
        np.sqrt(np.square(a.astype(float) - b).sum(2).mean())
        for a, b in zip(own, reference, strict=True)
    )
    print(f"The largest difference between the devices is {gap:.2f} levels RMS.")
    raise SystemExit(int(gap > ALLOWED_LEVELS))


if __name__ == "__main__":
    main()
