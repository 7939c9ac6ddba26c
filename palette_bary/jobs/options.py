"""The options of the jobs, with their defaults and their rules. docs/cli.md explains each."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields
from typing import Any, Literal, TypedDict, get_args

from palette_bary.errors import UsageError

PathLike = str | os.PathLike[str]
Inputs = PathLike | Sequence[PathLike]
Effort = Literal["fast", "normal", "best"]
Only = Literal["color", "tone"]
Keep = Literal["white", "black"]
LutKind = Literal["cube", "hald"]
FormatName = Literal["jpeg", "jpg", "png", "tiff", "tif", "webp", "avif", "heic", "bmp", "gif"]
OnProgress = Callable[[str, float, int], None]
"""Told a stage's name, how much of it is done, and its total."""

DEFAULT_WINDOW = 15
LUT_SIZES = {"cube": 65, "hald": 64}


class RunOptions(TypedDict, total=False):
    jobs: int | None
    on_progress: OnProgress | None


class FitOptions(RunOptions, total=False):
    """What every job that fits a palette takes, on files or on arrays."""

    strength: float
    max_slope: float
    only: Only | None
    keep: Sequence[Keep]
    effort: Effort
    seed: int
    device: str


class InputOptions(RunOptions, total=False):
    recursive: bool
    overwrite: bool
    scheduler: str | None
    executor: Executor | None


class InspectOptions(InputOptions, total=False):
    keep: Sequence[Keep]
    sample_mask: PathLike | None
    preview: PathLike | None


class OutputOptions(InputOptions, total=False):
    output: PathLike
    skip_existing: bool
    format: FormatName | None
    quality: int | None
    strip_metadata: bool
    apply_mask: PathLike | None
    dry_run: bool


class ApplyOptions(OutputOptions, total=False):
    strength: float


class RecolorOptions(FitOptions, OutputOptions, total=False):
    lut: LutKind | None
    lut_size: int | None
    no_images: bool
    sample_mask: PathLike | None
    preview: PathLike | None


@dataclass(frozen=True)
class Options:
    output: PathLike = "recolored"
    overwrite: bool = False
    skip_existing: bool = False
    format: FormatName | None = None
    quality: int | None = None
    strip_metadata: bool = False
    lut: LutKind | None = None
    lut_size: int | None = None
    no_images: bool = False
    save_palette: PathLike | None = None
    preview: PathLike | None = None
    strength: float = 1.0
    max_slope: float = 4.0
    only: Only | None = None
    keep: Sequence[Keep] = ()
    sample_mask: PathLike | None = None
    apply_mask: PathLike | None = None
    recursive: bool = False
    jobs: int | None = None
    dry_run: bool = False
    effort: Effort = "normal"
    seed: int = 0
    device: str = "auto"
    scheduler: str | None = None
    executor: Executor | None = None
    on_progress: OnProgress | None = None

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "keep", (self.keep,) if isinstance(self.keep, str) else tuple(self.keep)
        )
        choices = [
            ("effort", self.effort, Effort),
            ("only", self.only, Only),
            ("lut", self.lut, LutKind),
            ("format", self.format, FormatName),
        ]
        for name, value, allowed in (*choices, *(("keep", end, Keep) for end in self.keep)):
            require(
                value is None or value in get_args(allowed),
                name,
                "one of " + ", ".join(get_args(allowed)),
                value,
            )
        require(0 <= self.strength <= 1, "strength", "from 0 to 1", self.strength)
        require(1 < self.max_slope < math.inf, "max-slope", "a number above 1", self.max_slope)
        require(
            self.quality is None or 1 <= self.quality <= 100,
            "quality",
            "from 1 to 100",
            self.quality,
        )
        require(self.jobs is None or self.jobs >= 1, "jobs", "at least 1", self.jobs)
        require(self.seed >= 0, "seed", "0 or more", self.seed)
        for name, path in (("save-palette", self.save_palette), ("preview", self.preview)):
            require(
                path is None or os.fspath(path).lower().endswith(".png"), name, "a .png file", path
            )
        if self.overwrite and self.skip_existing:
            raise UsageError("give --overwrite or --skip-existing, not both")
        if (size := self.lut_size) is not None:
            if not self.lut:
                raise UsageError("--lut-size needs --lut cube or --lut hald")
            require(2 <= size <= 129, "lut-size", "from 2 to 129", size)
            is_square = math.isqrt(size) ** 2 == size
            require(
                self.lut == "cube" or is_square,
                "lut-size",
                "a square for a Hald LUT (64 nodes is level 8)",
                size,
            )

    def as_settings(self) -> dict[str, Any]:
        """Plain values, for a report."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        del values["executor"], values["on_progress"]
        return {
            name: os.fspath(value) if isinstance(value, os.PathLike) else value
            for name, value in values.items()
        }


def require(holds: bool, option: str, rule: str, value: object) -> None:
    if not holds:
        raise UsageError(f"--{option} must be {rule}, not {value}")


def as_list(inputs: Inputs) -> list[PathLike]:
    return [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
