"""What the formats that go through Pillow share: frames, timing and portable metadata."""

import io
from typing import Any

import numpy as np
from PIL import Image, ImageSequence

from palette_bary.files.images.picture import (
    Metadata,
    Picture,
    check_frame_count,
    to_pillow,
    with_channels,
)
from palette_bary.files.metadata import exif


def pixel_count(image: Image.Image) -> int:
    frames = getattr(image, "n_frames", 1)
    check_frame_count(frames)
    return int(image.width * image.height * frames)


def metadata_of(info: dict[Any, Any]) -> Metadata:
    return Metadata(
        icc=info.get("icc_profile") or None,
        exif=(info.get("exif") or b"").removeprefix(exif.PREFIX) or None,
        xmp=info.get("xmp") or None,
    )


def load(image: Image.Image, picture: Picture) -> None:
    """Give the picture the image's frames, as they are shown, and their timing."""
    gray = image.mode in ("1", "L", "LA") and image.format != "GIF"
    animated = getattr(image, "n_frames", 1) > 1
    alpha = image.has_transparency_data
    picture.plays = image.info.get("loop", 1)
    for frame in ImageSequence.Iterator(image):
        pixels = np.array(frame.convert(("L" if gray else "RGB") + "A" * alpha))
        picture.frames.append(with_channels(pixels))
        picture.durations += [frame.info.get("duration", 0)] * animated
    if image.info.get("default_image") and animated:
        del picture.frames[0], picture.durations[0]
        picture.notes.append("not carried over: the still image that stands in for the animation")
    picture.has_alpha = alpha


def save(picture: Picture, kind: str, **options: Any) -> bytes:
    first, *others = map(to_pillow, picture.unpadded())
    if others:
        durations = [round(duration) for duration in picture.durations]
        options = {
            "save_all": True,
            "append_images": others,
            "duration": durations,
            "loop": picture.plays,
        } | options
    result = io.BytesIO()
    first.save(result, kind, **options)
    return result.getvalue()


def metadata_options(metadata: Metadata) -> dict[str, bytes]:
    return {
        "icc_profile": metadata.icc or b"",
        "exif": exif.PREFIX + metadata.exif if metadata.exif else b"",
        "xmp": metadata.xmp or b"",
    }
