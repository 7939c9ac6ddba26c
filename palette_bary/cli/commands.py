"""The commands. Each hands its options to the job of the same name."""

from typing import Annotated, Any

import typer

import palette_bary
from palette_bary.cli.help import Command, Commands, epilog
from palette_bary.cli.parameters import InputList, takes
from palette_bary.pipeline.options.declarations import (
    ApplyOptions,
    AverageOptions,
    DeflickerOptions,
    HarmonizeOptions,
    InspectOptions,
    MatchOptions,
    TuneOptions,
)

app = typer.Typer(
    name="palette-bary",
    cls=Commands,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"palette-bary {palette_bary.__version__}")
        raise typer.Exit


@app.callback(epilog="Example: palette-bary average img1.png img2.png img3.png")
def root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Give a set of images one shared, averaged color palette."""


def run(job: str, *arguments: Any, **options: Any) -> None:
    from palette_bary.cli.running import run_job  # Rich's progress bars would slow --help.

    raise typer.Exit(run_job(getattr(palette_bary, job), *arguments, **options))


@app.command(cls=Command, epilog=epilog("average shoot/ -o graded --save-palette look.png"))
@takes(AverageOptions)
def average(inputs: InputList, **options: Any) -> None:
    """Give every image the set's average palette."""
    run("average", inputs, **options)


@app.command(cls=Command, epilog=epilog("match new-shoot/ --to look.png"))
@takes(MatchOptions)
def match(
    inputs: InputList,
    to: Annotated[
        list[str],
        typer.Option(
            "--to",
            metavar="TARGET",
            help="An image, clip, saved palette or directory. Repeat it to match their average.",
            rich_help_panel="Look",
            show_default=False,
        ),
    ],
    **options: Any,
) -> None:
    """Give every image an existing palette."""
    run("match", inputs, to, **options)


@app.command(cls=Command, epilog="Example: palette-bary tune shoot/")
@takes(TuneOptions, has_report=False)
def tune(
    inputs: InputList,
    to: Annotated[
        list[str] | None,
        typer.Option(
            "--to",
            metavar="TARGET",
            help="Start from match with this target, and not from average.",
            rich_help_panel="Look",
        ),
    ] = None,
    **options: Any,
) -> None:
    """See the set in a browser, move its weights and strengths, and export it."""
    from palette_bary.cli.tuning import run_tune

    raise typer.Exit(run_tune(inputs, to or None, **options))


@app.command(cls=Command, epilog=epilog("harmonize panorama/ --to panorama/3.jpg"))
@takes(HarmonizeOptions)
def harmonize(
    inputs: InputList,
    to: Annotated[
        list[str] | None,
        typer.Option(
            "--to",
            metavar="REFERENCE",
            help="An image to hold still, whether it is among the inputs or not. Clips need one.",
            rich_help_panel="Look",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Give the same things the same color in every image that shows them."""
    from palette_bary.cli.running import announce_download

    run("harmonize", inputs, to or None, on_download=announce_download, **options)


@app.command(cls=Command, epilog=epilog("deflicker frames/ --window 21 -o steady"))
@takes(DeflickerOptions)
def deflicker(inputs: InputList, **options: Any) -> None:
    """Remove flicker from a sequence, and keep its slow changes."""
    run("deflicker", inputs, **options)


@app.command(cls=Command, epilog=epilog("apply look.cube shoot/ --strength 0.7"))
@takes(ApplyOptions)
def apply(
    table: Annotated[
        str, typer.Argument(metavar="LUT", help="A .cube file or a LUT image.", show_default=False)
    ],
    inputs: InputList,
    **options: Any,
) -> None:
    """Run images through a .cube file or a LUT image."""
    run("apply", table, inputs, **options)


@app.command(cls=Command, epilog=epilog("inspect shoot/ --preview sheet.png"))
@takes(InspectOptions)
def inspect(inputs: InputList, **options: Any) -> None:
    """Show palettes and how far apart they are."""
    run("inspect", inputs, **options)
