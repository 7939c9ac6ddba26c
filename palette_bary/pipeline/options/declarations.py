"""Every option, declared once: its type, default, rule and help. docs/cli.md explains each.

A job takes one of the sets at the end. The API's keywords and the command line both come from it.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from palette_bary.files.paths import PathLike
from palette_bary.pipeline.options.by_name import ByName

Inputs = PathLike | Sequence[PathLike]
OnProgress = Callable[[str, float, int], None]
"""Told a stage's name, how much of it is done, and its total."""

FEWEST_FRAMES, LARGEST_WINDOW = 3, 301


class Rule(NamedTuple):
    text: str
    holds: Callable[[Any], bool]


class Option(NamedTuple):
    """Without `help`, only the Python API has it. `flags` are needed where the name won't do."""

    default: Any
    panel: Literal["Look", "Output", "Run"] = "Run"
    help: str | None = None
    metavar: str | None = None
    rule: Rule | None = None
    flags: str | None = None

    def flags_for(self, name: str) -> list[str]:
        return (self.flags or "--" + name.replace("_", "-")).split()


def between(low: float, high: float) -> Rule:
    return Rule(f"from {low} to {high}", lambda value: low <= value <= high)


PNG_FILE = Rule("a .png file", lambda path: path.suffix.lower() == ".png")
CUTS = Rule(
    "the number of a frame, counted from 0",
    lambda numbers: all(type(number) is int and number >= 0 for number in numbers),
)


class RunOptions(TypedDict, total=False):
    jobs: Annotated[
        int | None,
        Option(
            None,
            "Run",
            "Images at once. By default, as many as the cores and the memory allow.",
            "N",
            Rule("at least 1", lambda count: count >= 1),
            "-j --jobs",
        ),
    ]
    executor: Annotated[Executor | None, Option(None)]
    on_progress: Annotated[OnProgress | None, Option(None)]


class StrengthOption(TypedDict, total=False):
    strength: Annotated[
        float | ByName,
        Option(
            1.0,
            "Look",
            "How far to go toward the new colors, from 0 to 1. NAME=X is for the images of that "
            "name or pattern. Repeatable.",
            "[NAME=]X",
        ),
    ]


class KeepOption(TypedDict, total=False):
    keep: Annotated[
        Sequence[Literal["white", "black"]],
        Option(
            (),
            "Look",
            "Leave that end out of the palette, and unchanged. Repeatable.",
            "white|black",
        ),
    ]


class FitOptions(StrengthOption, KeepOption, RunOptions, total=False):
    """What every job that fits a map takes, on files or on arrays."""

    max_slope: Annotated[
        float,
        Option(
            4.0,
            "Look",
            "The most that contrast may grow; above 1.",
            "X",
            Rule("a number above 1", lambda slope: 1 < slope < math.inf),
        ),
    ]
    only: Annotated[
        Literal["color", "tone"] | None,
        Option(
            None,
            "Look",
            "Keep each pixel's lightness (color), or its hue and chroma (tone).",
            "color|tone",
        ),
    ]
    smooth: Annotated[
        bool,
        Option(
            True,
            "Look",
            "Keep noise and JPEG blocks from growing, or use the map alone, as a LUT does.",
            flags="--smooth/--no-smooth",
        ),
    ]
    effort: Annotated[
        Literal["fast", "normal", "best"],
        Option("normal", "Run", "fast, normal or best: time against accuracy.", "LEVEL"),
    ]
    seed: Annotated[
        int,
        Option(
            0,
            "Run",
            "The same seed gives the same result.",
            "N",
            Rule("0 or more", lambda seed: seed >= 0),
        ),
    ]
    device: Annotated[
        str,
        Option(
            "auto", "Run", "auto, cpu, cuda or cuda:N. auto takes CUDA where it works.", "DEVICE"
        ),
    ]


class FindOptions(TypedDict, total=False):
    recursive: Annotated[
        bool, Option(False, "Run", "Look in subdirectories too.", flags="-r --recursive")
    ]
    videos: Annotated[
        bool, Option(False, "Run", "Take clips from directories too. One that is named always is.")
    ]


class SampleMaskOption(TypedDict, total=False):
    sample_mask: Annotated[
        PathLike | None,
        Option(
            None, "Look", "Which pixels count: one image, or a directory paired by name.", "MASK"
        ),
    ]


class FolderOption(TypedDict, total=False):
    by_folder: Annotated[
        bool, Option(False, "Look", "Pool each folder's images, and give them one map and one LUT.")
    ]


class PairedOption(TypedDict, total=False):
    paired: Annotated[
        bool, Option(False, "Look", "Match each input to the image of its own name in --to.")
    ]


class InputOptions(RunOptions, FindOptions, total=False):
    """What every job on files takes."""

    overwrite: Annotated[
        bool, Option(False, "Output", "Replace outputs that exist. Inputs are never replaced.")
    ]
    scheduler: Annotated[
        str | None, Option(None, "Run", "Run the per-image work on a Dask cluster.", "ADDRESS")
    ]


class OutputOptions(InputOptions, total=False):
    """What every job that writes images takes."""

    output: Annotated[
        PathLike, Option("recolored", "Output", "Where to write.", "DIR", flags="-o --output")
    ]
    skip_existing: Annotated[
        bool,
        Option(False, "Output", "Finish a job: leave what it has written, and write the rest."),
    ]
    format: Annotated[
        Literal["jpeg", "jpg", "png", "tiff", "tif", "webp", "avif", "heic", "bmp", "gif"] | None,
        Option(
            None,
            "Output",
            "jpeg, png, tiff, webp, avif, heic, bmp or gif. By default, the input's.",
            "NAME",
        ),
    ]
    quality: Annotated[
        int | None,
        Option(
            None,
            "Output",
            "For lossy formats. By default, no lower than the input's, or 90 for a video.",
            "1..100",
            between(1, 100),
        ),
    ]
    strip_metadata: Annotated[
        bool, Option(False, "Output", "Keep only the color profile, the orientation and any sound.")
    ]
    apply_mask: Annotated[
        PathLike | None,
        Option(
            None, "Look", "Which pixels change: one image, or a directory paired by name.", "MASK"
        ),
    ]
    dry_run: Annotated[
        bool, Option(False, "Run", "Check the names and list the outputs, but write nothing.")
    ]


class InspectOptions(KeepOption, InputOptions, SampleMaskOption, total=False):
    preview: Annotated[
        PathLike | None, Option(None, "Output", "Write a contact sheet.", "FILE.png", PNG_FILE)
    ]


class RecolorOptions(FitOptions, OutputOptions, InspectOptions, total=False):
    """What every job that fits maps to files takes."""

    lut: Annotated[
        Literal["cube", "hald"] | None,
        Option(None, "Output", "Write a LUT beside each output.", "cube|hald"),
    ]
    lut_size: Annotated[
        int | None,
        Option(
            None,
            "Output",
            "Nodes per axis. By default 65 for cube, and 64 (level 8) for hald.",
            "N",
            between(2, 129),
        ),
    ]
    no_images: Annotated[
        bool, Option(False, "Output", "Write only the LUTs, the palette or the preview.")
    ]


class MatchArrayOptions(FitOptions, total=False):
    """What every job that fits images to one palette takes."""

    natural: Annotated[
        bool,
        Option(
            True,
            "Look",
            "Share one look and keep subjects like themselves, or make the palettes equal.",
            flags="--natural/--exact",
        ),
    ]


class SharedPaletteOptions(MatchArrayOptions, RecolorOptions, FolderOption, total=False):
    save_palette: Annotated[
        PathLike | None,
        Option(
            None,
            "Output",
            "Save the palette as an image that match --to reads.",
            "FILE.png",
            PNG_FILE,
        ),
    ]


class WeightedOptions(FitOptions, total=False):
    weights: Annotated[
        Sequence[float] | ByName | None,
        Option(
            None,
            "Look",
            "How much an image counts in the average; at 0 it only follows. NAME=X is for the "
            "images of that name or pattern, and X alone is given once per input. Repeatable.",
            "[NAME=]X",
            flags="-w --weight",
        ),
    ]


class HarmonizeArrayOptions(WeightedOptions, total=False):
    subject: Annotated[
        bool,
        Option(
            False,
            "Look",
            "Also link one product, pet or person across places, with a vision model.",
        ),
    ]
    subject_model: Annotated[
        PathLike | None,
        Option(None, "Run", "A folder with that model, so that nothing is downloaded.", "DIR"),
    ]
    on_download: Annotated[Callable[[str], None] | None, Option(None)]


class DeflickerArrayOptions(FitOptions, total=False):
    window: Annotated[
        int,
        Option(
            15,
            "Look",
            "How many frames each color is averaged over.",
            "N",
            between(FEWEST_FRAMES, LARGEST_WINDOW),
        ),
    ]
    cut: Annotated[
        Sequence[int],
        Option(
            (), "Look", "A new shot starts at this frame, counted from 0. Repeatable.", "N", CUTS
        ),
    ]


class AverageArrayOptions(WeightedOptions, MatchArrayOptions, total=False):
    pass


class HarmonizeOptions(HarmonizeArrayOptions, RecolorOptions, total=False):
    pass


class AverageOptions(AverageArrayOptions, SharedPaletteOptions, total=False):
    pass


class MatchOptions(SharedPaletteOptions, PairedOption, total=False):
    pass


class DeflickerOptions(DeflickerArrayOptions, RecolorOptions, total=False):
    pass


class ApplyOptions(StrengthOption, OutputOptions, total=False):
    pass


class CorrectionOptions(
    AverageArrayOptions, FindOptions, SampleMaskOption, FolderOption, PairedOption, total=False
):
    """What `fit` takes: the options that shape a fit, and none about outputs."""


class PageOptions(TypedDict, total=False):
    port: Annotated[
        int | None,
        Option(None, "Run", "The page's port. By default, a free one.", "N", between(0, 65535)),
    ]
    browser: Annotated[
        bool,
        Option(
            True, "Run", "Open the page, or only print its address.", flags="--browser/--no-browser"
        ),
    ]


class TuneOptions(AverageOptions, MatchOptions, PageOptions, total=False):
    pass


class Settings(TuneOptions, HarmonizeOptions, DeflickerOptions, total=False):
    """Every option, checked, with the defaults filled in. This is what the stages read."""
