"""Turns a job's set of options into parameters that Typer can read."""

import inspect
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Annotated, Any, get_origin

import typer

from palette_bary.files.paths import PathLike
from palette_bary.pipeline.options.checking import BY_NAME, choices_of, declared
from palette_bary.pipeline.options.declarations import Option

PANEL_ORDER = ("Look", "Output", "Run")
PRINTING = [
    ("json", bool, Option(False, "Run", "Print the report as one JSON object.")),
    ("quiet", bool, Option(False, "Run", "Print only errors.", flags="-q --quiet")),
]
AS_TYPED: dict[Any, Any] = {
    PathLike: str,
    PathLike | None: str | None,
}

InputList = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUTS", help="Files, directories or glob patterns.", show_default=False
    ),
]


def parameter_for(name: str, kind: Any, option: Option) -> inspect.Parameter:
    default = option.default
    if kind == Sequence[int]:
        kind, default = list[int] | None, None
    elif get_origin(kind) is Sequence:  # Typer can't repeat a Literal.
        words = StrEnum("words", choices_of(kind))  # type: ignore[misc]
        kind, default = list[words] | None, None
    if name in BY_NAME:
        kind, default = list[str] | None, None
    declaration = typer.Option(
        *option.flags_for(name),
        metavar=option.metavar,
        help=option.help,
        rich_help_panel=option.panel,
        show_default=bool(default),
    )
    annotation = Annotated[AS_TYPED.get(kind, kind), declaration]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def takes[Function: Callable[..., None]](
    option_set: type, has_report: bool = True
) -> Callable[[Function], Function]:
    """Replace a command's `**options` with those of the set."""
    shown = [entry for entry in (*declared(option_set), *PRINTING * has_report) if entry[2].help]
    shown.sort(key=lambda entry: PANEL_ORDER.index(entry[2].panel))
    options = [parameter_for(*entry) for entry in shown]

    def decorate(command: Function) -> Function:
        *arguments, _ = inspect.signature(command).parameters.values()
        command.__signature__ = inspect.Signature([*arguments, *options])  # type: ignore[attr-defined]
        command.__annotations__ = {part.name: part.annotation for part in (*arguments, *options)}
        return command

    return decorate
