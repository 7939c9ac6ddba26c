"""Sorts a TIFF's bands into color, alpha and the rest, and puts them together again."""

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from palette_bary.color.arrays import Pixels, at_depth, from_unit, strips, to_unit, white_of
from palette_bary.errors import FileError
from palette_bary.files.images.picture import Picture, with_channels
from palette_bary.files.images.tiff.native import Native
from palette_bary.files.images.tiff.pages import Page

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


def color_count(page: Page, icc: bytes | None) -> int:
    """How many of the first bands are the color. Fails if the bands can't be recolored."""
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
    data_bands = page.samplesperpixel - (alpha is not None)
    if tagged == 3 or data_bands == 1:
        return tagged
    has_gray_profile = icc is not None and icc[16:20] == b"GRAY"
    may_be_rgb = page.photometric == PHOTOMETRIC.MINISBLACK and not has_gray_profile
    if may_be_rgb and data_bands in (3, 4) and alpha not in (1, 2):
        return 3
    raise FileError(
        f"a TIFF with {data_bands} bands that are not tagged as RGB is not supported; "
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


def read_direct(picture: Picture, page: Page, samples: Pixels, color_bands: int) -> None:
    native: Native = picture.native
    tagged, alpha = tagged_color_count(page), alpha_band(page)
    native.gray_tagged_rgb = tagged != color_bands
    used = list(range(color_bands))
    if alpha is not None:
        used.append(alpha)
        native.extras_before_alpha = alpha - color_bands
        native.premultiplied = page.extrasamples[alpha - tagged] == EXTRASAMPLE.ASSOCALPHA
    if len(used) < samples.shape[2]:
        native.extra_bands = np.delete(samples, used, 2)
        picture.native_names.append("extra bands")
        samples = samples[..., used]
    picture.frames, picture.has_alpha = [with_channels(samples)], alpha is not None
    if native.premultiplied:
        scale_by_alpha(picture.frames[0], -1)


def joined(picture: Picture, native: Native) -> tuple[Pixels, list[EXTRASAMPLE]]:
    """All the bands in the file's order, and the kind of each one after the color."""
    pixels = picture.unpadded()[0]
    color_bands = pixels.shape[2] - picture.has_alpha
    kinds = []
    if picture.has_alpha:
        kinds = [EXTRASAMPLE.ASSOCALPHA if native.premultiplied else EXTRASAMPLE.UNASSALPHA]
    if native.premultiplied:
        pixels = pixels.copy()
        scale_by_alpha(pixels, 1)
    if native.extra_bands is None:
        return pixels, kinds
    before, after = np.split(native.extra_bands, [native.extras_before_alpha], axis=2)
    pixels = np.dstack([pixels[..., :color_bands], before, pixels[..., color_bands:], after])
    unspecified = [EXTRASAMPLE.UNSPECIFIED]
    kinds = unspecified * before.shape[2] + kinds + unspecified * after.shape[2]
    numbers = [
        str(number) for number, kind in enumerate(kinds, color_bands + 1) if kind in unspecified
    ]
    subject = f"band {numbers[0]} is" if len(numbers) == 1 else f"bands {', '.join(numbers)} are"
    picture.notes.append(f"{subject} left unchanged: only red, green and blue are recolored")
    return pixels, kinds


def scale_by_alpha(pixels: Pixels, exponent: int) -> None:
    for rows in strips(pixels):
        values = to_unit(pixels[rows])
        color, alpha = values[..., :-1], values[..., -1:]
        pixels[rows, :, :-1] = from_unit(color * alpha.clip(1e-9) ** exponent, pixels.dtype)
