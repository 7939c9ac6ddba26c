"""Checks the options that a job was given, and fills in the rest."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, cast, get_args, get_origin

import numpy as np

from palette_bary.errors import UnknownOptionError, UsageError
from palette_bary.files.paths import PathLike, user_path
from palette_bary.pipeline.options.by_name import checked_strength, checked_weights
from palette_bary.pipeline.options.declarations import Inputs, Option, Settings

NOT_PLAIN = ("executor", "on_download", "on_progress")
BY_NAME: dict[str, Callable[[Any], Any]] = {
    "strength": checked_strength,
    "weights": checked_weights,
}


def declared(option_set: type) -> Iterator[tuple[str, Any, Option]]:
    """Each option's name, type and declaration."""
    for name, annotation in option_set.__annotations__.items():
        kind, option = get_args(annotation)
        yield name, kind, option


def choices_of(kind: Any) -> tuple[str, ...]:
    """The words in a type such as `Literal["a", "b"] | None`."""
    for part in (kind, *get_args(kind)):
        if get_origin(part) is Literal:
            return get_args(part)
    return ()


def settings_from(given: Mapping[str, Any], option_set: type) -> Settings:
    """Raises UsageError for an option that isn't in the set, or a value that breaks its rule."""
    if unknown := [name for name in given if name not in option_set.__annotations__]:
        known = ", ".join(sorted(option_set.__annotations__))
        raise UnknownOptionError(f"there is no option {unknown[0]!r} here; there are {known}")
    values = {
        name: checked(name, given.get(name, option.default), kind, option)
        for name, kind, option in declared(Settings)
    }
    settings = cast(Settings, values)
    check_together(settings)
    return settings


def checked(name: str, value: Any, kind: Any, option: Option) -> Any:
    def require(holds: bool, rule: str, wrong: object) -> None:
        if not holds:
            raise UsageError(f"--{name.replace('_', '-')} must be {rule}, not {wrong}")

    if value is None:
        return option.default
    if name in BY_NAME:
        return BY_NAME[name](value)
    if os.PathLike[str] in get_args(kind):
        require(bool(os.fspath(value)), "a path", "an empty string")
        value = user_path(value)
    is_repeatable = get_origin(kind) is Sequence
    if kind == Sequence[int]:
        value = tuple(np.ravel(value).tolist())
    elif is_repeatable:
        value = (value,) if isinstance(value, str) else tuple(map(str, value))
    if choices := choices_of(kind):
        for word in value if is_repeatable else [value]:
            require(word in choices, "one of " + ", ".join(choices), word)
    if option.rule:
        require(option.rule.holds(value), option.rule.text, value)
    return value


def check_together(settings: Settings) -> None:
    if settings["overwrite"] and settings["skip_existing"]:
        raise UsageError("give --overwrite or --skip-existing, not both")
    if settings["paired"] and settings["save_palette"]:
        raise UsageError(
            "--paired has a palette for each image, so there is no one palette to save"
        )
    if settings["subject_model"] and not settings["subject"]:
        raise UsageError("--subject-model needs --subject")
    if size := settings["lut_size"]:
        if not settings["lut"]:
            raise UsageError("--lut-size needs --lut cube or --lut hald")
        if settings["lut"] == "hald" and math.isqrt(size) ** 2 != size:
            raise UsageError(
                f"--lut-size must be a square for a Hald LUT (64 nodes is level 8), not {size}"
            )


def for_workers(settings: Settings) -> Settings:
    """What workers get must pickle."""
    return cast(Settings, {**settings, **dict.fromkeys(NOT_PLAIN)})


def as_reported(settings: Settings, option_set: type) -> dict[str, Any]:
    """A job's own options, as plain values."""
    values: dict[str, Any] = {}
    for name, value in settings.items():
        if name in option_set.__annotations__ and name not in NOT_PLAIN:
            values[name] = os.fspath(value) if isinstance(value, os.PathLike) else value
    return values


def as_list(inputs: Inputs) -> list[PathLike]:
    return [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
