"""Tells a clip from a single image, by its content."""

from contextlib import suppress
from pathlib import Path

from palette_bary.errors import FileError
from palette_bary.files.clips import containers
from palette_bary.files.clips.clip import Clip
from palette_bary.files.images.formats import HEAD_SIZE, REFUSED_SUFFIXES, identify
from palette_bary.files.images.reading import DAMAGED, as_file_error

NEEDS_EXTRA = 'video needs the extra [video]: run `pipx inject palette-bary "av>=19.2,<20"`'


def clip_at(path: Path, in_own_values: bool) -> Clip | None:
    """None if it is no clip. `in_own_values` is for a job that works in a clip's own values.

    Raises:
        FileError: If the file can't be read, or is a video and PyAV is missing.
    """
    with as_file_error(DAMAGED), path.open("rb") as file:
        head = file.read(containers.HEAD_SIZE)
    with suppress(FileError):
        if identify(head[:HEAD_SIZE], path.suffix).name != "tiff":
            return None
        from palette_bary.files.clips.stack import Stack, is_stack

        return Stack(path) if is_stack(path) else None
    container = containers.container_of(head)
    if not container or path.suffix.lower() in REFUSED_SUFFIXES:
        if head and containers.is_named_as_video(path):
            raise FileError("it is not a video in a supported container")
        return None
    try:
        from palette_bary.files.clips.video import Video
    except ImportError:
        raise FileError(NEEDS_EXTRA) from None
    return Video(path, container, in_own_values)
