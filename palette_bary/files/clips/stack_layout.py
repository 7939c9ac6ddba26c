"""How a stack's planes are laid out, as its description says: in time, in depth or otherwise."""

import json
import math
import mmap
from dataclasses import dataclass

import tifffile

from palette_bary.errors import FileError
from palette_bary.files.images.formats import MOST_PIXELS
from palette_bary.files.images.picture import check_frame_count
from palette_bary.files.images.tiff import pages

TRUNCATED = "the stack is truncated"
# tifffile's letters for time, and for a sequence that the file doesn't explain.
TIME_AXES = "TIQ"
# The lines of ImageJ's description that give the layout, and nothing about the specimen.
IMAGEJ_LAYOUT = ("ImageJ", "images", "channels", "slices", "frames", "hyperstack", "mode", "order")


@dataclass(frozen=True)
class StackLayout:
    """A plane is what one page holds.

    Attributes:
        count: How many planes the file has.
        axes: tifffile's letter for each way in which the planes differ. "R" is between series.
        is_contiguous: Whether readers may look for each plane right after the one before it.
        is_unlisted: Whether they must, since only the first plane has a page.
    """

    count: int
    axes: str
    is_contiguous: bool
    is_unlisted: bool

    def require_time_alone(self) -> None:
        """A deep plane is dimmer than the one above it, and that is no flicker."""
        if self.axes == "Z":
            raise FileError(
                "its description says that its pages are depths (slices), not times; if they are "
                "times, call them frames, in ImageJ under Image > Properties"
            )
        if len(self.axes) > 1 or self.axes not in TIME_AXES:
            others = "depths" if "Z" in self.axes else "positions or other views"
            raise FileError(
                f"its pages are not one sequence in time, but have several {others}; "
                "save one stack for each"
            )


def announces_more_planes(tiff: tifffile.TiffFile) -> bool:
    """Than the one page that it lists."""
    if tiff.is_stk:
        return bool(tiff.series[0].is_truncated)
    if tiff.is_shaped:
        # A page that another program took out of a stack may still have the stack's description.
        says_so = '"truncated": true' in tiff.pages.first.description
        series = tiff.series[0]
        return says_so or (series.is_truncated and series.nbytes < tiff.filehandle.size)
    return imagej_planes(tiff) > 1


def imagej_planes(tiff: tifffile.TiffFile) -> int:
    return int((tiff.imagej_metadata or {}).get("images", 1))


def layout_of(tiff: tifffile.TiffFile, data: mmap.mmap) -> StackLayout:
    """Fails if the planes can't all be read and recolored alike."""
    check_frame_count(len(tiff.pages))
    first, last_link = tiff.pages.first, tiff.pages.next_page_offset or 0
    if pages.pixel_count(first) > MOST_PIXELS:
        raise FileError(f"its pages are over {MOST_PIXELS / 1e6:.0f} megapixels, the limit")
    if data[last_link : last_link + tiff.tiff.offsetsize] != bytes(tiff.tiff.offsetsize):
        raise FileError(TRUNCATED)
    if tiff.is_stk:  # Its tags point into the file, so they can't be copied.
        raise FileError("a MetaMorph stack is not supported; save it as a TIFF stack in ImageJ")
    all_series = tiff.series
    axes = max(map(plane_axes, all_series), key=lambda letters: ("C" in letters, len(letters)))
    if "C" in axes or "S" in axes:
        raise FileError("its pages are different channels, not frames; save one stack for each")
    # Pages that were appended one by one are each a series, and together a plain sequence.
    if len(all_series) > 1 and (tiff.is_ome or axes.strip(TIME_AXES)):
        axes += "R"

    is_unlisted, count = any(series.is_truncated for series in all_series), len(tiff.pages)
    if is_unlisted and count > 1:
        raise FileError("it holds several stacks without their pages; save each as a file")
    if is_unlisted:
        count = all_series[0].size // first.size
        check_frame_count(count)
    ends_early = is_unlisted and first.dataoffsets[0] + count * first.nbytes > len(data)
    if ends_early or imagej_planes(tiff) > count:
        raise FileError(TRUNCATED)
    is_contiguous = len(all_series) == 1 and all_series[0].dataoffset is not None
    return StackLayout(
        count, axes, is_contiguous and (tiff.is_imagej or tiff.is_shaped), is_unlisted
    )


def plane_axes(series: tifffile.TiffPageSeries) -> str:
    """The axes that are not within a page, leaving out those of length 1."""
    axes, plane_count = "", series.size // series.keyframe.size
    for number, (axis, length) in enumerate(zip(series.axes, series.shape, strict=True)):
        if length > 1 and math.prod(series.shape[:number]) < plane_count:
            axes += axis
    return axes


def bare_description(tiff: tifffile.TiffFile, layout: StackLayout) -> str | None:
    """For the first page under --strip-metadata: the axes, and nothing else."""
    if tiff.is_imagej and not tiff.is_ome:
        lines = tiff.pages.first.description.splitlines()
        return "".join(f"{line}\n" for line in lines if line.partition("=")[0] in IMAGEJ_LAYOUT)
    series = tiff.series[0]
    if not (tiff.is_shaped or tiff.is_ome) or series.size != layout.count * series.keyframe.size:
        return None
    described: dict[str, object] = {"shape": series.shape, "axes": series.axes}
    if layout.is_unlisted:
        described["truncated"] = True
    return json.dumps(described)
