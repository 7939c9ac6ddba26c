"""RGB color spaces, and conversion to and from the working space."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, ColorMap, Colors
from palette_bary.errors import FileError

Primaries = tuple[float, ...]
"""x and y of white, red, green and blue."""

D65 = (0.3127, 0.3290)
BT709 = (*D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
ADOBE = (*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
PROPHOTO = (0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001)
P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
SMPTE170 = (*D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)

# Code points of ITU-T H.273, which PNG's cICP chunk and HEIF's nclx box use. 2 is "unspecified".
CICP_PRIMARIES = {
    1: BT709,
    2: BT709,
    5: (*D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    6: SMPTE170,
    7: SMPTE170,
    9: (*D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *P3),
    12: (*D65, *P3),
}
# None is the sRGB curve, which is also how viewers show stills with the video curves.
CICP_GAMMAS = {1: None, 2: None, 6: None, 13: None, 14: None, 15: None, 4: 2.2, 5: 2.8, 8: 1.0}
CICP_HDR = {16: "PQ", 18: "HLG"}
# Older HDR profiles have no cicp tag, and say what they are only in their description.
HDR_NAMES = re.compile(rb"2100[ _;-]{1,3}(PQ|HLG)|ST[ ._-]?2084")
# For `inverted`: its most rounds, the step that measures a slope, and the move at which it stops.
NEWTON_ROUNDS, NUDGE, DAMPING, SETTLED = 16, np.float32(1 / 256), 1e-3, 0.05 / LEVELS
RAMP = np.linspace(0, 1, 1024, dtype=np.float32)  # Where a profile's tone curve is sampled.


def linearize(values: Colors) -> Colors:
    """By sRGB's curve, mirrored about 0."""
    size = np.abs(values)
    return np.copysign(
        np.where(size > 0.04045, ((size + 0.055) / 1.055) ** 2.4, size / 12.92), values
    )


def encode(light: Colors) -> Colors:
    size = np.abs(light)
    return np.copysign(
        np.where(size > 0.0031308, 1.055 * size ** (1 / 2.4) - 0.055, size * 12.92), light
    )


def matrix_profile(primaries: Primaries, curve: float | Colors | None) -> bytes:
    """An ICC profile. The curve is a gamma, the light at each RAMP value, or None for sRGB's."""
    white, *colors = ([x, y, 1.0] for x, y in zip(primaries[::2], primaries[1::2], strict=True))
    gamma = curve if isinstance(curve, float) else None
    table = None if gamma else linearize(RAMP) if curve is None else curve
    profile = imagecodecs.cms_profile(
        "rgb",
        whitepoint=white,
        primaries=np.ravel(colors).tolist(),
        gamma=gamma,
        transferfunction=table,
    )
    # A fixed creation date, so that the same run gives the same bytes.
    return profile[:24] + bytes.fromhex("07d0 0001 0001 0000 0000 0000") + profile[36:]


@cache
def linear_srgb() -> bytes:
    return matrix_profile(BT709, 1.0)


def transform(values: Colors, source: bytes, target: bytes, kind: str = "rgb") -> Colors:
    rows = np.ascontiguousarray(values, np.float32).reshape(
        (1, -1, 3) if kind == "rgb" else (1, -1)
    )
    try:
        result: NDArray[np.float32] = imagecodecs.cms_transform(
            rows, source, target, colorspace=kind, outcolorspace="rgb", outdtype="float32", intent=1
        )
    except imagecodecs.CmsError as error:
        raise FileError("its ICC profile is damaged; assign a profile in an editor") from error
    return result.reshape(values.shape if kind == "rgb" else (*values.shape, 3))


@lru_cache(32)
def is_one_way(icc: bytes) -> bool:
    """Scanner and camera profiles often have a table from the device's values, but none back."""
    try:
        transform(np.zeros((1, 3), np.float32), linear_srgb(), icc)
    except FileError:
        return True
    return False


def inverted(function: ColorMap, targets: Colors) -> Colors:
    """The values in 0..1 that `function` takes to the targets, by Newton's method.

    A target that is out of reach ends on the nearest face of the cube, as if it were clipped.
    """
    wanted = targets.reshape(-1, 3)
    values, moving = wanted.clip(0.1, 0.9).astype(np.float32), np.arange(len(wanted))
    for round_number in range(NEWTON_ROUNDS):
        old = values[moving]
        reached = function(old)
        # Row c holds the slopes along channel c, measured toward the middle of the cube.
        nudges = np.where(old < 0.5, NUDGE, -NUDGE)[..., None]
        nudged = old[:, None] + nudges * np.eye(3, dtype=np.float32)
        slopes = (function(nudged) - reached[:, None]) / nudges
        # Least squares with a little damping still gives a step where the table is flat.
        normal = slopes @ slopes.swapaxes(1, 2) + DAMPING * np.eye(3)
        steps = np.linalg.solve(normal, slopes @ (wanted[moving] - reached)[..., None])[..., 0]
        longest_step = 0.4 * 0.75**round_number  # Shrinking, so that no value bounces forever.
        values[moving] = (old + steps.clip(-longest_step, longest_step)).clip(0, 1)
        moving = moving[np.abs(values[moving] - old).max(1) > SETTLED]
        if not len(moving):
            break
    return values.reshape(targets.shape)


@dataclass(frozen=True)
class ColorSpace:
    """An RGB space, given by an ICC profile. Without one it is sRGB."""

    icc: bytes | None = None

    def to_working(self, colors: Colors) -> Colors:
        return encode(transform(colors, self.icc, linear_srgb())) if self.icc else colors

    def from_working(self, colors: Colors) -> Colors:
        if not self.icc:
            return colors
        if is_one_way(self.icc):
            return inverted(self.to_working, colors)
        return transform(linearize(colors), linear_srgb(), self.icc)

    @property
    def is_linear(self) -> bool:
        """Whether the shadows are squeezed into too few values for an evenly spaced LUT."""
        return bool(self.to_working(np.full((1, 3), 1 / 64, np.float32)).mean() > 4 / 64)


SRGB = ColorSpace()


@lru_cache(32)
def from_icc(icc: bytes) -> ColorSpace:
    """A gray profile becomes the RGB space with its tone curve."""
    kind = icc[16:20]
    if kind == b"GRAY":
        icc = matrix_profile(BT709, transform(RAMP, icc, linear_srgb(), "gray")[:, 1].clip(0, 1))
    elif kind != b"RGB ":
        raise FileError("its ICC profile is damaged, or is not for RGB; assign an RGB profile")
    tags = icc[132 : 132 + 12 * int.from_bytes(icc[128:132])]  # The table after ICC's header.
    for entry in (tags[start : start + 12] for start in range(0, len(tags), 12)):
        if entry[:4] == b"cicp":
            start = int.from_bytes(entry[4:8])
            refuse_hdr(int.from_bytes(icc[start + 9 : start + 10]))
    if named := HDR_NAMES.search(icc.replace(b"\0", b"")):
        refuse_hdr(18 if b"HLG" in named[0] else 16)
    space = ColorSpace(icc)
    probe = np.random.default_rng(0).uniform(0.02, 0.98, (256, 3)).astype(np.float32)
    seen = space.to_working(probe)
    if is_one_way(icc):
        errors = np.abs(space.from_working(seen) - probe).max(1) * LEVELS
        if np.quantile(errors, 0.9) > 1:
            raise FileError(
                "its ICC profile only converts from the scanner's values, and can't be reversed; "
                "convert the image to a working space such as Adobe RGB"
            )
    # The many sRGB profiles differ by rounding. Taking them as sRGB is faster, and never clips.
    gaps = np.abs(seen - probe) * LEVELS
    return SRGB if gaps.mean() < 0.15 and gaps.max() < 1.5 else space


def from_primaries(primaries: Primaries, gamma: float | None) -> ColorSpace:
    return from_icc(matrix_profile(primaries, gamma))


def refuse_hdr(transfer: int) -> None:
    if transfer in CICP_HDR:
        raise FileError(f"{CICP_HDR[transfer]} HDR is not supported; export an SDR 16-bit TIFF")


def from_cicp(primaries: int, transfer: int) -> ColorSpace:
    refuse_hdr(transfer)
    if primaries not in CICP_PRIMARIES or transfer not in CICP_GAMMAS:
        raise FileError(
            f"its color space (CICP {primaries}/{transfer}) is not supported; export a 16-bit TIFF"
        )
    return from_primaries(CICP_PRIMARIES[primaries], CICP_GAMMAS[transfer])
