"""Draws the README's picture from scikit-image's photos: `python -m benchmarks.readme_picture`."""

import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageFont

from palette_bary import average_arrays

HEIGHT, GAP, LABEL, BETWEEN_SETS = 250, 6, 34, 30
GROUND, INK = "#1b1b1d", "#f0f0f0"


def shoot() -> list[np.ndarray]:
    """Three framings of one portrait: too cool, too dark and too warm."""
    light = (skimage.data.astronaut() / 255) ** 2.2
    framings = [light[:, 30:450], light[20:270, 120:330], light[:400, 70:406]]
    gains = [(0.8, 1.02, 1.42), (0.58, 0.62, 0.6), (1.32, 1.0, 0.66)]
    return [
        np.rint(255 * (frame * gain).clip(0, 1) ** (1 / 2.2)).astype(np.uint8)
        for frame, gain in zip(framings, gains, strict=True)
    ]


def unlike_photos() -> list[np.ndarray]:
    return [
        skimage.data.chelsea()[:, 60:380],
        skimage.data.coffee()[:, 75:500],
        skimage.data.stereo_motorcycle()[0][:, 110:640],
    ]


def main() -> None:
    sets = {"One shoot": shoot(), "Unlike photos": unlike_photos()}
    rows = {"before": None, "average --natural": True, "average (exact)": False}
    page = Image.new("RGB", (3000, len(rows) * (HEIGHT + LABEL) + 2 * GAP), GROUND)
    draw, font, left = ImageDraw.Draw(page), ImageFont.load_default(20), 2 * GAP
    for title, images in sets.items():
        for row, (label, natural) in enumerate(rows.items()):
            top, right = LABEL + row * (HEIGHT + LABEL), left
            draw.text((left, top - 27), label if row else f"{title}, {label}", INK, font)
            for pixels in images if natural is None else average_arrays(images, natural=natural):
                size = (pixels.shape[1] * HEIGHT // pixels.shape[0], HEIGHT)
                page.paste(Image.fromarray(pixels).resize(size), (right, top))
                right += size[0] + GAP
        left = right + BETWEEN_SETS
    width = left - BETWEEN_SETS + GAP
    page.crop((0, 0, width, page.height)).save("docs/images/before-after.jpg", quality=90)


if __name__ == "__main__":
    main()
