"""For a sequence's preview: plots of brightness and tint over time, before and after."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from palette_bary.color.arrays import LEVELS
from palette_bary.color.palette import LUMA
from palette_bary.pipeline.report.preview import FAINT, GAP, GROUND, INK, LABEL, PANEL

MEASURES: dict[str, NDArray[Any]] = {
    "Brightness": LUMA,
    "Warm against cool (red - blue)": np.array([1, 0, -1]),
    "Green against magenta": np.array([-0.5, 1, -0.5]),
}
BEFORE, AFTER = "#8d8d94", "#ffb454"
PLOT_HEIGHT, AXIS_WIDTH, INSET = 130, 52, 10
LEAST_RANGE = 4.0  # In levels, so that a steady line doesn't look wild.
ZOOM = 2  # Lines are drawn large and shrunk, to smooth them.


def timeline(numbers: list[int], means: NDArray[np.float64], width: int) -> Image.Image:
    """`means` is (frames, before and after, 3): the mean color of the frame of each number."""
    pitch = LABEL + PLOT_HEIGHT + GAP // 2
    page = Image.new("RGB", (width, GAP + pitch * len(MEASURES) + LABEL), GROUND)
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(15)
    left, right = GAP + AXIS_WIDTH, width - GAP
    for row, (title, direction) in enumerate(MEASURES.items()):
        values, top = means @ direction * LEVELS, GAP + LABEL + row * pitch
        margin = max(0, LEAST_RANGE - np.ptp(values)) / 2
        low, high = values.min() - margin, values.max() + margin
        page.paste(plot(numbers, (values - low) / (high - low), right - left), (left, top))
        draw.text((left, top - 22), f"{title}, in levels", INK, font)
        draw.text((left - 6, top + INSET), f"{high:.0f}", FAINT, font, anchor="rm")
        draw.text((left - 6, top + PLOT_HEIGHT - INSET), f"{low:.0f}", FAINT, font, anchor="rm")
    draw.text((right - 50, GAP + LABEL - 22), "before", BEFORE, font, anchor="ra")
    draw.text((right, GAP + LABEL - 22), "after", AFTER, font, anchor="ra")
    bottom = page.height - LABEL
    draw.text((left, bottom), f"frame {numbers[0]}", FAINT, font)
    draw.text((right, bottom), f"frame {numbers[-1]}", FAINT, font, anchor="ra")
    return page


def plot(numbers: list[int], heights: NDArray[np.float64], width: int) -> Image.Image:
    """`heights` is (frames, 2), from 0 to 1."""
    panel = Image.new("RGB", (ZOOM * width, ZOOM * PLOT_HEIGHT), PANEL)
    across = np.interp(numbers, (numbers[0], numbers[-1]), (INSET, width - INSET))
    for line, color in zip(heights.T, (BEFORE, AFTER), strict=True):
        down = np.interp(line, (0, 1), (PLOT_HEIGHT - INSET, INSET))
        points = ZOOM * np.stack([across, down], 1)
        ImageDraw.Draw(panel).line(points.ravel().tolist(), color, 2 * ZOOM, "curve")
    return panel.reduce(ZOOM)
