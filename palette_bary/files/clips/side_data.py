"""What FFmpeg attaches to a frame besides its pixels."""

import struct

from av import VideoFrame

from palette_bary.files.images.picture import ORIENTATIONS

# What no encoder here puts back, by the start of FFmpeg's name for it.
LOST = {
    "DOVI": "its Dolby Vision metadata, which the new colors outdate",
    "DYNAMIC_HDR": "its dynamic HDR metadata, which the new colors outdate",
    "FILM_GRAIN": "its synthetic film grain",
}
# What only a container holds, and so is lost along with Dolby Vision or with the codec.
IN_THE_CONTAINER = {
    "AMBIENT": "the light that it is meant to be seen in",
    "SPHERICAL": "its 360-degree projection",
    "STEREO3D": "its stereo layout",
    "ICC": "its ICC profile",
}


def entries_of(frame: VideoFrame) -> dict[str, bytes]:
    return {kind.name: bytes(data) for kind, data in frame.side_data.items() if kind}


def named_in(frame: VideoFrame, names: dict[str, str]) -> list[str]:
    kinds = entries_of(frame)
    return [name for start, name in names.items() if any(kind.startswith(start) for kind in kinds)]


def is_dolby_vision(frame: VideoFrame) -> bool:
    return any(kind.startswith("DOVI") for kind in entries_of(frame))


def display_matrix(frame: VideoFrame) -> tuple[int, ...] | None:
    data = entries_of(frame).get("DISPLAYMATRIX")
    return struct.unpack("9i", data) if data else None


def orientation_of(frame: VideoFrame) -> int:
    """As EXIF would give it. The matrix takes a stored (x, y) to (a x + c y, b x + d y)."""
    a, b, _, c, d, *_ = display_matrix(frame) or (1, 0, 0, 0, 1)
    transpose = abs(b) > abs(a)
    down, across = (1 if value >= 0 else -1 for value in ((b, c) if transpose else (d, a)))
    return next(code for code, steps in ORIENTATIONS.items() if steps == (transpose, down, across))


def hdr_parameters(
    frame: VideoFrame, display_key: str, light_key: str, as_integers: bool = True
) -> str:
    """HDR10's mastering display and light levels, as x264, x265 and SVT-AV1 take them."""
    entries, parameters = entries_of(frame), []
    if data := entries.get("MASTERING_DISPLAY_METADATA"):
        numbers = struct.unpack_from("20i", data)
        values = [
            top / (bottom or 1) for top, bottom in zip(numbers[::2], numbers[1::2], strict=True)
        ]
        if as_integers:
            units = [50000] * 8 + [10000] * 2
            values = [round(value * unit) for value, unit in zip(values, units, strict=True)]
        display = "G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})".format(*values)
        parameters.append(f"{display_key}={display}")
    if data := entries.get("CONTENT_LIGHT_LEVEL"):
        parameters.append("{}={},{}".format(light_key, *struct.unpack_from("2I", data)))
    return ":".join(parameters)
