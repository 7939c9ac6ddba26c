"""palette-bary beside ffmpeg on an H.264 clip, with the same encoder settings."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.compare import some_lut
from benchmarks.measuring import PRODUCT, print_row, run_in_turns
from palette_bary.files.clips.encoders import DEFAULT_QUALITY, H264, QUALITIES


def commands(clip: Path, targets: list[Path], scratch: Path) -> dict[str, list[str | Path]]:
    lut, crf = some_lut(scratch / "look.cube"), H264.levels[QUALITIES.index(DEFAULT_QUALITY)]
    ffmpeg = ["ffmpeg", "-v", "error", "-y", "-i", clip]
    encoding = ["-c:v", "libx264", "-crf", str(crf), "-pix_fmt", "yuv420p", scratch / "out.mp4"]
    options = ["-o", scratch, "--overwrite", "-q"]
    found = {
        "transcode": [*ffmpeg, *encoding],
        "lut3d": [*ffmpeg, "-vf", f"lut3d={lut}", *encoding],
        "apply": [*PRODUCT, "apply", lut, clip, *options],
        "deflicker": [*PRODUCT, "deflicker", clip, *options],
    }
    for target in targets:
        match = [*PRODUCT, "match", clip, "--to", target, *options]
        found |= {
            f"match {target.name}": match,
            f"no-smooth {target.name}": [*match, "--no-smooth"],
        }
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("targets", type=Path, nargs="*", help="photos to match it to")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        costs = run_in_turns(
            commands(options.clip, options.targets, Path(scratch)), options.repeats
        )
    print_row("command", "seconds", "of a transcode", "MB", is_header=True)
    for name, cost in costs.items():
        ratio = cost.seconds / costs["transcode"].seconds
        print_row(name, f"{cost.seconds:.1f}", f"{ratio:.2f}", f"{cost.megabytes:.0f}")


if __name__ == "__main__":
    main()
