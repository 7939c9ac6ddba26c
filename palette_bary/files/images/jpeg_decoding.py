"""Decodes a JPEG stream, and fails where libjpeg would fill in what is missing and carry on."""

import re
from collections import defaultdict

import imagecodecs
import numpy as np
import simplejpeg

from palette_bary.color.arrays import Pixels
from palette_bary.errors import FileError
from palette_bary.files.images import segments
from palette_bary.files.images.picture import with_channels
from palette_bary.files.images.segments import APP0, APP14, Segment, Stream

JFIF = b"JFIF\0"
PLAIN_JFIF = Segment(APP0, JFIF + bytes([1, 1, 0, 0, 1, 0, 1, 0, 0]))
# Cameras write both into files that are whole.
HARMLESS_WARNING = re.compile("extraneous bytes|Invalid SOS parameters")
WARNING_AT_THE_END = "before marker 0xd9"
ENDS_EARLY = "the JPEG is truncated or damaged: its image data ends early"
MOST_SCANS = 200  # Each is a pass over the whole image, and encoders write about ten.
COEFFICIENTS = range(64)
FILLER = 128


def decode(stream: Stream) -> Pixels:
    """Gray, or padded RGB, which goes through a LUT and into the encoder without a copy."""
    require_every_scan(stream)
    data = segments.assembled(color_segments(stream), stream.coding)
    is_gray = len(stream.frame.components) == 1
    layout = "GRAY" if is_gray else "RGBA"
    if has_ordinary_header(data):
        pixels = np.empty((stream.frame.height, stream.frame.width, 1 if is_gray else 4), np.uint8)
        is_certainly_whole = decode_into(pixels, data, layout)
    else:
        pixels = with_channels(
            imagecodecs.jpeg8_decode(data, outcolorspace=None if is_gray else layout)
        )
        is_certainly_whole = False
    # Where a warning may have gone unheard, the filler gives a cut away.
    if not is_certainly_whole and (pixels[-1, -8:, :3] == FILLER).all():
        raise FileError(ENDS_EARLY)
    return pixels


def require_whole(stream: Stream) -> None:
    """For a stream that another library decodes. Asking for the smallest size saves most work."""
    require_every_scan(stream)
    data = segments.assembled([], stream.coding)
    if stream.frame.bits == 8 and has_ordinary_header(data):
        layout = "CMYK" if len(stream.frame.components) == 4 else "GRAY"
        try:
            simplejpeg.decode_jpeg(data, layout, min_height=1, min_width=1, strict=True)
        except ValueError as warning:
            require_harmless(warning)


def has_ordinary_header(data: bytes) -> bool:
    """simplejpeg knows only the common kinds of subsampling, and stops at any quirk in a header."""
    try:
        simplejpeg.decode_jpeg_header(data, strict=True)
    except ValueError, KeyError:
        return False
    return True


def decode_into(pixels: Pixels, data: bytes, layout: str) -> bool:
    """Whether the data is sure to be whole: libjpeg reports only the first of its warnings."""
    try:
        simplejpeg.decode_jpeg(data, layout, buffer=pixels, strict=True)
    except ValueError as warning:  # It is raised after the decoding, so the pixels are there.
        require_harmless(warning)
        return WARNING_AT_THE_END in str(warning)
    return True


def require_harmless(warning: ValueError) -> None:
    if not HARMLESS_WARNING.search(str(warning)):
        raise FileError(f"the JPEG is truncated or damaged ({warning})") from warning


def require_every_scan(stream: Stream) -> None:
    """A file that stops between two scans decodes without a warning, but blurred or discolored."""
    if len(stream.scan_headers) > MOST_SCANS:
        raise FileError(f"it has over {MOST_SCANS} scans, which is the limit")
    finished: dict[int, set[int]] = defaultdict(set)
    for header in stream.scan_headers:
        components, (first, last, bit_range) = header[1:-3:2], header[-3:]
        for component in components:
            if not stream.frame.progressive:
                finished[component].update(COEFFICIENTS)
            elif bit_range & 0x0F == 0:  # This scan holds the lowest bit.
                finished[component].update(range(first, last + 1))
    if not all(finished[number].issuperset(COEFFICIENTS) for number in stream.frame.components):
        raise FileError(ENDS_EARLY)


def color_segments(stream: Stream) -> list[Segment]:
    """Just what says whether the coded values are RGB or YCbCr."""
    has_jfif = any(part.starts(APP0, JFIF) for part in stream.metadata)
    return [PLAIN_JFIF] if has_jfif else adobe_segments(stream)


def adobe_segments(stream: Stream) -> list[Segment]:
    """Without any bytes beyond the twelve that are defined."""
    adobe = (part for part in stream.metadata if part.starts(APP14, b"Adobe"))
    return [Segment(APP14, part.payload[:12]) for part in adobe]
