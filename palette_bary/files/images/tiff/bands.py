"""Sorts a TIFF's bands into color, alpha and the rest, and puts them together again."""

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from palette_bary.color.arrays import Pixels, at_depth, from_unit, strips, to_unit, white_of
from palette_bary.errors import FileError
from palette_bary.files.images.picture import Picture, with_channels
from palette_bary.files.images.tiff.native import TiffNative
from palette_bary.files.images.tiff.pages import Page
from palette_bary.files.metadata import gdal

TAGGED_COLOR_BANDS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
}


def tagged_color_count(page: Page) -> int:
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG:
        return 3  # The decoder gives RGB.
    if page.photometric not in TAGGED_COLOR_BANDS:
        name = getattr(page.photometric, "name", "such a").replace("SEPARATED", "CMYK")
        raise FileError(f"{name} TIFF is not supported; convert the image to RGB")
    return TAGGED_COLOR_BANDS[page.photometric]


def alpha_band(page: Page) -> int | None:
    for band, kind in enumerate(page.extrasamples, tagged_color_count(page)):
        if kind != EXTRASAMPLE.UNSPECIFIED:
            return band
    return None


def color_bands(page: Page, icc: bytes | None, facts: gdal.BandFacts) -> list[int]:
    """The gray band, or the red, green and blue ones. Fails if the bands can't be recolored."""
    tagged = tagged_color_count(page)
    if page.dtype is None or page.dtype.kind not in "ub" or page.dtype.itemsize > 2:
        raise FileError(
            "floating-point, signed and 32-bit TIFF are not supported; export a 16-bit TIFF"
        )
    if page.samplesperpixel < tagged + len(page.extrasamples):
        raise FileError("the TIFF is damaged: its tags disagree about its channels")
    if page.photometric == PHOTOMETRIC.PALETTE and page.samplesperpixel > 1:
        raise FileError("an indexed TIFF with alpha is not supported; convert it to RGB")
    alpha = alpha_band(page)
    data_bands = [band for band in range(page.samplesperpixel) if band != alpha]
    if len(data_bands) == 1:
        return [0]
    tagged_meanings = dict(enumerate(gdal.COLORS)) if tagged == 3 else {}
    for labels in (tagged_meanings | facts.meanings, facts.names, tagged_meanings):
        if (called_rgb := gdal.bands_called_rgb(labels)) and set(called_rgb) <= set(data_bands):
            return called_rgb
    has_gray_profile = icc is not None and icc[16:20] == b"GRAY"
    may_be_rgb = page.photometric == PHOTOMETRIC.MINISBLACK and not has_gray_profile
    if may_be_rgb and len(data_bands) in (3, 4) and alpha not in (1, 2):
        return [0, 1, 2]
    raise FileError(
        f"a TIFF with {len(data_bands)} bands that are not tagged as RGB is not supported; "
        "export one band, or red, green and blue"
    )


def full_range(page: Page, samples: Pixels) -> Pixels:
    """Stored samples as 8 or 16 bits, with black at zero. Indices stay as they are."""
    samples = samples.astype(np.uint16 if samples.itemsize == 2 else np.uint8, copy=False)
    if page.photometric == PHOTOMETRIC.PALETTE:
        return samples
    samples = at_depth(samples, samples.dtype, white=(1 << page.bitspersample) - 1)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        samples[..., 0] = ~samples[..., 0]
    return samples


def read_indexed(picture: Picture, page: Page, indices: Pixels) -> None:
    # Some programs fill the 16-bit color map with 8-bit values.
    scale = 257 if page.colormap.max() < 256 else 1
    colors = np.zeros((1, white_of(indices.dtype) + 1, 3), np.uint16)
    colors[0, : page.colormap.shape[1]] = page.colormap.T * scale
    picture.native.indices, picture.palette = indices, colors
    picture.frames = [at_depth(colors, indices.dtype)[0][indices]]


def read_direct(picture: Picture, page: Page, samples: Pixels, colors: list[int]) -> None:
    native: TiffNative = picture.native
    tagged, alpha, count = tagged_color_count(page), alpha_band(page), samples.shape[2]
    used = colors if alpha is None else [*colors, alpha]
    extras = [band for band in range(count) if band not in used]
    if alpha is not None:
        native.premultiplied = page.extrasamples[alpha - tagged] == EXTRASAMPLE.ASSOCALPHA
    if len(colors) == 3:
        native.gray_tagged_rgb, native.band_order = tagged == 1, used + extras
        unnamed = [EXTRASAMPLE.UNSPECIFIED] * (count - tagged - len(page.extrasamples))
        native.extra_kinds = [*page.extrasamples, *unnamed]
    if extras:
        native.extra_bands = samples[..., extras]
        picture.native_names.append("extra bands")
    if used != list(range(count)):
        samples = samples[..., used]
    picture.frames, picture.has_alpha = [with_channels(samples)], alpha is not None
    if native.premultiplied:
        scale_by_alpha(picture.frames[0], -1)


def joined(picture: Picture, native: TiffNative) -> tuple[Pixels, list[EXTRASAMPLE]]:
    """All the bands in the file's order, and the kind of each one after the tagged color."""
    pixels = picture.unpadded()[0]
    if native.premultiplied:
        pixels = pixels.copy()
        scale_by_alpha(pixels, 1)
    if not native.band_order:
        alpha = EXTRASAMPLE.ASSOCALPHA if native.premultiplied else EXTRASAMPLE.UNASSALPHA
        return pixels, [alpha] if picture.has_alpha else []
    if native.extra_bands is not None:
        numbers = [str(band + 1) for band in native.band_order[pixels.shape[2] :]]
        subject = (
            f"band {numbers[0]} is" if len(numbers) == 1 else f"bands {', '.join(numbers)} are"
        )
        picture.notes.append(f"{subject} left unchanged: only red, green and blue are recolored")
        pixels = np.dstack([pixels, native.extra_bands])
    if native.band_order != sorted(native.band_order):
        pixels = pixels.take(np.argsort(native.band_order), axis=2)
    return pixels, native.extra_kinds


def scale_by_alpha(pixels: Pixels, exponent: int) -> None:
    for rows in strips(pixels):
        values = to_unit(pixels[rows])
        color, alpha = values[..., :-1], values[..., -1:]
        pixels[rows, :, :-1] = from_unit(color * alpha.clip(1e-9) ** exponent, pixels.dtype)
