"""What a job reports."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from palette_bary.fitting.found import Found

Status = Literal["written", "skipped", "failed", "planned", "measured"]


@dataclass(frozen=True)
class FileResult:
    """What happened to one image.

    Attributes:
        status: "planned" in a dry run, and "measured" when there was nothing to write.
        moved: The RMS change of its colors, in 8-bit levels.
        swatches, new_swatches: Its palette before and after, as hex colors from dark to light.
        distance, outlier: From `inspect`: how far its palette is from the set's, in levels.
        found: In natural mode, what it has in common with the other images, or with its target.
    """

    input: Path
    status: Status
    output: Path | None = None
    lut: Path | None = None
    moved: float | None = None
    warnings: tuple[str, ...] = ()
    error: str | None = None
    swatches: tuple[str, ...] = ()
    new_swatches: tuple[str, ...] = ()
    distance: float | None = None
    outlier: bool = False
    found: Found | None = None


@dataclass(frozen=True)
class Agreement:
    """How far apart the palettes are, in 8-bit levels, so lower is better.

    It is the RMS distance from their mean for `average` and `inspect`, from the target for
    `match`, and from one frame to the next for `deflicker`.
    """

    before: float
    after: float | None


@dataclass(frozen=True)
class FullScale:
    """For the 16-bit files that declare no depth.

    Attributes:
        bits: The depth that the inputs were taken to have.
        output_bits: That of their outputs, and of the targets.
    """

    bits: int
    output_bits: int


@dataclass(frozen=True)
class Report:
    """What happened in a run.

    Attributes:
        converged: Whether every image ended close to its palette. None if there was no fit.
        palette: The shared palette, as hex colors from dark to light.
        non_images: How many files in the directories were passed over.
    """

    command: str
    settings: dict[str, Any]
    files: tuple[FileResult, ...]
    device: str | None = None
    agreement: Agreement | None = None
    converged: bool | None = None
    palette: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    non_images: int = 0
    full_scales: tuple[FullScale, ...] = ()

    @property
    def failures(self) -> list[FileResult]:
        return [file for file in self.files if file.status == "failed"]

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str, indent=2)
