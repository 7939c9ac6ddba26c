"""Puts a file in place whole or not at all."""

import hashlib
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from palette_bary.errors import FileError
from palette_bary.files.resume_log import Receipt

EVERYONE = 0o666


class Access(NamedTuple):
    """Who may read an output: nobody who can't read what it was made from."""

    mode: int = EVERYONE
    group: int | None = None  # The group that the mode's group bits were meant for.

    def mode_for(self, group: int | None) -> int:
        if self.group in (None, group):
            return self.mode
        as_others = (self.mode & stat.S_IRWXO) << 3
        return self.mode & (~stat.S_IRWXG | as_others)


def access_to(paths: Iterable[Path]) -> Access:
    shared = Access()
    for path in paths:
        with suppress(OSError):  # It fails by name when it is read.
            status = path.stat()
            access = Access(status.st_mode & EVERYONE | stat.S_IRUSR | stat.S_IWUSR, status.st_gid)
            group = access.group if shared.group is None else shared.group
            shared = Access(shared.mode & access.mode_for(group), group)
    return shared


@dataclass(frozen=True, eq=False)
class Output:
    """A file that a run is to write.

    Attributes:
        path: As the user would name it.
        location: Absolute, with the links among its folders resolved.
    """

    path: Path
    location: Path
    access: Access
    may_replace: bool = False
    receipt: Receipt | None = None

    def write(self, data: bytes) -> None:
        with self.begun(data):
            pass

    @contextmanager
    def begun(self, data: bytes = b"") -> Iterator[Path]:
        """A file under a hidden name that no other run uses. It is renamed if all goes well."""
        name = f".{partial_tag(self.location)}.{secrets.token_hex(4)}.partial"
        partial = self.location.with_name(name)
        try:
            self.location.parent.mkdir(parents=True, exist_ok=True)
            try:
                create(partial, data, self.access)
                yield partial
                if self.receipt:
                    self.receipt.record(partial)
                if self.may_replace:
                    partial.replace(self.location)
                elif not rename_if_free(partial, self.location):
                    raise FileError(f"{self.path} appeared during the run, and was left as it is")
            finally:
                partial.unlink(missing_ok=True)
        except OSError as error:
            raise self._failure(error) from error

    def remove_earlier(self) -> None:
        """For a file that this run doesn't write, and that must not be left from another."""
        if os.path.lexists(self.location) and not self.may_replace:
            raise FileError(f"{self.path} is left from another run; pass --overwrite")
        try:
            self.location.unlink(missing_ok=True)
        except OSError as error:
            raise self._failure(error) from error

    def _failure(self, error: OSError) -> FileError:
        # NumPy reports a short write by its count of bytes alone.
        cause = error.strerror or f"the disk may be full ({error})"
        return FileError(f"can't write {self.path}: {cause}")


def create(path: Path, data: bytes, access: Access) -> None:
    def opened(name: str, flags: int) -> int:
        return os.open(name, flags, access.mode)

    with open(path, "xb", opener=opened) as file:
        # Only now is it known which group the file belongs to.
        status = os.fstat(file.fileno())
        if access.mode_for(status.st_gid) != access.mode:
            with suppress(PermissionError):  # Memory cards have no permissions to set.
                path.chmod(status.st_mode & access.mode_for(status.st_gid))
        file.write(data)


def rename_if_free(source: Path, target: Path) -> bool:
    try:
        try:
            os.link(source, target)
        except FileExistsError:
            raise
        except OSError:  # Memory cards and some shares have no links, so claim the name first.
            target.touch(exist_ok=False)
            source.replace(target)
    except FileExistsError:
        return False
    return True


def partial_tag(location: Path) -> str:
    return hashlib.sha256(os.fsencode(location.name)).hexdigest()[:16]


def leftovers(outputs: Iterable[Output]) -> list[Path]:
    """The partial files of these outputs, which a killed run leaves behind."""
    wanted = {(output.location.parent, partial_tag(output.location)) for output in outputs}
    return [
        partial
        for folder in {folder for folder, _ in wanted}
        for partial in folder.glob(".*.partial")
        if (folder, partial.name.split(".")[1]) in wanted
    ]
