"""The findings of natural mode."""

from enum import StrEnum


class Found(StrEnum):
    """What images can have in common."""

    SAME_PICTURE = "same picture"
    SAME_THINGS = "same things"
    BACKDROP = "same backdrop"
    DIFFERENT_THINGS = "different things"
