"""Times every job through the command line and through the Python API."""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import palette_bary
from benchmarks.measuring import PRODUCT, print_row, run_once
from benchmarks.photo_sets import make_set

SMALL, LARGE = 640, 4000
FEW = [(3, SMALL, "jpg"), (3, LARGE, "tif"), (10, SMALL, "png"), (10, LARGE, "jpg")]
MANY = [(100, SMALL, "jpg")]
SETS = {"tiny": [(3, 240, "png")], "few": FEW, "many": MANY, "all": FEW + MANY}


class Job(NamedTuple):
    """A function and its kind of set, with the same options as words and as keywords."""

    name: str
    kind: str = "unlike"
    words: str = ""
    keywords: dict[str, Any] = {}  # noqa: RUF012


JOBS = [
    Job("average"),
    Job(
        "average",
        words="-w image0.*=3 --strength image1.*=0.5",
        keywords={"weights": {"image0.*": 3}, "strength": {"image1.*": 0.5}},
    ),
    Job("average", words="--exact", keywords={"natural": False}),
    Job("match"),
    Job("harmonize", "scene"),
    Job("harmonize", "scene", "--subject", {"subject": True}),
    Job("deflicker", "scene"),
    Job("deflicker", "scene", "--cut 2", {"cut": [2]}),
    Job("apply"),
    Job("inspect"),
]


def seconds_for(function: Any, *arguments: Any, **keywords: Any) -> float:
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


def time_job(job: Job, folder: Path, look: Path) -> str:
    lut, output = look.with_name("look") / "image0.jpg.cube", folder.with_name("output")
    arguments = {"match": (folder, look), "apply": (lut, folder)}.get(job.name, (folder,))
    words = [*((folder, "--to", look) if job.name == "match" else arguments), *job.words.split()]
    keywords = job.keywords
    if job.name != "inspect":
        words += ["-o", output, "--overwrite"]
        keywords = keywords | {"output": output, "overwrite": True}
    cost = run_once([*PRODUCT, job.name, *words, "-q"])
    seconds = seconds_for(getattr(palette_bary, job.name), *arguments, **keywords)
    return f"{cost.seconds:.1f} / {seconds:.1f} / {cost.megabytes:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", choices=SETS, default="all")
    sets = SETS[parser.parse_args().sets]
    print("Each cell: command seconds / API seconds with torch loaded / command peak MB")
    titles = [f"{count} x {width**2 * 0.75 / 1e6:.2g} MP {suffix}" for count, width, suffix in sets]
    print_row("job", *titles, is_header=True)
    with tempfile.TemporaryDirectory() as home:
        look = Path(home, "look.png")
        first = make_set(Path(home, "first"), 4, SMALL, "jpg")
        palette_bary.average(first, output=look.with_name("look"), lut="cube", save_palette=look)
        folders = {
            kind: [make_set(Path(home, str(each), kind), *each, kind) for each in sets]
            for kind in ("unlike", "scene")
        }
        for job in JOBS:
            cells = [time_job(job, folder, look) for folder in folders[job.kind]]
            print_row(f"`{job.name} {job.words}".strip() + "`", *cells)
        fits = (seconds_for(palette_bary.fit, folder) for folder in folders["unlike"])
        print_row("`pb.fit`", *(f"- / {seconds:.1f} / -" for seconds in fits))


if __name__ == "__main__":
    main()
