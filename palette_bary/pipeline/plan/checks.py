"""Stops a job that can't be done with the images it has, and says why."""

from collections.abc import Sequence

from palette_bary.errors import FileError, UsageError
from palette_bary.files.images import heic
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import Group
from palette_bary.wording import listed


def needs_for_average(settings: Settings) -> str:
    if settings["by_folder"]:
        return "average --by-folder needs at least {} folders of usable images"
    return "average needs at least {} usable images"


def require_enough(what: str, least: int, usable: int, problems: Sequence[str] = ()) -> None:
    """`what` is the start of the message, with {} for `least`."""
    if usable < least:
        causes = f"; {listed(problems, separator='; ')}" if problems else ""
        raise UsageError(f"{what.format(least)}, but has {usable}{causes}")


def good_headers(groups: Sequence[Group], wanted: int) -> tuple[int, list[str]]:
    """How many groups have an image with one, counting no further than wanted, and any problems."""
    usable, problems = 0, []
    for group in groups:
        if usable == wanted:
            break
        for image in group.images:
            try:
                image.source.pixel_count()
            except FileError as error:
                problems.append(f"{image.name}: {error}")
            else:
                usable += 1
                break
    return usable, problems


def require_good_headers(what: str, least: int, groups: Sequence[Group]) -> None:
    """So that a hopeless run doesn't wait for torch to load."""
    require_enough(what, least, *good_headers(groups, least))


def clips_and_stills(
    groups: Sequence[Group], settings: Settings
) -> tuple[list[Group], list[Group]]:
    """For the jobs that give each frame of a clip a correction of its own."""
    clips = [group for group in groups if group.images[0].source.clip]
    if clips and settings["lut"]:
        raise UsageError(
            f"{clips[0].name} gets a map for each frame, so no one LUT can do it; "
            "`match --lut` makes one for a whole clip"
        )
    return clips, [group for group in groups if group not in clips]


def require_encoder(settings: Settings) -> None:
    if settings["format"] == "heic":
        try:
            heic.library()
        except FileError as error:
            raise UsageError(str(error)) from error
