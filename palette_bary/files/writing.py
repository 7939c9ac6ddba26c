"""Puts a file in place whole or not at all."""

import hashlib
import os
from pathlib import Path

from palette_bary.errors import FileError


def write_whole(path: Path, data: bytes) -> None:
    """Write under a hidden name, then rename. A rerun reuses the name, clearing any leftover."""
    partial = path.with_name(f".{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"can't write {path}: {error.strerror}") from error
