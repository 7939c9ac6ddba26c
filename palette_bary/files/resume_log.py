"""A hidden log in the output directory of what each output was made from, for resuming a run.

Each line is a JSON object. It has option values and hashes, but no names, since the directory may
be handed on. Lines are only appended, so runs and workers can share the log.
"""

import hashlib
import json
import os
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LOG_NAME = ".palette-bary.jsonl"
PIECES, PIECE_SIZE = 4, 1 << 14
# Windows appends by seeking to the end and then writing, so two workers may write at one place.
APPENDS_ARE_ATOMIC = os.name != "nt"

Recipe = dict[str, Any]
"""Whatever decides an output's content, under names that a user would know."""


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def fingerprint(path: Path) -> str:
    """From a file's size and a few pieces of it, since reading a large set whole would be slow."""
    try:
        with path.open("rb", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            hashed = hashlib.sha256(size.to_bytes(8))
            for piece in range(PIECES):
                file.seek(max(0, size - PIECE_SIZE) * piece // (PIECES - 1))
                hashed.update(file.read(PIECE_SIZE))
    except OSError:
        return "unreadable"
    return hashed.hexdigest()[:16]


@dataclass(frozen=True)
class Receipt:
    log: Path
    output: str  # The digest of the output's name.
    recipe: Recipe

    def record(self, content: Path) -> None:
        """Called before the file gets its name, so that a kill leaves no output unrecorded."""
        line = {"output": self.output, "content": fingerprint(content), "recipe": self.recipe}
        self.log.parent.mkdir(parents=True, exist_ok=True)
        # In a shared directory, the log may be another user's.
        with (
            suppress(PermissionError),
            turn_to_append(self.log),
            self.log.open("ab", buffering=0) as file,
        ):
            # The break comes first, so that a line which a full disk cut short spoils no other.
            file.write(b"\n" + json.dumps(line).encode())


def turn_to_append(log: Path) -> AbstractContextManager[object]:
    if APPENDS_ARE_ATOMIC:
        return nullcontext()
    from filelock import FileLock

    return FileLock(log.with_name(f"{log.name}.lock"))


def recorded(log: Path) -> dict[tuple[str, str], Recipe]:
    """The latest recipe for each output and content."""
    recipes = {}
    with suppress(OSError), log.open("rb") as file:
        for line in file:
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                recipes[entry["output"], entry["content"]] = dict(entry["recipe"])
    return recipes
