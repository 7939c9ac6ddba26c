"""Names the outputs, and catches every way in which writing them could lose a file."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from palette_bary.errors import UsageError
from palette_bary.files.clips.containers import is_named_as_video
from palette_bary.files.images.formats import FORMATS, READABLE_SUFFIXES, REFUSED_SUFFIXES
from palette_bary.files.paths import folded, identity, resolved

LUT_SUFFIXES = {"cube": ".cube", "hald": ".hald.png"}


def output_name(name: Path, kind: str | None) -> Path:
    suffix = name.suffix.lower()
    # A refused file is never written, so a RAW file doesn't clash with the JPEG beside it.
    if kind is None or suffix in REFUSED_SUFFIXES or is_named_as_video(name):
        return name
    if suffix in FORMATS[kind].suffixes.split():
        return name
    stem = name.stem if suffix in READABLE_SUFFIXES else name.name
    return name.with_name(stem + FORMATS[kind].suffixes.split()[0])


def safe_locations(outputs: Sequence[tuple[Path, str]], inputs: Iterable[Path]) -> list[Path]:
    """Where each output will really be. Write there, since those are the places that were checked.

    Each output comes with the name of what it is made from.

    Raises:
        UsageError: If an output can't be written, or would replace an input or another output.
    """
    sources = {identity(path): path for path in inputs}
    folders = {folder: writable(folder) for folder in {path.parent for path, _ in outputs}}
    claimed = {
        folded(parent): f"the directory {folder}"
        for folder, real in folders.items()
        for parent in (real, *real.parents)
    }
    locations = []
    for path, origin in outputs:
        location = folders[path.parent] / path.name
        if source := sources.get(identity(location)):
            raise UsageError(f"{path} would overwrite the input {source}; choose another output")
        if os.path.isdir(location):
            raise UsageError(f"{path} is a directory, so it can't be written")
        if rival := claimed.get(folded(location)):
            raise UsageError(f"{rival} and {origin} would both be written to {path}; rename one")
        claimed[folded(location)] = origin
        locations.append(location)
    return locations


def writable(folder: Path) -> Path:
    real = resolved(folder)
    existing = next(parent for parent in (real, *real.parents) if os.path.lexists(parent))
    if not os.path.isdir(existing):
        raise UsageError(f"can't write in {folder}: {existing} is not a directory")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise UsageError(f"can't write in {folder}: permission denied")
    return real
