"""Makes users' text safe to show."""

from rich.text import Text

from palette_bary.wording import printable


def plain(value: object) -> Text:
    """Never markup."""
    return Text(printable(value))
