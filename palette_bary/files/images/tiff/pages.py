"""Finds the image and its mask among a TIFF's pages, and decodes a page if it is whole."""

import math
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from palette_bary.color.arrays import Pixels
from palette_bary.errors import FileError
from palette_bary.files.images import jpeg_decoding, segments
from palette_bary.files.images.formats import refusal

Page = Any  # tifffile's annotations mix pages with frames, which have few of their attributes.
MOST_PAGES = 64
BANDS_PER_COUNTED_PIXEL = 4
LARGEST_ORDINARY_TILE = 4096 * 4096


def find(file: tifffile.TiffFile) -> tuple[Page, Page | None, bool]:
    """The image, its mask, and whether there are other pages."""
    pages: list[Page] = list(file.pages[:MOST_PAGES])
    children = list(pages[0].pages[:MOST_PAGES]) if pages[0].pages else []
    layouts = {page.photometric for page in pages + children}
    if pages[0].is_dng or layouts & {PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW}:
        raise refusal("camera RAW")
    image, *others = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages
    if others or image.imagedepth > 1:
        raise FileError("it has several pages, but is no plain stack; save each page as a file")
    masks = (
        page
        for page in pages + children
        if page.is_mask and page is not image and size_of(page) == size_of(image)
    )
    mask = next(masks, None)
    return image, mask, len(pages + children) > (1 if mask is None else 2)


def size_of(page: Page) -> tuple[int, int]:
    return page.imagelength, page.imagewidth


def pixel_count(page: Page) -> int:
    """Many bands count as several images, and a huge tile counts whole, for it is decoded whole."""
    count = math.prod(size_of(page))
    if (tile := page.tilelength * page.tilewidth) > LARGEST_ORDINARY_TILE:
        count = max(count, tile * len(page.dataoffsets))
    return int(count * math.ceil(page.samplesperpixel / BANDS_PER_COUNTED_PIXEL))


def decode(page: Page, data: bytes, fill: int = 0) -> Pixels:
    """(height, width, bands). The tiles that a sparse file leaves out hold `fill`."""
    require_whole(page, data)
    if not any(page.databytecounts):
        return np.full((*size_of(page), page.samplesperpixel), fill, page.dtype)
    page.nodata = fill
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)


def require_whole(page: Page, data: bytes) -> None:
    places = list(zip(page.dataoffsets, page.databytecounts, strict=True))
    stored = [(start, size) for start, size in places if start or size]
    is_short = len(places) < math.prod(page.chunked) and not page.is_contiguous
    if (
        not places
        or is_short
        or any(not size or start + size > len(data) for start, size in stored)
    ):
        raise FileError("the TIFF is truncated")
    # Blank tiles may share their bytes, but none needs many more than its pixels take.
    decoded_size = len(stored) * math.prod(page.chunks) * page.dtype.itemsize
    if sum(size for _, size in stored) > len(data) + decoded_size:
        raise FileError("the TIFF is damaged: its strips or tiles overlap")
    if page.compression == COMPRESSION.JPEG and page.jpegheader is None:
        tables = (page.jpegtables or segments.START).removesuffix(segments.END)
        for start, size in set(stored):
            stream = segments.parse(tables + data[start + len(segments.START) : start + size])
            if stream.frame.width * stream.frame.height > max(
                math.prod(page.chunks), LARGEST_ORDINARY_TILE
            ):
                raise FileError("the TIFF is damaged: a strip or tile is larger than its tags say")
            jpeg_decoding.require_whole(stream)
