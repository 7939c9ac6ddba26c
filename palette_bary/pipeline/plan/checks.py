"""Stops a job that can't be done with the images it has, and says why."""

from collections.abc import Sequence

from palette_bary.errors import FileError, UsageError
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


def readable(groups: Sequence[Group]) -> bool:
    """Whether any of the groups has an image with a good header."""
    try:
        require_good_headers("", 1, groups)
    except UsageError:
        return False
    return True


def require_good_headers(what: str, least: int, groups: Sequence[Group]) -> None:
    """Reads only as many as it takes, so that a hopeless run doesn't wait for torch to load."""
    usable, problems = 0, []
    for group in groups:
        for image in group.images:
            try:
                image.source.pixel_count()
            except FileError as error:
                problems.append(f"{image.name}: {error}")
            else:
                usable += 1
                break
        if usable == least:
            return
    require_enough(what, least, usable, problems)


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
