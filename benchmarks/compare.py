"""palette-bary beside color-matcher and POT on any folder: time, peak memory and quality."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import IMPORT_TORCH, PRODUCT, Cost, print_row, run_in_turns, run_once
from benchmarks.peers import PEERS
from benchmarks.scoring import Score, images_in, load, score
from palette_bary.color.lut import grid
from palette_bary.files.luts import cube

EFFORTS = ("fast", "normal", "best")
OURS = {
    "default": [],
    **{effort: ["--exact", "--effort", effort] for effort in EFFORTS},
    "no-smooth": ["--exact", "--no-smooth"],
}
METHODS = (*OURS, *PEERS)
OTHER_JOBS = ("match", "harmonize", "deflicker", "apply")


def some_lut(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cube.write(grid(65) ** [0.8, 1, 1.2], "look"))
    return path


def command(method: str, folder: Path, output: Path, lossless: bool = False) -> list[str | Path]:
    options = ["-o", output, "--overwrite", "-q", *["--format", "png"] * lossless]
    if method in OURS:
        return [*PRODUCT, "average", folder, *OURS[method], *options]
    if method == "match":
        return [*PRODUCT, "match", folder, "--to", images_in(folder)[0], *options]
    if method in ("harmonize", "deflicker"):
        return [*PRODUCT, method, folder, *options]
    if method == "apply":
        return [*PRODUCT, "apply", some_lut(output.with_suffix(".cube")), folder, *options]
    return [sys.executable, "-m", "benchmarks.peers", method, folder, output, *[".png"] * lossless]


def quality(method: str, folder: Path, output: Path) -> Score:
    run_once(command(method, folder, output, lossless=True))
    return score((load(path), load(output / f"{path.stem}.png")) for path in images_in(folder))


def plot(costs: dict[str, Cost], scores: dict[str, Score], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((7, 4.2), layout="constrained")
    axes = figure.subplots()
    points = {
        name: (costs[name].seconds, result.disagreement)
        for name, result in scores.items()
        if name in (*EFFORTS, *PEERS)
    }
    for label, names, style in (("palette-bary --exact", EFFORTS, "o-"), ("peers", PEERS, "s")):
        if own := [points[name] for name in names if name in points]:
            axes.loglog(*zip(*own, strict=True), style, label=label)
    for name, point in points.items():
        axes.annotate(name, point, (6, 6), textcoords="offset points")
    axes.set(xlabel="whole command, seconds", ylabel="disagreement left, percent")
    axes.margins(0.25, 0.12)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "25" else "")
    axes.legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="+", choices=METHODS + OTHER_JOBS, default=METHODS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--times-only", action="store_true")
    parser.add_argument("--plot", type=Path, default="comparison.png")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        commands = {
            name: command(name, options.folder, Path(scratch, name))
            for name in (*options.methods, "pillow")
        }
        costs = run_in_turns({**commands, "import torch": IMPORT_TORCH}, options.repeats)
        scored = () if options.times_only else options.methods
        scores = {
            name: quality(name, options.folder, Path(scratch, name, "png")) for name in scored
        }
    print_row("method", "seconds", "MB", *(Score._fields if scores else ()), is_header=True)
    for name, cost in costs.items():
        figures = (f"{value:.3g}" for value in scores.get(name, ()))
        print_row(name, f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}", *figures)
    if scores:
        plot(costs, scores, options.plot)


if __name__ == "__main__":
    main()
