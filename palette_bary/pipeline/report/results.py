"""What a job reports."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from palette_bary.color.agreement import Agreement
from palette_bary.color.scales import FullScale
from palette_bary.fitting.found import Found
from palette_bary.wording import listed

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

    def all_warnings(self) -> list[str]:
        """The files' and the run's. One that many files share is said once."""
        names: dict[str, list[Path]] = {}
        for file in self.files:
            for warning in file.warnings:
                names.setdefault(warning, []).append(file.input)
        return [*(f"{listed(files)}: {text}" for text, files in names.items()), *self.warnings]

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str, indent=2)
