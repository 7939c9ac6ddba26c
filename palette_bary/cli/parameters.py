"""Each option of the command line, declared once for all the commands that take it."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any, TypeVar, get_args

import typer

from palette_bary.jobs.options import (
    DEFAULT_WINDOW,
    Effort,
    FormatName,
    Keep,
    LutKind,
    Only,
    Options,
)

Command = TypeVar("Command", bound=Callable[..., None])

End = StrEnum("End", get_args(Keep))  # type: ignore[misc]  # Typer can't repeat a Literal.

# Per panel of the help: the Python name, then the type, the flags, the metavar and the help.
PANELS: dict[str, dict[str, tuple[Any, str, str | None, str]]] = {
    "Look": {
        "to": (
            list[str],
            "--to",
            "TARGET",
            "An image, a saved palette or a directory. Repeat it to match their average.",
        ),
        "weights": (
            list[float] | None,
            "-w --weight",
            "X",
            "Once per input, in order. A directory's weight is shared by its images. "
            "0 recolors without voting.",
        ),
        "window": (int, "--window", "N", "How many frames each palette is averaged over."),
        "strength": (float, "--strength", "0..1", "How far to go toward the new colors."),
        "max_slope": (
            float,
            "--max-slope",
            "X",
            "The most that contrast and noise may grow; above 1.",
        ),
        "only": (
            Only | None,
            "--only",
            "color|tone",
            "Keep each pixel's lightness (color), or its hue and chroma (tone).",
        ),
        "keep": (
            list[End] | None,
            "--keep",
            "white|black",
            "Leave that end out of the palette, and unchanged. Repeatable.",
        ),
        "sample_mask": (
            str | None,
            "--sample-mask",
            "MASK",
            "Which pixels count: one image, or a directory paired by name.",
        ),
        "apply_mask": (
            str | None,
            "--apply-mask",
            "MASK",
            "Which pixels change: one image, or a directory paired by name.",
        ),
    },
    "Output": {
        "output": (str, "-o --output", "DIR", "Where to write."),
        "overwrite": (
            bool,
            "--overwrite",
            None,
            "Replace outputs that exist. Inputs are never replaced.",
        ),
        "skip_existing": (
            bool,
            "--skip-existing",
            None,
            "Leave outputs that exist, and write the rest.",
        ),
        "format": (
            FormatName | None,
            "--format",
            "NAME",
            "jpeg, png, tiff, webp, avif, heic, bmp or gif. By default, the input's.",
        ),
        "quality": (
            int | None,
            "--quality",
            "1..100",
            "For lossy formats. By default, no lower than the input's.",
        ),
        "strip_metadata": (
            bool,
            "--strip-metadata",
            None,
            "Keep only the color profile and the orientation.",
        ),
        "lut": (LutKind | None, "--lut", "cube|hald", "Write a LUT beside each output."),
        "lut_size": (
            int | None,
            "--lut-size",
            "N",
            "Nodes per axis. By default 65 for cube, and 64 (level 8) for hald.",
        ),
        "no_images": (
            bool,
            "--no-images",
            None,
            "Write only the LUTs, the palette or the preview.",
        ),
        "save_palette": (
            str | None,
            "--save-palette",
            "FILE.png",
            "Save the palette as an image that match --to reads.",
        ),
        "preview": (str | None, "--preview", "FILE.png", "Write a contact sheet."),
    },
    "Run": {
        "recursive": (bool, "-r --recursive", None, "Look in subdirectories too."),
        "jobs": (
            int | None,
            "-j --jobs",
            "N",
            "Images at once. By default, as many as the cores and the memory allow.",
        ),
        "dry_run": (
            bool,
            "--dry-run",
            None,
            "Check the names and list the outputs, but write nothing.",
        ),
        "effort": (Effort, "--effort", "LEVEL", "fast, normal or best: time against accuracy."),
        "seed": (int, "--seed", "N", "The same seed gives the same result."),
        "device": (
            str,
            "--device",
            "DEVICE",
            "auto, cpu, cuda or cuda:N. auto takes CUDA where it works.",
        ),
        "scheduler": (
            str | None,
            "--scheduler",
            "ADDRESS",
            "Run the per-image work on a Dask cluster.",
        ),
        "json": (bool, "--json", None, "Print the report as one JSON object."),
        "quiet": (bool, "-q --quiet", None, "Print only errors."),
    },
}
DEFAULTS = vars(Options()) | {
    "to": inspect.Parameter.empty,
    "weights": None,
    "keep": None,
    "window": DEFAULT_WINDOW,
    "json": False,
    "quiet": False,
}

InputList = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUTS", help="Files, directories or glob patterns.", show_default=False
    ),
]


def takes(option_set: Any, *extra: str) -> Callable[[Command], Command]:
    """Replace a command's `**options` with those of a job's TypedDict, for Typer to read."""
    names = {*option_set.__annotations__, *extra, "json", "quiet"}
    options = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=DEFAULTS[name],
            annotation=Annotated[
                kind,
                typer.Option(
                    *flags.split(),
                    metavar=metavar,
                    help=text,
                    rich_help_panel=panel,
                    show_default=bool(DEFAULTS[name]),
                ),
            ],
        )
        for panel, declared in PANELS.items()
        for name, (kind, flags, metavar, text) in declared.items()
        if name in names
    ]

    def decorate(command: Command) -> Command:
        *arguments, _ = inspect.signature(command).parameters.values()
        command.__signature__ = inspect.Signature([*arguments, *options])  # type: ignore[attr-defined]
        command.__annotations__ = {part.name: part.annotation for part in (*arguments, *options)}
        return command

    return decorate
