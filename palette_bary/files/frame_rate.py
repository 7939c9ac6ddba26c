"""How fast a clip runs."""

from palette_bary.files.clips.clip import Clip


def frame_rate(clip: Clip) -> float | None:
    """Frames a second, on average. None for a stack of images, or a video that doesn't say."""
    if clip.format != "video":
        return None
    from palette_bary.files.clips.decoding import opened  # Only a video needs PyAV.
    from palette_bary.files.clips.video import Video

    assert isinstance(clip, Video)
    with opened(clip.path, clip.container) as (_, stream):
        rate = stream.average_rate or stream.guessed_rate
    return float(rate) if rate else None
