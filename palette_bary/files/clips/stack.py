"""A TIFF whose pages are the frames of a clip, as microscopes and ImageJ write."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION

from palette_bary.color.arrays import Pixels, from_unit, to_unit
from palette_bary.color.palette import LUMA
from palette_bary.errors import FileError
from palette_bary.files.clips.clip import Rewrite, Size, excerpt_numbers, excerpt_size, scaled
from palette_bary.files.images.picture import Metadata, Original, Picture, check_frame_count
from palette_bary.files.images.reading import MOST_PIXELS, as_file_error
from palette_bary.files.images.recoloring import Recoloring, recolor
from palette_bary.files.images.tiff import pages, reading, writing
from palette_bary.files.images.tiff.native import Native
from palette_bary.files.images.tiff.pages import Page
from palette_bary.files.metadata import exif
from palette_bary.files.metadata.tiff_tags import STORAGE, Tag

DAMAGED = "the stack is damaged or truncated"
ESSENTIAL_TAGS = (Tag.ICC_PROFILE, Tag.ORIENTATION)
LARGEST_PLAIN_TIFF = 4_000_000_000


def is_stack(path: Path) -> bool:
    """A file that can't be told is left to the reader of images, which says what is wrong."""
    with suppress(FileError), as_file_error(DAMAGED), tifffile.TiffFile(path) as tiff:
        first: list[Page] = list(tiff.pages[:2])
        is_plain = not any(page.is_reduced or page.is_mask or page.is_dng for page in first)
        return is_plain and (len(first) == 2 or announced_pages(tiff) > 1)
    return False


def announced_pages(tiff: tifffile.TiffFile) -> int:
    return int((tiff.imagej_metadata or {}).get("images", 1))


@dataclass(frozen=True)
class Stack:
    path: Path
    format = "tiff"

    @contextmanager
    def _opened(self) -> Iterator[tuple[tifffile.TiffFile, Any]]:
        """The file, and its bytes."""
        with (
            as_file_error(DAMAGED),
            tifffile.TiffFile(self.path, _multifile=False) as tiff,  # OME may name other files.
            mmap.mmap(tiff.filehandle.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            require_frames(tiff, data)
            yield tiff, data

    def frame_count(self) -> int:
        with self._opened() as (tiff, _):
            return len(tiff.pages)

    def frame_size(self) -> Size:
        with self._opened() as (tiff, _):
            return pages.size_of(tiff.pages.first)

    def excerpt(self) -> Picture:
        with self._opened() as (tiff, data):
            size, count = excerpt_size(pages.size_of(tiff.pages.first)), len(tiff.pages)
            chosen = (read_page(tiff, number, data) for number in excerpt_numbers(count))
            first, *others = (resized(picture, size, smoothly=False) for picture in chosen)
            first.original = Original(pages.size_of(tiff.pages.first), count)
        return replace(first, frames=[own.frames[0] for own in (first, *others)])

    def small_frames(self, side: int) -> Iterator[Picture]:
        with self._opened() as (tiff, data):
            size = pages.size_of(tiff.pages.first)
            for number in range(len(tiff.pages)):
                picture = read_page(tiff, number, data)
                yield resized(picture, scaled(size, side / max(size)), smoothly=True)

    def rewrite(self, target: Path, how: Rewrite) -> list[str]:
        notes: dict[str, None] = {}
        with self._opened() as (tiff, data):
            count, changes = len(tiff.pages), iter(how.changes)
            is_big = tiff.is_bigtiff or count * tiff.pages.first.nbytes > LARGEST_PLAIN_TIFF
            tasks = (
                (read_page(tiff, number, data), next(changes, None), how.amount)
                for number in range(count)
            )
            with tifffile.TiffWriter(target, bigtiff=is_big, byteorder=tiff.byteorder) as writer:
                for number, picture in enumerate(how.run(painted, tasks)):
                    write_page(writer, picture, tiff, number, how.strip_metadata)
                    notes.update(dict.fromkeys(picture.notes))
        return list(notes)


def require_frames(tiff: tifffile.TiffFile, data: Any) -> None:
    check_frame_count(len(tiff.pages))
    first, last_link = tiff.pages.first, tiff.pages.next_page_offset or 0
    if pages.pixel_count(first) > MOST_PIXELS:
        raise FileError(f"its pages are over {MOST_PIXELS / 1e6:.0f} megapixels, the limit")
    if len(tiff.pages) == 1 and len(data) > announced_pages(tiff) * first.nbytes:
        raise FileError("an ImageJ stack that lists only its first page is not supported")
    link = data[last_link : last_link + tiff.tiff.offsetsize]
    if link != bytes(tiff.tiff.offsetsize) or announced_pages(tiff) > len(tiff.pages):
        raise FileError("the stack is truncated")
    if (tiff.is_imagej or tiff.is_ome) and "C" in tiff.series[0].axes[: -len(first.axes)]:
        raise FileError("its pages are different channels, not frames; save one stack for each")


def read_page(tiff: tifffile.TiffFile, number: int, data: Any) -> Picture:
    first, page = tiff.pages.first, page_at(tiff, number)
    if (page.shape, page.dtype, page.photometric) != (first.shape, first.dtype, first.photometric):
        raise FileError("its pages differ in size or kind; save each page as a file")
    if page.colormap is not None or page.imagedepth > 1:
        raise FileError("a stack of indexed pages or of volumes is not supported")
    orientation = exif.with_orientation(None, int(first.tags.valueof(Tag.ORIENTATION, 1)))
    metadata = Metadata(icc=first.tags.valueof(Tag.ICC_PROFILE), exif=orientation)
    picture = Picture("tiff", [], metadata.space(), metadata, native=Native())
    reading.read_pixels(picture, page, data)
    return picture


def page_at(tiff: tifffile.TiffFile, number: int) -> Page:
    return tiff.pages.get(number, aspage=True)


def resized(picture: Picture, size: Size, smoothly: bool) -> Picture:
    import cv2  # `is_stack` is asked of every TIFF, and has no need of it.

    method, frame = cv2.INTER_AREA if smoothly else cv2.INTER_NEAREST, picture.frames[0]
    small = np.atleast_3d(cv2.resize(frame, size[::-1], interpolation=method))
    valid = picture.valid
    if valid is not None:
        valid = cv2.resize(valid * np.uint8(255), size[::-1], interpolation=method) == 255
    original = Original(frame.shape[:2], 1)
    return replace(picture, frames=[small], valid=valid, native=None, original=original)


def painted(picture: Picture, how: Recoloring | None, amount: Pixels | None) -> Picture:
    """Gray stays gray, since the description gives the layout and all pages must have one."""
    was_gray = picture.is_gray
    if how:
        recolor(picture, how, amount)
    if was_gray and not picture.is_gray:
        frame = picture.frames[0]
        gray = from_unit(to_unit(frame[..., :3]) @ LUMA, frame.dtype)
        picture.frames = [np.dstack([gray, frame[..., 3:]])]
        picture.notes = ["it is stored as gray, so only its tones can change"]
    return picture


def write_page(
    writer: tifffile.TiffWriter, picture: Picture, tiff: tifffile.TiffFile, number: int, strip: bool
) -> None:
    page, tags = page_at(tiff, number), []
    pixels, options = writing.direct_pixels(picture, picture.native)
    is_kept = page.compression in reading.KEPT_COMPRESSIONS
    compression = page.compression if is_kept else COMPRESSION.ADOBE_DEFLATE
    for tag in page.tags:
        if tag.code in STORAGE or (strip and tag.code not in ESSENTIAL_TAGS):
            continue
        if tag.code in tifffile.TIFF.TAG_FILTERED:
            picture.notes.append(f"not carried over: its {tag.name}")
        else:
            tags.append(tag.astuple())
    if Tag.X_RESOLUTION in page.tags and Tag.Y_RESOLUTION in page.tags:
        options["resolution"] = tuple(
            page.tags[own].value for own in (Tag.X_RESOLUTION, Tag.Y_RESOLUTION)
        )
        options["resolutionunit"] = page.resolutionunit
    writer.write(
        pixels,
        compression=compression,
        predictor=page.predictor != 1 and compression != COMPRESSION.NONE,
        # These programs look for the other pages' pixels right after the first one's.
        contiguous=(tiff.is_imagej or tiff.is_shaped) and compression == COMPRESSION.NONE,
        extratags=tags,
        metadata=None,
        software=False,
        maxworkers=1,
        **options,
    )
