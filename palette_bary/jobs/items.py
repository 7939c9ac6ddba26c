"""The list of images in a job, each with its weight, its masks and its outputs."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from palette_bary.color.arrays import Pixels
from palette_bary.errors import UsageError
from palette_bary.files.finding import Found
from palette_bary.files.images.formats import ALIASES
from palette_bary.files.images.picture import Picture, with_channels
from palette_bary.files.images.reading import measure, read_picture
from palette_bary.files.planning import LUT_SUFFIXES, check_outputs, output_name, paired_masks
from palette_bary.jobs.options import Options, PathLike
from palette_bary.weights import normalized


@dataclass(frozen=True, eq=False)
class Item:
    """One image of a job.

    Attributes:
        path: As the user gave it. For an array, just a name.
        base: The directory that relative paths start from, since a worker may have another.
        done: Outputs that exist already and are to be left alone.
        shown: Whether it is in the preview.
    """

    path: Path
    base: Path = Path()
    array: Pixels | None = None
    weight: float = 1.0
    output: Path | None = None
    lut: Path | None = None
    sample_mask: Path | None = None
    apply_mask: Path | None = None
    done: tuple[Path, ...] = ()
    shown: bool = False

    @property
    def outputs(self) -> list[Path]:
        return [path for path in (self.output, self.lut) if path]

    @property
    def is_done(self) -> bool:
        return bool(self.done) and len(self.done) == len(self.outputs)

    def pixel_count(self) -> int:
        if self.array is None:
            return measure(self.base / self.path)[1]
        return int(self.array.shape[0] * self.array.shape[1])

    def load(self) -> Picture:
        if self.array is None:
            return read_picture(self.base / self.path)
        pixels = with_channels(self.array.copy())
        return Picture("array", [pixels], has_alpha=pixels.shape[2] in (2, 4))


def format_of(options: Options) -> str | None:
    return ALIASES.get(options.format or "", options.format)


def optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def items_for(
    images: Sequence[Found], options: Options, weights: Sequence[float] | None = None
) -> list[Item]:
    """Without weights every image counts the same. With them, an input's images share one."""
    sizes = Counter(image.group for image in images)
    shares = None if weights is None else normalized(weights, len(sizes))
    masks = (
        paired_masks(optional_path(mask), images)
        for mask in (options.sample_mask, options.apply_mask)
    )
    items, base = [], Path.cwd()
    for image, sample_mask, apply_mask in zip(images, *masks, strict=True):
        output = Path(options.output) / output_name(image.name, format_of(options))
        item = Item(
            image.path,
            base,
            weight=shares[image.group] / sizes[image.group] if shares else 1.0,
            output=None if options.no_images else output,
            lut=output.with_name(output.name + LUT_SUFFIXES[options.lut]) if options.lut else None,
            sample_mask=sample_mask,
            apply_mask=apply_mask,
        )
        items.append(item)
    return items


def checked(items: list[Item], options: Options, other_inputs: Sequence[Path]) -> list[Item]:
    """Stop before any work if an output is in the way, and mark those that are to be skipped."""
    outputs = [(path, str(item.path)) for item in items for path in item.outputs]
    extras = {"the saved palette": options.save_palette, "the preview": options.preview}
    outputs += [(Path(path), name) for name, path in extras.items() if path]
    inputs = {
        path for item in items for path in (item.path, item.sample_mask, item.apply_mask) if path
    }
    check_outputs(outputs, [*inputs, *other_inputs])
    if options.skip_existing:
        return [replace(item, done=tuple(filter(os.path.exists, item.outputs))) for item in items]
    if not options.overwrite and (
        existing := [path for path, _ in outputs if os.path.lexists(path)]
    ):
        others = f", as do {len(existing) - 1} more outputs" if len(existing) > 1 else ""
        choices = "--overwrite or --skip-existing" if items[0].outputs else "--overwrite"
        raise UsageError(f"{existing[0]} already exists{others}; pass {choices}")
    return items
