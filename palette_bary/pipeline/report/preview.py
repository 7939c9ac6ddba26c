"""The contact sheet: each image before and after, with its swatches and its point clouds."""

import unicodedata
from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
from PIL import Image

from palette_bary.color.arrays import Colors, from_unit
from palette_bary.color.palette import swatches
from palette_bary.pipeline.fit.compared import Squares
from palette_bary.pipeline.render.thumbnails import HEIGHT, PHOTO, Row

SWATCH, GAP, LABEL, CLOUD = 22, 16, 28, 250  # In pixels.
GROUND, PANEL, EDGE, INK, FAINT = "#1b1b1d", "#353538", "#66666b", "#f0f0f0", "#a8a8ad"
FADED = 56  # Of 255: how much shows of what was not compared.
# Across and up the page: gray runs upward, and the view is turned to show warm against cool.
VIEW = np.array([[0.76, -0.14, -0.62], [0.40, 0.78, 0.38]], np.float32)


def cloud(colors: Colors) -> Image.Image:
    """Points in their own colors inside the RGB cube, drawn large and shrunk to smooth them."""
    from PIL import ImageDraw

    width, height = 2 * CLOUD, 2 * (HEIGHT + SWATCH)

    def places(points: Colors) -> list[list[float]]:
        flat = (points.clip(0, 1) - 0.5) @ VIEW.T * [0.6 * width, -0.57 * height] + [
            width / 2,
            height / 2,
        ]
        return flat.tolist()

    image = Image.new("RGB", (width, height), PANEL)
    draw = ImageDraw.Draw(image)
    for edge in map(np.array, combinations(product((0, 1), repeat=3), 2)):
        if np.abs(edge[0] - edge[1]).sum() == 1:
            draw.line([(x, y) for x, y in places(edge)], EDGE, 2)
    points = np.random.default_rng(0).permutation(colors)[:5000]
    for (x, y), color in zip(places(points), from_unit(points, np.uint8).tolist(), strict=True):
        draw.ellipse((x - 2, y - 2, x + 2, y + 2), tuple(color))
    return image.reduce(2)


def photo(image: Image.Image, colors: Colors | None) -> Image.Image:
    panel = Image.new("RGB", (PHOTO, HEIGHT + SWATCH), PANEL)
    panel.paste(image, ((PHOTO - image.width) // 2, (HEIGHT - image.height) // 2))
    for place, color in enumerate(() if colors is None else swatches(colors)):
        panel.paste(
            color, (place * PHOTO // 8, HEIGHT + 2, (place + 1) * PHOTO // 8, HEIGHT + SWATCH)
        )
    return panel


def marked(image: Image.Image, compared: Sequence[Squares] | None) -> Image.Image:
    """Faded, but for the parts that were compared. Blank if those aren't known."""
    shown = np.full(image.size[::-1], 0 if compared is None else FADED, np.uint8)
    pixels_a_place, middle = np.hypot(*image.size) / 2, np.divide(image.size, 2)
    for places, radius in compared or ():
        boxes = np.stack([places - radius, places + radius], 1) * pixels_a_place + middle
        for (left, top), (right, bottom) in np.rint(boxes).clip(0).astype(int):
            shown[top:bottom, left:right] = 255
    return Image.composite(image, Image.new(image.mode, image.size, PANEL), Image.fromarray(shown))


def sheet(
    rows: Sequence[Row],
    shared: Colors | None,
    total: int,
    compared: Sequence[Sequence[Squares] | None] = (),
) -> Image.Image:
    from PIL import ImageDraw, ImageFont

    nothing = np.empty((0, 3), np.float32)
    columns = {"Before": [photo(row.before, row.old) for row in rows]}
    if rows[0].after:
        columns["After"] = [photo(row.after or row.before, row.new) for row in rows]
    if any(squares is not None for squares in compared):
        columns["Compared"] = [
            photo(marked(row.before, squares), None)
            for row, squares in zip(rows, compared, strict=True)
        ]
    columns["Colors before"] = [cloud(nothing if row.old is None else row.old) for row in rows]
    if rows[0].after:
        columns["Colors after"] = [cloud(nothing if row.new is None else row.new) for row in rows]
    else:
        columns = dict(zip(("Image", "Colors"), columns.values(), strict=True))
    if shared is not None:
        columns["Shared palette"] = [cloud(shared)] * len(rows)

    pitch, top = HEIGHT + SWATCH + LABEL + GAP // 2, GAP + LABEL + 4
    width = GAP + sum(panels[0].width + GAP for panels in columns.values())
    page = Image.new("RGB", (width, top + pitch * len(rows) + GAP // 2), GROUND)
    draw, heading, caption = (
        ImageDraw.Draw(page),
        ImageFont.load_default(20),
        ImageFont.load_default(15),
    )
    left = GAP
    for title, panels in columns.items():
        draw.text((left, GAP), title, INK, heading)
        for number, panel in enumerate(panels):
            page.paste(panel, (left, top + number * pitch))
        left += panels[0].width + GAP
    for number, row in enumerate(rows):
        # The built-in font has little beyond ASCII.
        letters = (
            letter
            for letter in unicodedata.normalize("NFKD", row.name[:80])
            if not unicodedata.combining(letter)
        )
        name = "".join(letter if " " <= letter <= "~" else "?" for letter in letters)
        draw.text((GAP, top + number * pitch + HEIGHT + SWATCH + 5), name, FAINT, caption)
    if total > len(rows):
        draw.text(
            (width - GAP, page.height - GAP),
            f"{len(rows)} of {total} images",
            FAINT,
            caption,
            anchor="rs",
        )
    return page
