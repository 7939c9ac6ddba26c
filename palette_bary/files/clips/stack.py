"""A TIFF whose pages are the frames of a clip, as microscopes and ImageJ write."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from palette_bary.color.arrays import Pixels, from_unit, to_unit
from palette_bary.color.palette import LUMA
from palette_bary.errors import FileError
from palette_bary.files.clips.clip import Rewrite, Size, excerpt_numbers, excerpt_size, scaled
from palette_bary.files.clips.stack_layout import (
    StackLayout,
    announces_more_planes,
    bare_description,
    layout_of,
)
from palette_bary.files.images.picture import Metadata, Original, Picture
from palette_bary.files.images.reading import as_file_error
from palette_bary.files.images.recoloring import Recoloring, recolor
from palette_bary.files.images.tiff import pages, reading, tags, writing
from palette_bary.files.images.tiff.native import TiffNative
from palette_bary.files.images.tiff.pages import Page
from palette_bary.files.metadata import exif
from palette_bary.files.metadata.tiff_tags import RESOLUTION, STORAGE, StorageTag, Tag

DAMAGED = "the stack is damaged or truncated"
KEPT_WHEN_STRIPPED = (Tag.ICC_PROFILE, Tag.ORIENTATION)
LARGEST_PLAIN_TIFF = 4_000_000_000


def is_stack(path: Path) -> bool:
    """A file that can't be told is left to the reader of images, which says what is wrong."""
    with suppress(FileError), as_file_error(DAMAGED), opened(path) as tiff:
        first: list[Page] = list(tiff.pages[:2])
        is_plain = not any(page.is_reduced or page.is_mask or page.is_dng for page in first)
        return is_plain and (len(first) == 2 or announces_more_planes(tiff))
    return False


def opened(path: Path) -> tifffile.TiffFile:
    return tifffile.TiffFile(path, _multifile=False)  # OME may name other files.


class OpenStack(NamedTuple):
    tiff: tifffile.TiffFile
    data: Any  # The file's bytes.
    layout: StackLayout

    @property
    def size(self) -> Size:
        return pages.size_of(self.tiff.pages.first)

    def page(self, number: int) -> Page:
        if not self.layout.is_unlisted:
            return self.tiff.pages.get(number, aspage=True)
        page = copy(self.tiff.pages.first)
        page.dataoffsets = tuple(start + number * page.nbytes for start in page.dataoffsets)
        return page

    def picture(self, number: int) -> Picture:
        first, page = self.tiff.pages.first, self.page(number)
        traits = ("shape", "dtype", "bitspersample", "photometric")
        if any(getattr(page, trait) != getattr(first, trait) for trait in traits):
            raise FileError("its pages differ in size or kind; save each page as a file")
        if page.photometric == PHOTOMETRIC.PALETTE or page.imagedepth > 1:
            raise FileError("a stack of indexed pages or of volumes is not supported")
        orientation = exif.with_orientation(None, int(first.tags.valueof(Tag.ORIENTATION, 1)))
        metadata = Metadata(icc=first.tags.valueof(Tag.ICC_PROFILE), exif=orientation)
        picture = Picture("tiff", [], metadata.space(), metadata, native=TiffNative())
        reading.read_pixels(picture, page, self.data, first, auxiliary=None)
        return picture


@dataclass(frozen=True)
class Stack:
    path: Path
    format = "tiff"

    @contextmanager
    def _opened(self) -> Iterator[OpenStack]:
        """Whatever goes wrong within it is put down to the stack."""
        with (
            as_file_error(DAMAGED),
            opened(self.path) as tiff,
            mmap.mmap(tiff.filehandle.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            yield OpenStack(tiff, data, layout_of(tiff, data))

    def frame_count(self) -> int:
        with self._opened() as stack:
            return stack.layout.count

    def frame_size(self) -> Size:
        with self._opened() as stack:
            return stack.size

    def planes(self) -> Iterator[Picture]:
        """Every one, at its full size."""
        with self._opened() as stack:
            yield from map(stack.picture, range(stack.layout.count))

    def excerpt(self) -> Picture:
        with self._opened() as stack:
            size, count = excerpt_size(stack.size), stack.layout.count
            chosen = map(stack.picture, excerpt_numbers(count))
            planes = [resized(picture, size, smoothly=False) for picture in chosen]
            original = Original(stack.size, count)
        # All of a picture's frames share its no-data, but each has its own alpha.
        if any(plane.valid is not None for plane in planes):
            for plane in planes:
                plane.make_no_data_transparent()
        return replace(planes[0], frames=[plane.frames[0] for plane in planes], original=original)

    def first_frame(self, side: int) -> Picture:
        size = self.frame_size()
        return resized(next(self.planes()), scaled(size, side / max(size)), smoothly=True)

    def small_frames(self, side: int) -> Iterator[Picture]:
        with self._opened() as stack:
            stack.layout.require_time_alone()
            size = scaled(stack.size, side / max(stack.size))
        for picture in self.planes():
            pins = resized(picture, size, smoothly=False).frames[0]
            yield replace(resized(picture, size, smoothly=True), pins=pins)

    def rewrite(self, target: Path, how: Rewrite) -> list[str]:
        with self._opened() as stack:
            tiff, layout = stack.tiff, stack.layout
            # Without their pages, planes may lie beyond what a plain TIFF can point to.
            listed_bytes = tiff.pages.first.nbytes * (1 if layout.is_unlisted else layout.count)
            is_big, order = tiff.is_bigtiff or listed_bytes > LARGEST_PLAIN_TIFF, tiff.byteorder
        notes: dict[str, None] = {}
        changes, planes = iter(how.changes), self._with_options(how.strip_metadata)
        tasks = ((*plane, next(changes, None), how.amount) for plane in planes)
        with tifffile.TiffWriter(target, bigtiff=is_big, byteorder=order) as writer:
            for pixels, options, page_notes in how.run(repainted, tasks):
                writing.write_page(writer, pixels, options)
                notes.update(dict.fromkeys(page_notes))
        return list(notes)

    def _with_options(self, strip: bool) -> Iterator[tuple[Picture, writing.Options]]:
        """Every plane, and tifffile's options for all of its page but the pixels."""
        with self._opened() as stack:
            for number in range(stack.layout.count):
                picture = stack.picture(number)
                picture.stripped = strip
                yield picture, page_options(stack, number, picture)


def resized(picture: Picture, size: Size, smoothly: bool) -> Picture:
    import cv2  # `is_stack` is asked of every TIFF, and has no need of it.

    method, frame = cv2.INTER_AREA if smoothly else cv2.INTER_NEAREST, picture.frames[0]
    small = np.atleast_3d(cv2.resize(frame, size[::-1], interpolation=method))
    valid = picture.valid
    if valid is not None:
        valid = cv2.resize(valid * np.uint8(255), size[::-1], interpolation=method) == 255
    original = Original(frame.shape[:2], 1)
    return replace(picture, frames=[small], valid=valid, native=None, original=original)


def repainted(
    picture: Picture, options: writing.Options, how: Recoloring | None, amount: Pixels | None
) -> tuple[Pixels, writing.Options, list[str]]:
    """Gray stays gray, since the description gives the layout and all pages must have one."""
    was_gray, notes = picture.is_gray, list(picture.notes)
    if how:
        recolor(picture, how, amount)
    if was_gray and not picture.is_gray:
        frame = picture.frames[0]
        gray = from_unit(to_unit(frame[..., :3]) @ LUMA, frame.dtype)
        picture.frames = [np.dstack([gray, frame[..., 3:]])]
        picture.notes = [*notes, "it is stored as gray, so only its tones can change"]
    pixels, band_options = writing.direct_pixels(picture, picture.native)
    return pixels, options | band_options, picture.notes


def page_options(stack: OpenStack, number: int, picture: Picture) -> writing.Options:
    """What is lost goes into the picture's notes."""
    page, layout, native = stack.page(number), stack.layout, picture.native
    options = writing.coding_of(native)
    if layout.is_contiguous and native.compression == COMPRESSION.NONE and not native.packed_bits:
        options |= {"contiguous": True, "truncate": layout.is_unlisted}
    options["extratags"] = copied_tags(page, picture)
    order: exif.ByteOrder = "little" if stack.tiff.byteorder == "<" else "big"
    for code, entry in tags.meaning_of_values(picture, native, order).items():
        count = len(entry.data) // exif.TYPE_SIZES[entry.type]
        options["extratags"].append((code, entry.type, count, entry.data, False))
    if page.subifds:
        picture.notes.append(reading.REDUCED_COPIES)
    if picture.stripped:
        options["description"] = None if number else bare_description(stack.tiff, layout)
    elif Tag.X_RESOLUTION in page.tags and Tag.Y_RESOLUTION in page.tags:
        options["resolution"] = page.tags[Tag.X_RESOLUTION].value, page.tags[Tag.Y_RESOLUTION].value
        options["resolutionunit"] = page.resolutionunit
    return options


def copied_tags(page: Page, picture: Picture) -> list[tuple[Any, ...]]:
    copied = []
    for tag in page.tags:
        is_stripped = picture.stripped and tag.code not in KEPT_WHEN_STRIPPED
        # On a page that isn't indexed, a color map is only the tint in which ImageJ shows it.
        is_rewritten = tag.code in (STORAGE | RESOLUTION) and tag.code != StorageTag.COLOR_MAP
        if is_stripped or is_rewritten:
            continue
        if tag.code in tifffile.TIFF.TAG_FILTERED:
            picture.notes.append(f"not carried over: its {tag.name}")
        else:
            copied.append(tag.astuple())
    return copied
