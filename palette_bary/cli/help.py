"""How the help is laid out."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

UNITS = (
    "Figures are in levels: the RMS distance between colors, over three channels of 0 to 255. "
    "Moved is how far an image's colors went."
)


def epilog(example: str) -> str:
    return f"{UNITS}\n\nExample: palette-bary {example}"


def without_flag_types(parameters: list[Any]) -> list[Any]:
    """Typer shows `<bool>` after a flag, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return without_flag_types(super().get_params(ctx))


class Commands(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return without_flag_types(super().get_params(ctx))
