"""Times every job through the command line and through the Python API."""

import argparse
import tempfile
import time
from pathlib import Path

import palette_bary
from benchmarks.measuring import PRODUCT, print_row, run_once
from benchmarks.photo_sets import make_set

JOBS = ("average", "match", "harmonize", "deflicker", "apply", "inspect")
SMALL, LARGE = 640, 4000
CASES = [(2, SMALL, "jpg"), (2, LARGE, "tif"), (10, SMALL, "png"), (10, LARGE, "jpg")]
MANY = [(100, SMALL, "jpg")]


def time_job(job: str, folder: Path, look: Path, scratch: Path) -> str:
    lut, output = look.with_name("look") / "image0.jpg.cube", scratch / "output"
    arguments = {"match": (folder, look), "apply": (lut, folder)}.get(job, (folder,))
    words = (folder, "--to", look) if job == "match" else arguments
    writes = job != "inspect"
    cost = run_once([*PRODUCT, job, *words, "-q", *["-o", output, "--overwrite"] * writes])
    start = time.perf_counter()
    getattr(palette_bary, job)(
        *arguments, **{"output": output, "overwrite": True} if writes else {}
    )
    return f"{cost.seconds:.1f} / {time.perf_counter() - start:.1f} / {cost.megabytes:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", choices=["few", "many", "all"], default="all")
    cases = {"few": CASES, "many": MANY, "all": CASES + MANY}[parser.parse_args().sets]
    print("Each cell: command seconds / API seconds with torch loaded / command peak MB")
    print_row("files", *JOBS, is_header=True)
    with tempfile.TemporaryDirectory() as home:
        look = Path(home, "look.png")
        first = make_set(Path(home, "first"), 4, SMALL, "jpg")
        palette_bary.average(first, output=look.with_name("look"), lut="cube", save_palette=look)
        for count, width, suffix in cases:
            with tempfile.TemporaryDirectory() as scratch:
                shoot = make_set(Path(scratch, "shoot"), count, width, suffix)
                frames = count > 2 and make_set(
                    Path(scratch, "frames"), count, width, suffix, one_scene=True
                )
                folders = (frames if job in ("harmonize", "deflicker") else shoot for job in JOBS)
                cells = [
                    time_job(job, folder, look, Path(scratch)) if folder else ""
                    for job, folder in zip(JOBS, folders, strict=True)
                ]
            print_row(f"{count} x {width**2 * 0.75 / 1e6:.2g} MP {suffix}", *cells)


if __name__ == "__main__":
    main()
