"""Runs the manual's commands, and redraws its pictures: `python -m examples.redraw`.

It also refreshes the output that the README and the guides show. It needs the extra `[dev]`,
and Chromium.
"""

import io
import sys
from collections.abc import Callable, Sequence
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.browser import chromium, serving, wait_for
from examples import make_inputs
from examples.pages import GUIDES, README, ROOT, refresh
from palette_bary.fitting.subject.model_files import model_folder

WIDTH, GAP, LABEL = 1200, 8, 34
GROUND, INK = "#1c1c1c", "#f0f0f0"  # Neutral, so as not to bias the eye.

Images = Sequence[Image.Image]
Panel = tuple[str, Images]  # A label, and the images under it.
Rows = Sequence[Sequence[Panel]]


def frames_of(path: Path) -> list[Image.Image]:
    """Those of a clip, or the one of a photo."""
    if path.suffix not in (".mp4", ".mov"):
        with Image.open(path) as image:
            return [image.convert("RGB")]
    import av

    with av.open(path) as container:
        return [frame.to_image() for frame in container.decode(video=0)]


def files(*patterns: str) -> Images:
    """A clip stands for its first frame."""
    paths = [path for pattern in patterns for path in sorted(Path().glob(pattern))]
    return [frames_of(path)[0] for path in paths if not path.name.startswith(".")]


def sliced(frames: Images) -> Images:
    """One picture with an upright slice of each frame, so that time runs from left to right."""
    slices = [
        np.array_split(frame, len(frames), 1)[at] for at, frame in enumerate(np.stack(frames))
    ]
    return [Image.fromarray(np.hstack(slices))]


def butted(frames: Images) -> Images:
    """Frames that overlap by half, cut in the middle of each overlap and not blended."""
    first, *middle, last = (np.array_split(frame, 4, 1) for frame in np.stack(frames))
    parts = [*first[:3], *(part for quarters in middle for part in quarters[1:3]), *last[1:]]
    return [Image.fromarray(np.hstack(parts))]


def stacked(before: Images, after: Images) -> Rows:
    return [[("Before", before)], [("After", after)]]


def beside(before: Images, after: Images) -> Rows:
    return [[("Before", before), ("After", after)]]


def screenshot(words: str) -> Images:
    with chromium() as browser, serving(*words.split()) as (_, address):
        page = browser.new_page(viewport={"width": 1280, "height": 800}, device_scale_factor=1.5)
        page.goto(address)
        wait_for(page, "final")
        return [Image.open(io.BytesIO(page.screenshot())).convert("RGB")]


PICTURES: dict[str, Callable[[], Rows]] = {
    "shoot": lambda: stacked(files("shoot/*"), files("recolored/*")),
    "exact": lambda: [[("The shoot with --exact", files("repainted/*"))]],
    "feed": lambda: stacked(files("feed/*"), files("posts/*")),
    "tune": lambda: [
        [("palette-bary tune feed/", screenshot("feed/ --strength cat.jpg=0.6 -w dogs.jpg=3"))]
    ],
    "film-look": lambda: [
        [("The still", files("still.jpg")), ("Before", files("roll/*"))],
        [("The still", files("still.jpg")), ("After", files("graded/*"))],
    ],
    "products": lambda: stacked(files("catalog/*"), files("shop/*")),
    "one-subject": lambda: stacked(files("places/*"), files("listing/*")),
    "two-cameras": lambda: [
        [(f"Camera {name.upper()}, {label}", files(f"{folder}camera-{name}/*")) for name in "ab"]
        for label, folder in (("before", ""), ("after", "matched/"))
    ],
    "two-clips": lambda: beside(files("a.mp4", "b.mov"), files("cut/a.mp4", "cut/b.mov")),
    "time-lapse": lambda: beside(sliced(files("frames/*")), sliced(files("steady/*"))),
    "panorama": lambda: beside(butted(files("panorama/*")), butted(files("even/*"))),
    "data-set": lambda: stacked(files("tiles/*"), files("normalized/*")),
    "slides": lambda: stacked(files("slides/*"), files("restained/*")),
    "saved-look": lambda: [
        [("Monday", files("monday/wide.jpg")), ("Friday, before", files("friday/*"))],
        [("Monday", files("monday/close.jpg")), ("Friday, after", files("later/*"))],
    ],
    "drifted-copies": lambda: [
        [("The originals", files("originals/*"))],
        *stacked(files("upscaled/*"), files("restored/*")),
    ],
    "copy-an-edit": lambda: [
        [("before.jpg", files("before.jpg")), ("Other photos, before", files("others/*"))],
        [("after.jpg", files("after.jpg")), ("Other photos, after", files("edited/*"))],
    ],
    "look-over": lambda: stacked(files("card/*"), files("card/[1-3].jpg", "fixed/*", "card/5.jpg")),
}


def draw_row(panels: Sequence[Panel]) -> Image.Image:
    """The images get one height, at which they fill the width."""
    images = [image for _, shown in panels for image in shown]
    room = WIDTH - GAP * (len(images) + len(panels))
    height = int(room / sum(image.width / image.height for image in images))
    row = Image.new("RGB", (WIDTH, LABEL + height + GAP), GROUND)
    left = GAP
    for label, shown in panels:
        ImageDraw.Draw(row).text((left, 7), label, INK, ImageFont.load_default(19))
        for image in shown:
            size = (round(height * image.width / image.height), height)
            row.paste(image.resize(size, Image.Resampling.LANCZOS), (left, LABEL))
            left += size[0] + GAP
        left += GAP
    return row


def main() -> None:
    if not make_inputs.HAS_VIDEO:
        sys.exit('The clips need the extra [video]: sh scripts/setup "[video]"')
    model_folder()  # Now, so that no guide's output announces its download.
    inputs = list(make_inputs.inputs())
    # The guides share a folder, as they do for a reader. The README repeats a guide's command.
    for pages in ([README], GUIDES):
        with TemporaryDirectory() as folder, chdir(folder):
            for made in inputs:
                make_inputs.save(made, Path())
            for page in pages:
                refresh(page)
            for name, rows in PICTURES.items() if pages is GUIDES else ():
                picture = Image.fromarray(np.vstack([draw_row(row) for row in rows()]))
                picture.save(ROOT / f"docs/images/{name}.jpg", quality=85, optimize=True)


if __name__ == "__main__":
    main()
