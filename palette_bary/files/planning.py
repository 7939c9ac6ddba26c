"""Names the outputs, and catches every way in which writing them could lose a file."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from palette_bary.errors import UsageError
from palette_bary.files.finding import Found, find
from palette_bary.files.images.formats import FORMATS, READABLE_SUFFIXES, REFUSED_SUFFIXES

LUT_SUFFIXES = {"cube": ".cube", "hald": ".hald.png"}


def output_name(name: Path, kind: str | None) -> Path:
    suffix = name.suffix.lower()
    # A refused file is never written, so a RAW file doesn't clash with the JPEG beside it.
    if kind is None or suffix in REFUSED_SUFFIXES or suffix in FORMATS[kind].suffixes.split():
        return name
    stem = name.stem if suffix in READABLE_SUFFIXES else name.name
    return name.with_name(stem + FORMATS[kind].suffixes.split()[0])


def identity(path: Path) -> tuple[int, int] | None:
    """The same for every link to one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def check_outputs(outputs: Sequence[tuple[Path, str]], inputs: Iterable[Path]) -> None:
    """Each output comes with the name of what it is made from."""
    sources = {identity(path): path for path in inputs}
    sources.pop(None, None)
    folders = {folder: real_folder(folder) for folder in {path.parent for path, _ in outputs}}
    claimed = {
        folded(parent): f"the directory {folder}"
        for folder, real in folders.items()
        for parent in (real, *real.parents)
    }
    for path, origin in outputs:
        if source := sources.get(identity(path)):
            raise UsageError(f"{path} would overwrite the input {source}; choose another output")
        if os.path.isdir(path):
            raise UsageError(f"{path} is a directory, so it can't be written")
        key = folded(folders[path.parent] / path.name)
        if key in claimed:
            raise UsageError(
                f"{claimed[key]} and {origin} would both be written to {path}; rename one"
            )
        claimed[key] = origin


def folded(path: Path) -> str:
    """Equal for names that are the same on macOS or Windows."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def real_folder(folder: Path) -> Path:
    real = Path(os.path.realpath(folder))
    existing = next(parent for parent in (real, *real.parents) if os.path.lexists(parent))
    if not existing.is_dir():
        raise UsageError(f"can't write in {folder}: {existing} is not a directory")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise UsageError(f"can't write in {folder}: permission denied")
    return real


def paired_masks(mask: Path | None, images: Sequence[Found]) -> list[Path | None]:
    """One mask for all, or from a directory the one with each image's name, whatever its suffix."""
    if mask is None or os.path.isfile(mask):
        return [mask] * len(images)
    if not os.path.isdir(mask):
        raise UsageError(f"the mask {mask} doesn't exist")
    by_name: dict[Path, list[Path]] = {}
    for found in find([mask], recursive=True).images:
        for key in (found.name, found.name.with_suffix("")):
            by_name.setdefault(key, []).append(found.path)
    masks: list[Path | None] = []
    for image in images:
        keys = (
            image.name,
            image.name.with_suffix(""),
            Path(image.name.name),
            Path(image.name.stem),
        )
        matches = next((set(by_name[key]) for key in keys if key in by_name), set())
        if len(matches) != 1:
            raise UsageError(
                f"{mask} has {len(matches) or 'no'} masks named like {image.name}; it needs one"
            )
        masks.append(matches.pop())
    return masks
