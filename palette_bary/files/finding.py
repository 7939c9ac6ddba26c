"""Turns files, directories and glob patterns into a list of images."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from palette_bary.errors import UsageError
from palette_bary.files.clips.containers import is_named_as_video
from palette_bary.files.images.formats import is_image
from palette_bary.files.paths import PathLike, identity, user_path

MAGIC = re.compile(r"[*?[]")


class FoundFile(NamedTuple):
    path: Path
    name: Path  # Its place under the output directory.
    origin: int  # The number of the input that it came from.


@dataclass
class Findings:
    images: list[FoundFile] = field(default_factory=list)
    non_images: int = 0
    videos: int = 0  # Those that were passed over.


def natural_key(path: Path) -> tuple[list[list[str | int]], str]:
    """Sorts frame2 before frame10."""
    split = (re.split(r"(\d+)", part.casefold()) for part in path.parts)
    return [
        [int(word) if index % 2 else word for index, word in enumerate(words)] for words in split
    ], str(path)


def find(
    inputs: Sequence[PathLike],
    recursive: bool,
    output: Path | None = None,
    passed_over: Sequence[Path] = (),
    videos: bool = False,
) -> Findings:
    """Inputs keep their order; each directory's or pattern's files are in natural order.

    A directory's videos are taken only with `videos`, and so are a pattern's if it has images too.
    """
    if not inputs:
        raise UsageError("no inputs were given")
    if any(not os.fspath(item) for item in inputs):
        raise UsageError("an input is an empty string")
    paths, result = [user_path(item) for item in inputs], Findings()
    several_directories = sum(map(os.path.isdir, paths)) > 1
    for origin, path in enumerate(paths):
        if os.path.isfile(path):
            result.images.append(FoundFile(path, Path(path.name), origin))
            continue
        if os.path.isdir(path):
            root, files = path, list(walk(path, recursive, output))
        elif os.path.exists(path):
            raise UsageError(f"{path} is not a regular file")
        else:
            root, files = expand(path, recursive, output)
        prefix = Path(absolute(path).name if several_directories and root == path else "")
        for skipped in map(absolute, passed_over):
            if not absolute(root).is_relative_to(skipped):
                files = [file for file in files if not absolute(file).is_relative_to(skipped)]
        clips = set(filter(is_named_as_video, files))
        images = [file for file in files if file not in clips and is_image(file)]
        result.non_images += len(files) - len(images) - len(clips)
        if videos or (root != path and not images):
            images += clips
        else:
            result.videos += len(clips)
        if not images:
            hint = "" if recursive else " (-r looks in subdirectories too)"
            hint = " (--videos takes its clips)" if clips else hint
            raise UsageError(f"there are no images in {path}{hint}")
        for image in sorted(images, key=natural_key):
            inside = [part for part in image.relative_to(root).parts if part != ".."]
            result.images.append(FoundFile(image, prefix.joinpath(*inside), origin))
    return result


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


def walk(directory: Path, recursive: bool, output: Path | None) -> Iterator[Path]:
    """Links to directories are not followed, so there are no loops."""
    try:
        entries = [entry for entry in os.scandir(directory) if not entry.name.startswith(".")]
    except OSError as error:
        raise UsageError(f"can't read {directory}: {error.strerror}") from error
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            if recursive and not (output and identity(output) == identity(Path(entry))):
                yield from walk(Path(entry), recursive, output)
        elif os.path.isfile(entry) or not os.path.exists(entry):  # A broken link fails by name.
            yield Path(entry)


def expand(pattern: Path, recursive: bool, output: Path | None) -> tuple[Path, list[Path]]:
    """The directory that a pattern starts in, and the files that it matches."""
    if not MAGIC.search(str(pattern)):
        raise UsageError(f"{pattern} doesn't exist")
    # A directory that exists is taken literally, even with brackets in its name.
    leading = takewhile(os.path.isdir, reversed(pattern.parents))
    root = [Path(), *leading][-1]
    files: dict[Path, None] = {}
    for name in glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True):
        match = root / name
        if (
            output
            and match.resolve().is_relative_to(output.resolve())
            and not root.resolve().is_relative_to(output.resolve())
        ):
            continue
        files |= dict.fromkeys(
            walk(match, recursive, output) if match.is_dir() else [match] * match.is_file()
        )
    if not files:
        raise UsageError(f"{pattern} doesn't exist, and matches no files")
    return root, list(files)
