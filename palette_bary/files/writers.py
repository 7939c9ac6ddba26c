"""Writes a recolored picture or clip, with the files that go beside it."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from palette_bary.errors import FileError, failing_alone
from palette_bary.files.clips.clip import Clip, Rewrite
from palette_bary.files.images.encoding import encode
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.reading import as_file_error
from palette_bary.files.sidecars import Sidecar, carry_over
from palette_bary.files.writing import Output


@dataclass(frozen=True)
class FileWriter:
    """`original` is copied if nothing about it is to change."""

    output: Output
    original: Path
    format: str | None
    quality: int | None
    strip_metadata: bool
    sidecars: Sequence[Sidecar] = ()

    def write(self, picture: Picture) -> None:
        """Losses go into the picture's notes."""
        kind = self.format or picture.format
        if picture.changed or kind != picture.format or self.quality or self.strip_metadata:
            data = encode(picture, kind, self.quality, self.strip_metadata)
        else:
            picture.notes.clear()  # A copy loses nothing.
            with as_file_error("it can't be read"):
                data = self.original.read_bytes()
        # The image gets its name last, since a resumed run takes that to mean that all is there.
        with self.output.begun(data):
            is_converted = kind != picture.format
            picture.notes += carry_over(
                self.sidecars, self.output, is_converted, self.strip_metadata
            )

    def write_clip(self, clip: Clip, how: Rewrite, is_changed: bool) -> list[str]:
        """Returns the notes on it."""
        notes = []
        if self.format not in (None, clip.format):
            if clip.format != "video":
                raise FileError(
                    f"a stack stays a TIFF, so it can't be written with --format {self.format}"
                )
            notes.append("--format doesn't apply to a video")
        with failing_alone(), self.output.begun() as partial:
            if is_changed or self.quality or self.strip_metadata:
                notes += clip.rewrite(partial, how)
            else:
                shutil.copyfile(self.original, partial)
            notes += carry_over(self.sidecars, self.output, False, self.strip_metadata)
        return notes
