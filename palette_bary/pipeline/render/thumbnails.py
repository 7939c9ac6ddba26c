"""An image's part of the contact sheet."""

from typing import NamedTuple

from PIL import Image

from palette_bary.color.arrays import Colors
from palette_bary.files.images.picture import Picture, on_white
from palette_bary.pipeline.render.display import Viewport, displayed

PHOTO, HEIGHT = 420, 280  # The width and height of its place there.


class Row(NamedTuple):
    name: str
    before: Image.Image
    after: Image.Image | None
    old: Colors | None = None
    new: Colors | None = None


def thumbnail(picture: Picture, full_scale: float) -> Image.Image:
    """Sized to fit its place on the sheet."""
    pixels = displayed(picture, full_scale, Viewport(PHOTO, HEIGHT))
    image = Image.fromarray(on_white(pixels) if picture.has_alpha else pixels)
    scale = min(PHOTO / image.width, HEIGHT / image.height)
    return image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))))
