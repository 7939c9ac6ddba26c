"""How fast a clip runs."""

from palette_bary.files.clips.clip import Clip

CLOCK_RATE = 1000  # From here up, a header has given the ticks of its clock, as Matroska's may.


def frame_rate(clip: Clip) -> float | None:
    """Frames a second, on average. None for a stack of images, or a video that doesn't say."""
    if clip.format != "video":
        return None
    from palette_bary.files.clips.decoding import opened  # Only a video needs PyAV.
    from palette_bary.files.clips.video import Video

    assert isinstance(clip, Video)
    with opened(clip.path, clip.container) as (_, stream):
        rate = stream.average_rate or stream.guessed_rate
    return float(rate) if rate and rate < CLOCK_RATE else None
