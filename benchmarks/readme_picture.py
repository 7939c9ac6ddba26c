"""Draws the README's picture from the example photos: `python -m benchmarks.readme_picture`."""

import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageFont

from examples.make_inputs import in_light, shoot
from palette_bary import average_arrays

HEIGHT, GAP, LABEL, BETWEEN_SETS = 250, 6, 34, 30
GROUND, INK = "#1b1b1d", "#f0f0f0"


def unlike_photos() -> list[np.ndarray]:
    """Each in a light of its own: in the shade, under a bulb, and under a fluorescent tube."""
    photos = [
        in_light(skimage.data.chelsea()[:, 60:380], (0.62, 0.95, 1.7)),
        in_light(skimage.data.stereo_motorcycle()[0][:, 110:640], (1.25, 0.95, 0.5)),
        in_light(skimage.data.astronaut()[:360, 60:420], (0.72, 0.95, 0.7)),
    ]
    return [np.asarray(photo) for photo in photos]


def main() -> None:
    sets = {
        "One shoot": [np.asarray(photo) for photo in shoot().values()],
        "Unlike photos": unlike_photos(),
    }
    rows = {"before": None, "palette-bary average": True, "with --exact": False}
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
