"""What the fit stage gives for one image or frame, and what the render stage applies."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from palette_bary.color.arrays import LEVELS, Pixels
from palette_bary.color.baking import bake
from palette_bary.color.fitted_map import COARSE_LUT, FittedMap
from palette_bary.color.look import Look
from palette_bary.color.lut import Lut, grid
from palette_bary.color.palette import fewer
from palette_bary.color.scales import FULL_RANGE, Scale
from palette_bary.color.slopes import slopes_at
from palette_bary.color.spaces import SRGB, ColorSpace
from palette_bary.errors import FileError, UsageError
from palette_bary.files.images.arrays import as_pixels, like
from palette_bary.files.images.recoloring import Recoloring, recolor
from palette_bary.files.luts.writing import lut_file
from palette_bary.files.outputs import safe_locations
from palette_bary.files.paths import PathLike, user_path
from palette_bary.files.sources import ArraySource
from palette_bary.files.writing import Output, access_to
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.found import Found
from palette_bary.pipeline.options.by_name import checked_strength
from palette_bary.pipeline.options.checking import settings_from
from palette_bary.pipeline.options.declarations import RecolorOptions, Settings
from palette_bary.pipeline.plan.groups import Group, InputItem
from palette_bary.pipeline.sample.palettes import Sample

# Smoothing is skipped if the map's median slope, and its 99th percentile, are at most these.
# That is less growth of noise than smoothing leaves anyway.
GENTLE_SLOPES = (1.15, 1.3)
LUT_KINDS = {".cube": "cube", ".png": "hald"}


@dataclass(frozen=True, eq=False)
class Correction:
    """One image's change of color. It pickles, and using it needs no file and no training.

    Attributes:
        input: The image that it was fitted for.
        scale, space: Which of that image's values stands for white, and its color space.
    """

    input: Path
    fit: Fit = field(repr=False)
    look: Look = field(repr=False)
    scale: Scale = field(repr=False)
    space: ColorSpace = field(repr=False)

    @property
    def error(self) -> str | None:
        """Why the image got no fit, if so. `apply` and `save` then raise it as a FileError."""
        return self.fit.error

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.fit.notes

    @property
    def found(self) -> Found | None:
        """In natural mode, what the image has in common with the others, or with its target."""
        return self.fit.found

    def apply(self, image: ArrayLike, strength: float | None = None) -> Pixels:
        """Any sRGB image, corrected, as a new array. The strength defaults to that of `fit`."""
        pixels = as_pixels(image)
        scale = FULL_RANGE if pixels.dtype == np.uint8 else self.scale
        picture = ArraySource(self.input, pixels).load()
        if how := replace(self.at_strength(strength), scale=scale).recoloring(SRGB):
            recolor(picture, how)
        return like(image, picture.frames[0])

    def save(
        self,
        path: PathLike,
        strength: float | None = None,
        lut_size: int | None = None,
        overwrite: bool = False,
    ) -> None:
        """Write the LUT that `--lut` would: a .cube file, or a Hald image for a .png."""
        path = user_path(path)
        if not (kind := LUT_KINDS.get(path.suffix.lower())):
            raise UsageError(f"a LUT is saved as .cube or .png, not as {path.name}")
        settings_from({"lut": kind, "lut_size": lut_size}, RecolorOptions)
        (location,) = safe_locations([(path, "the LUT")], [self.input])
        if location.exists() and not overwrite:
            raise UsageError(f"{path} already exists; pass overwrite=True")
        color_map, how = self.fit.color_map, self.at_strength(strength).recoloring(self.space)
        colors = color_map.colors if isinstance(color_map, FittedMap) else None
        data = lut_file(how, colors, path.stem, kind, lut_size)
        Output(path, location, access_to([self.input]), overwrite).write(data)

    def at_strength(self, strength: float | None) -> Correction:
        if strength is None:
            return self
        checked_strength(float(strength))
        return replace(self, look=replace(self.look, strength=strength))

    def recoloring(self, space: ColorSpace) -> Recoloring | None:
        """For the values that a file in that space stores. None if nothing is to change."""
        if self.error:
            raise FileError(f"{self.input}: {self.error}")
        return recoloring_for(self.fit.color_map, self.look, space, self.scale)


def correction_for(image: InputItem, sample: Sample, fit: Fit, settings: Settings) -> Correction:
    """`sample` and `fit` are those of the image's group."""
    if error := sample.failures.get(image.number):
        fit = Fit(error=error)
    elif sample.blankness:
        note = f"{sample.blankness}, so it has no vote and is left as it is"
        fit = replace(fit, notes=(*fit.notes, note))
    else:
        fit = replace(fit, palette=fit.palette or sample.palette)
    look = Look(image.strength, settings["only"], tuple(settings["keep"]), settings["smooth"])
    return Correction(image.name, fit, look, image.scale, sample.space)


def lean_corrections(
    group: Group, sample: Sample, fit: Fit, settings: Settings
) -> dict[int, Correction]:
    """By image number. The palettes only serve a report, and would triple their size."""
    sample, fit = replace(sample, palette=None), replace(fit, target=None, palette=None)
    return {image.number: correction_for(image, sample, fit, settings) for image in group.images}


@lru_cache(2)  # A folder's images come one after another, and mostly have one color space.
def recoloring_for(
    color_map: FittedMap | Lut | None, look: Look, space: ColorSpace, scale: Scale
) -> Recoloring | None:
    smooth = look.smooth and color_map is not None
    if color_map is None and scale.read != scale.written:  # It must still follow its set.
        color_map = FittedMap(np.copy, grid(2).reshape(-1, 3), lut_size=COARSE_LUT)
    if color_map is None or look.strength == 0:
        return None
    if isinstance(color_map, Lut):
        return Recoloring(look.applied_to(color_map))
    lut, (old_scale, new_scale, is_declared) = bake(color_map, look, space, scale), scale
    if smooth:
        stored = space.from_working(fewer(color_map.colors, 512) * np.float32(old_scale))
        slopes = slopes_at(lut, stored.clip(0, 0.99), old_scale / LEVELS) * (old_scale / new_scale)
        smooth = bool((np.quantile(slopes, [0.5, 0.99]) > GENTLE_SLOPES).any())
    shading = look.applied_across(color_map.shading)
    light = color_map.local_light.under(look) if color_map.local_light else None
    return Recoloring(lut, (old_scale, new_scale), smooth, look.keep, shading, is_declared, light)
