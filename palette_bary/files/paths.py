"""What a path really points to."""

import os
import unicodedata
from collections.abc import Hashable
from pathlib import Path

PathLike = str | os.PathLike[str]


def user_path(text: PathLike) -> Path:
    """Expands `~`, which Windows shells never do, and others don't after `=` or inside quotes."""
    path = Path(text)
    return path.expanduser() if path.parts[:1] == ("~",) and not os.path.lexists("~") else path


def resolved(path: Path) -> Path:
    """Where the path will lead once its folders exist."""
    return Path(os.path.realpath(path))


def reachable(folder: Path) -> Path:
    """The folder as it was given, unless `..` steps out of a folder that doesn't exist."""
    return resolved(folder) if ".." in folder.parts and not os.path.isdir(folder) else folder


def folded(path: Path) -> str:
    """Equal for names that are the same on macOS or Windows."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def identity(path: Path) -> Hashable:
    """The same for every name of one file, also before it exists."""
    try:
        status = path.stat()
    except OSError:
        return str(resolved(path))
    # Some network and cloud drives give every file the number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else folded(resolved(path))
