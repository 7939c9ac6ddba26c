"""The errors that palette-bary raises on purpose."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

NO_MEMORY = "there is not enough memory for it; try fewer jobs"


class PaletteBaryError(Exception):
    """The base class. The message names the cause and is fit to show to a user."""


class UsageError(PaletteBaryError, ValueError):
    """A request that can't be carried out as given. Nothing was written."""


class UnknownOptionError(UsageError, TypeError):
    """A keyword that the function doesn't take. Python's own name for that is TypeError."""


class OutputExistsError(UsageError):
    """An output is there already, and nothing says what to do about that."""

    def __init__(self, message: str, paths: Sequence[Path] = ()) -> None:
        super().__init__(message)
        self.paths = paths


class FileError(PaletteBaryError):
    """One file can't be read or written. In a batch, it fails alone."""


class DivergenceError(PaletteBaryError):
    """A fit broke down, so its maps must not be used. `clouds` lists those at fault."""

    def __init__(
        self, message: str = "the fit diverged; try another seed", clouds: Sequence[int] = ()
    ) -> None:
        super().__init__(message)
        self.clouds = tuple(clouds)


@contextmanager
def failing_alone() -> Iterator[None]:
    """Around the work on one file, so that not even a bug of ours ends the batch."""
    try:
        yield
    except PaletteBaryError:
        raise
    except MemoryError as error:
        raise FileError(NO_MEMORY) from error
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise FileError(
            f"an unforeseen error, which is worth reporting ({type(error).__name__}: {error}, "
            f"at {Path(place.filename).name}:{place.lineno})"
        ) from error
