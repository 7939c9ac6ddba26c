from pathlib import Path

import numpy as np

from palette_bary.color.arrays import to_unit
from palette_bary.files.images import chunks
from tests.samples import (
    samples,
)

NAMES = list(samples())


def sample(name, data=None):
    Path(name).write_bytes(samples()[name] if data is None else data)
    return Path(name)


def traits(picture):
    frame = picture.frames[0]
    return (
        picture.format,
        frame.shape[:2],
        frame.dtype,
        picture.has_alpha,
        picture.orientation,
        picture.space,
        picture.lossless,
        picture.durations,
        picture.plays,
        picture.palette is None,
    )


def colors(picture):
    return picture.color(to_unit(np.array(picture.frames))) * 255


def assert_only_colors_differ(old, new):
    assert traits(new) == traits(old)
    if old.has_alpha:
        assert (np.array(new.frames)[..., -1] == np.array(old.frames)[..., -1]).all()


def with_chunk(name, kind, data):
    parts = chunks.parse(samples()[name])
    return chunks.packed(
        [chunks.Chunk(kind, data), *parts[1:]]
        if kind == b"IHDR"
        else [
            parts[0],
            chunks.Chunk(kind, data),
            *(part for part in parts[1:] if part.kind != kind),
        ]
    )
