"""Makes the inputs of every guide from the photos here: `python examples/make_inputs.py FOLDER`."""

import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.color import hsv2rgb, rgb2hsv

PHOTOS = Path(__file__).parent / "photos"
HAS_VIDEO = find_spec("av") is not None
LUMA = np.array([0.2126, 0.7152, 0.0722])

# Gains on linear red, green and blue. Together, the four casts about cancel.
SHADE, BULB = (0.8, 1.0, 1.42), (1.3, 1.0, 0.64)
DIM, TUBE = (0.68, 0.64, 0.76), (1.2, 1.4, 1.2)


class Input(NamedTuple):
    """Pixels run from 0 to 1. A clip has one more axis, for its frames."""

    path: str
    pixels: np.ndarray
    truth: np.ndarray | None = None  # What a perfect result would be, for the tests.


@cache
def photo(name: str, box: tuple[int, int, int, int] | None = None, width: int = 0) -> np.ndarray:
    with Image.open(PHOTOS / f"{name}.jpg") as whole:
        image = whole.crop(box)
    if width:
        size = (width, round(width * image.height / image.width))
        image = image.resize(size, Image.Resampling.LANCZOS)
    return np.asarray(image, np.float32) / 255


def in_light(pixels: np.ndarray, gains) -> np.ndarray:
    """As with another exposure and white balance."""
    return (pixels * np.float32(gains) ** (1 / 2.2)).clip(0, 1)


def saturated(pixels: np.ndarray, amount: float) -> np.ndarray:
    gray = (pixels @ LUMA)[..., None]
    return (gray + amount * (pixels - gray)).clip(0, 1)


def as_film(pixels: np.ndarray) -> np.ndarray:
    """Lifted teal shadows, cream highlights and muted color."""
    muted = saturated(pixels, 0.75)
    curved = muted + 0.35 * (muted * muted * (3 - 2 * muted) - muted)
    black, white = np.array([0.06, 0.12, 0.15]), np.array([0.98, 0.93, 0.8])
    return black + (white - black) * curved ** np.array([0.88, 0.97, 1.0])


def as_edited(pixels: np.ndarray) -> np.ndarray:
    """Warm, and a little faded."""
    return 0.03 + 0.95 * saturated(pixels, 0.9) ** np.array([0.78, 0.94, 1.14])


def shoot() -> Iterator[Input]:
    """Four framings of one portrait."""
    frames = {
        "1-shade": ((30, 0, 440, 512), SHADE),
        "2-dim": ((115, 10, 331, 280), DIM),
        "3-bulb": ((70, 0, 390, 400), BULB),
        "4-tube": ((90, 0, 362, 340), TUBE),
    }
    for name, (box, gains) in frames.items():
        truth = 0.94 * photo("astronaut", box, 360)
        yield Input(f"shoot/{name}.jpg", in_light(truth, gains), truth)


def feed() -> Iterator[Input]:
    """Unrelated photos, each in a light of its own."""
    posts = {
        "cat": (photo("chelsea", (70, 0, 370, 300), 400), (0.55, 0.72, 1.0)),
        "dogs": (photo("dogs", (120, 120, 720, 720), 400), (0.9, 1.05, 1.4)),
        "portrait": (photo("astronaut", (40, 0, 440, 400)), (0.85, 1.08, 0.85)),
        "room": (photo("room", (0, 130, 600, 730), 400), (1.5, 1.25, 0.9)),
    }
    for name, (truth, gains) in posts.items():
        yield Input(f"feed/{name}.jpg", in_light(truth, gains))


def film() -> Iterator[Input]:
    """A graded still, and photos of other things as they were shot."""
    yield Input("still.jpg", as_film(photo("room", (0, 130, 600, 730), 400)))
    roll = {
        "dogs": photo("dogs", (120, 120, 720, 720), 400),
        "peaks": photo("peaks", (200, 0, 800, 600), 400),
        "portrait": photo("astronaut", (40, 0, 440, 400)),
    }
    for name, pixels in roll.items():
        yield Input(f"roll/{name}.jpg", pixels, as_film(pixels))


def catalog() -> Iterator[Input]:
    """One bowl, cut out, in four glazes on a paper backdrop."""
    bowl = np.pad(photo("bowl", width=330), ((55, 62), (0, 30), (0, 0)), "edge")
    bowl = bowl[:, 20:]
    red = bowl[..., 0] - bowl[..., 1] > 0.5 * bowl[..., 0]
    red[:58], red[276:], red[:, 310:] = False, False, False
    outline = ndimage.binary_opening(ndimage.binary_fill_holes(red), iterations=3)
    cover = ndimage.gaussian_filter(ndimage.binary_erosion(outline).astype(float), 0.7)[..., None]
    fig = ndimage.binary_fill_holes(
        ndimage.binary_closing(outline & (bowl[..., 1] > 0.42), None, 4)
    )
    fig = ndimage.gaussian_filter(ndimage.binary_opening(fig, None, 5).astype(float), 1)[..., None]
    shadow = ndimage.gaussian_filter(np.roll(cover, (10, -6), (0, 1)), (8, 8, 0))
    paper = np.linspace(0.84, 0.78, len(bowl))[:, None, None] * (1 - 0.45 * shadow)
    glazes = {  # A turn of the hue, and the light.
        "blue": (0.56, BULB),
        "green": (0.36, DIM),
        "red": (0, SHADE),
        "yellow": (0.1, TUBE),
    }
    for name, (turn, gains) in glazes.items():
        hsv = rgb2hsv(bowl)
        glaze = hsv2rgb(np.dstack([(hsv[..., 0] + turn) % 1, hsv[..., 1], hsv[..., 2]]))
        glaze = saturated(glaze, 0.7) * (0.7 if name == "green" else 0.92) if turn else bowl
        truth = paper + cover * (glaze + fig * (bowl - glaze) - paper)
        yield Input(f"catalog/{name}.jpg", in_light(truth, gains), truth)


def cup_in(place: str, turn: float = 0, zoom: float = 1, middle=(240, 200)):
    """The cup and saucer, cut out and set down in another photo, and where they are."""
    cup = photo("coffee", width=600)
    outline = cv2.ellipse(np.zeros(cup.shape[:2], "f4"), (278, 225), (200, 165), 0, 0, 360, 1, -1)
    cv2.circle(outline, (290, 115), 100, 1, -1)
    motion = cv2.getRotationMatrix2D((280, 205), turn, 0.65 * zoom)
    motion[:, 2] += np.subtract(middle, (280, 205))
    cover = cv2.warpAffine(outline, motion, (480, 400))[..., None]
    ground = cv2.resize(photo(place), (480, 400), interpolation=cv2.INTER_AREA)
    picture = ground + cover * (cv2.warpAffine(cup, motion, (480, 400)) - ground)
    return 0.8 * picture, cover[..., 0] > 0.5


def places() -> Iterator[Input]:
    """One cup in three places, and a photo without it."""
    shots = {
        "autumn": (cup_in("autumn")[0], BULB),
        "peaks": (cup_in("peaks", -10, 1.1)[0][:, ::-1], SHADE),
        "stream": (cup_in("stream", 12, 0.85, (300, 220))[0], (0.96, 1.0, 1.1)),
    }
    for name, (truth, gains) in shots.items():
        yield Input(f"places/{name}.jpg", in_light(truth, gains), truth)
    yield Input("places/cat.jpg", photo("chelsea", (45, 0, 405, 300), 480))


def first_camera(pixels: np.ndarray) -> np.ndarray:
    return in_light(pixels**1.1, (1.15, 1.0, 0.8))


def second_camera(pixels: np.ndarray) -> np.ndarray:
    return in_light(pixels**0.9, (0.82, 1.0, 1.25))


def cameras() -> Iterator[Input]:
    """Two cameras cover one room, each with framings of its own."""
    boxes = {
        ("camera-a", first_camera): [(0, 0, 600, 750), (60, 340, 500, 890)],
        ("camera-b", second_camera): [(40, 200, 600, 899), (130, 0, 590, 575)],
    }
    for (folder, camera), framings in boxes.items():
        for number, box in enumerate(framings, 1):
            truth = photo("room", box, 320)
            yield Input(f"{folder}/{number}.jpg", camera(truth), truth)


def clips() -> Iterator[Input]:
    """A wide pan and a close one, by the same two cameras."""
    wide, close = photo("dogs", width=530), photo("dogs", width=620)
    wide = np.stack([wide[60:420, 4 * step :][:, :480] for step in range(12)])
    close = np.stack([close[105 + 2 * step :, 40:520][:360] for step in range(12)])
    yield Input("a.mp4", first_camera(wide), wide)
    yield Input("b.mov", second_camera(close), close)


def time_lapse() -> Iterator[Input]:
    """Dusk falls, while the exposure jumps from frame to frame."""
    dusk = np.linspace(1, [0.55, 0.42, 0.5], 24)
    truth = np.stack([in_light(photo("peaks", width=600), 0.85 * gains) for gains in dusk])
    flicker = np.exp(np.random.default_rng(0).normal(0, 0.16, len(dusk)))
    frames = np.stack([in_light(*pair) for pair in zip(truth, flicker, strict=True)])
    for number, pair in enumerate(zip(frames, truth, strict=True)):
        yield Input(f"frames/{number:02}.jpg", *pair)
    if HAS_VIDEO:
        yield Input("dusk.mp4", frames[:, ::2, ::2], truth[:, ::2, ::2])


def panorama() -> Iterator[Input]:
    """Four frames that overlap by half, each with its own exposure and white balance."""
    lights = [(0.62, 0.64, 0.7), (0.95, 0.86, 0.7), (0.62, 0.72, 0.92), (0.9, 0.92, 0.86)]
    for number, gains in enumerate(lights):
        truth = photo("autumn")[30:450, 180 * number :][:, :360]
        yield Input(f"panorama/{number + 1}.jpg", in_light(truth, gains), truth)


def tiles() -> Iterator[Input]:
    """Parts of one photo, each with a random exposure, cast and gamma."""
    rng = np.random.default_rng(1)
    for number in range(6):
        tile = photo("stream")[250 * (number // 3) :, 250 * (number % 3) :][:250, :250]
        gains = np.exp(rng.normal(-0.1, 0.2) + rng.normal(0, 0.2, 3))
        yield Input(f"tiles/{number}.png", in_light(tile ** rng.uniform(0.75, 1.2), gains))


def slides() -> Iterator[Input]:
    """Round cores of one section on a white ground, stained more or less deeply."""
    radius = np.hypot(*np.ogrid[-180:180, -180:180])
    core = (165 - radius).clip(0, 1)[..., None]
    depths = [(0.6, 0.62, 0.6), (1.45, 1.4, 1.3), (0.8, 1.1, 0.95), (1.25, 1.0, 0.8)]
    for number, depth in enumerate(depths):
        section = photo("slide")[120 * (number // 2) :, 120 * (number % 2) :][:360, :360]
        stained, truth = (0.97 + core * (each - 0.97) for each in (section**depth, section))
        yield Input(f"slides/{number}.png", stained, truth)


def two_days() -> Iterator[Input]:
    """One place on a warm day, and again in worse light."""
    framings = {
        "monday/wide": ((0, 120, 900, 720), (1.22, 1.04, 0.82)),
        "monday/close": ((90, 165, 810, 645), (1.3, 1.15, 0.9)),
        "friday/1": ((60, 150, 840, 670), (0.72, 0.9, 1.25)),
        "friday/2": ((0, 160, 750, 660), (0.55, 0.62, 0.58)),
    }
    for name, (box, gains) in framings.items():
        plain = photo("dogs", box, 480)
        yield Input(f"{name}.jpg", in_light(plain, gains), in_light(plain, (1.26, 1.1, 0.86)))


def copies() -> Iterator[Input]:
    """Small originals, and copies at twice the size whose colors have drifted."""
    drifts = {
        "coffee": (1.15, 0.85, 0.75),
        "dandelions": (1.1, 0.85, 0.7),
        "rocket": (0.8, 0.9, 1.2),
    }
    for name, gammas in drifts.items():
        truth = photo(name, width=480)
        yield Input(f"originals/{name}.jpg", photo(name, width=240))
        yield Input(f"upscaled/{name}.png", 0.03 + 0.95 * saturated(truth, 0.85) ** gammas, truth)


def edit() -> Iterator[Input]:
    """A photo before and after an edit, and others that are still to be edited."""
    before = photo("autumn", width=510)
    yield Input("before.jpg", before)
    yield Input("after.jpg", as_edited(before))
    for name in ("peaks", "stream"):
        yield Input(f"others/{name}.jpg", photo(name, width=510), as_edited(photo(name, width=510)))


def card() -> Iterator[Input]:
    """Five frames of one view. One was shot with the wrong white balance."""
    for number, exposure in enumerate([1, 0.94, 1.05, 1, 0.97]):
        frame = photo("dandelions", (30 + 8 * number, 0, 530 + 8 * number, 500), 300)
        gains = (0.6, 0.95, 1.9) if number == 3 else exposure
        yield Input(f"card/{number + 1}.jpg", in_light(frame, gains), frame)


def inputs() -> Iterator[Input]:
    for make in (shoot, feed, film, catalog, places, cameras, time_lapse, panorama):
        yield from make()
    for make in (tiles, slides, two_days, copies, edit, card):
        yield from make()
    if HAS_VIDEO:
        yield from clips()


def save_clip(frames: np.ndarray, path: Path) -> None:
    import av

    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=24, options={"crf": "14"})
        stream.codec_context.height, stream.codec_context.width = frames.shape[1:3]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())


def save(made: Input, folder: Path) -> None:
    path, pixels = folder / made.path, np.rint(255 * made.pixels).astype(np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    if pixels.ndim == 4:
        save_clip(pixels, path)
    else:
        Image.fromarray(pixels).save(path, quality=95, subsampling=0, compress_level=1)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for made in inputs():
        save(made, Path(sys.argv[1]))
