"""The errors that palette-bary raises on purpose."""

from collections.abc import Sequence


class PaletteBaryError(Exception):
    """The base class. The message names the cause and is fit to show to a user."""


class UsageError(PaletteBaryError, ValueError):
    """A request that can't be carried out as given. Nothing was written."""


class UnknownOptionError(UsageError, TypeError):
    """A keyword that the function doesn't take. Python's own name for that is TypeError."""


class FileError(PaletteBaryError):
    """One file can't be read or written. In a batch, it fails alone."""


class DivergenceError(PaletteBaryError):
    """A fit broke down, so its maps must not be used. `clouds` lists those at fault."""

    def __init__(
        self, message: str = "the fit diverged; try another seed", clouds: Sequence[int] = ()
    ) -> None:
        super().__init__(message)
        self.clouds = tuple(clouds)
