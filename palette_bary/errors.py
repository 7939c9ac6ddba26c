"""The errors that palette-bary raises on purpose."""


class PaletteBaryError(Exception):
    """The base class. The message names the cause and is fit to show to a user."""


class UsageError(PaletteBaryError, ValueError):
    """A request that can't be carried out as given. Nothing was written."""


class FileError(PaletteBaryError):
    """One file can't be read or written. In a batch, it fails alone."""


class DivergenceError(PaletteBaryError):
    """A fit broke down, so its maps must not be used."""
