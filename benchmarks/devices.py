"""Times the same work on a GPU and on the CPU, and fails if their pictures differ."""

import argparse
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.measuring import PRODUCT, print_row, run_once
from benchmarks.photo_sets import make_set
from benchmarks.scoring import images_in, load
from palette_bary import Solver, barycenter

ALLOWED_LEVELS = 3.0  # Rounding differs between devices, and acts like another seed.
WIDTH = 296  # As many pixels as a tile of 256 x 256.
CLOUDS, POINTS = 4, 8192


def levels_between(first: Path, second: Path) -> float:
    """RMS, for the image that differs most."""
    gaps = (load(path).astype(float) - load(second / path.name) for path in images_in(first))
    return max(np.sqrt(np.square(gap).sum(2).mean()) for gap in gaps)


def compare_commands(folder: Path, words: Sequence[str], devices: Sequence[str]) -> float:
    seconds, outputs = [], [folder.with_name(name) for name in ("on-gpu", "on-cpu")]
    for device, output in zip(devices, outputs, strict=True):
        options = [*words, "--device", device, "-o", output, "--overwrite", "-q"]
        seconds.append(f"{run_once([*PRODUCT, 'average', folder, *options]).seconds:.1f}")
    gap = levels_between(*outputs)
    print_row(len(images_in(folder)), " ".join(words), *seconds, f"{gap:.2f}")
    return gap


def solver_seconds(dimension: int, steps: int, device: str) -> float:
    rng = np.random.default_rng(0)
    clouds = rng.normal(size=(CLOUDS, POINTS, dimension)) * rng.uniform(
        0.5, 2, (CLOUDS, 1, dimension)
    )
    barycenter(clouds, solver=Solver(steps=1, device=device))  # The kernels load on first use.
    start = time.perf_counter()
    barycenter(clouds, solver=Solver(steps=steps, device=device))
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--counts", nargs="+", type=int, default=[3, 300])
    parser.add_argument("--efforts", nargs="+", default=["normal", "best"])
    parser.add_argument("--jobs", nargs="+", default=["2", "16"])
    parser.add_argument("--dimensions", nargs="*", type=int, default=[3, 8, 16, 64, 256])
    parser.add_argument("--steps", type=int, default=100)
    options = parser.parse_args()
    devices, gaps = [options.device, "cpu"], []

    print_row("images", "options", *(f"{d}, s" for d in devices), "levels apart", is_header=True)
    for count in options.counts:
        with tempfile.TemporaryDirectory() as scratch:
            folder = make_set(Path(scratch, "in"), count, WIDTH, "png")
            for effort in options.efforts:
                for jobs in options.jobs:
                    words = ["--effort", effort, "--jobs", jobs]
                    gaps.append(compare_commands(folder, words, devices))

    print_row("dimensions", *(f"{device}, s" for device in devices), is_header=True)
    for dimension in options.dimensions:
        times = (solver_seconds(dimension, options.steps, device) for device in devices)
        print_row(dimension, *(f"{seconds:.2f}" for seconds in times))
    if max(gaps) > ALLOWED_LEVELS:
        raise SystemExit(f"the devices' pictures differ by more than {ALLOWED_LEVELS} levels RMS")


if __name__ == "__main__":
    main()
