"""Finds the file that has an image's name in another directory: its mask, or its own target."""

from collections.abc import Iterable
from pathlib import Path

from palette_bary.files.finding import FoundFile


class Namesakes:
    def __init__(self, candidates: Iterable[FoundFile]) -> None:
        self.by_name: dict[Path, set[Path]] = {}
        for found in candidates:
            for key in (found.name, found.name.with_suffix("")):
                self.by_name.setdefault(key, set()).add(found.path)

    def of(self, name: Path) -> list[Path]:
        """The closest matches. The same subfolder is preferred, and then the same suffix."""
        for key in (name, name.with_suffix(""), Path(name.name), Path(name.stem)):
            if key in self.by_name:
                return sorted(self.by_name[key])
        return []
