"""Makes the examples' inputs: `python make_inputs.py shoot|frames|panorama|slides|edit FOLDER`."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

HERE = Path(__file__).parent


def in_light(photo: np.ndarray, gains: tuple[float, float, float]) -> Image.Image:
    """As with another exposure and white balance."""
    light = (photo / 255) ** 2.2 * gains
    return Image.fromarray(np.rint(255 * light.clip(0, 1) ** (1 / 2.2)).astype(np.uint8))


def shoot() -> dict[str, Image.Image]:
    """Three framings of one portrait."""
    photo = np.asarray(Image.open(HERE / "photos/astronaut.jpg"))
    return {
        "cool": in_light(photo[:, 30:450], (0.8, 1.02, 1.42)),
        "dark": in_light(photo[20:270, 120:330], (0.58, 0.62, 0.6)),
        "warm": in_light(photo[:400, 70:406], (1.32, 1.0, 0.66)),
    }


def frames(rng: np.random.Generator) -> list[Image.Image]:
    """Dusk falls, while the exposure jumps from frame to frame."""
    scene = np.asarray(Image.open(HERE / "rocket.jpg").reduce(2))
    gains = np.linspace(1, [0.7, 0.55, 0.6], 12) * np.exp(rng.normal(0, 0.06, (12, 1)))
    return [Image.fromarray((scene * gain).clip(0, 255).astype(np.uint8)) for gain in gains]


def panorama(rng: np.random.Generator) -> list[Image.Image]:
    """Three overlapping frames, each with its own exposure and white balance."""
    scene = np.asarray(Image.open(HERE / "photos/coffee.jpg"))
    views = (scene[:, left : left + 300] * rng.uniform(0.7, 1, 3) for left in (0, 150, 300))
    return [Image.fromarray(view.astype(np.uint8)) for view in views]


def slides(rng: np.random.Generator) -> list[Image.Image]:
    """One section, stained more or less deeply, on a white ground."""
    light = np.asarray(Image.open(HERE / "slide.jpg")) / 255
    stained = ((255 * light**depth).astype(np.uint8) for depth in rng.uniform(0.7, 1.5, (3, 3)))
    return [ImageOps.expand(Image.fromarray(slide), 60, "#f7f7f7") for slide in stained]


def edit() -> dict[str, Image.Image]:
    """A photo before and after a warm, faded grade."""
    before = Image.open(HERE / "photos/astronaut.jpg")
    after = 18 + 230 * (np.asarray(before) / 255) ** np.array([0.85, 1.0, 1.15])
    return {"before": before, "after": Image.fromarray(after.round().astype(np.uint8))}


if __name__ == "__main__":
    kind, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    if kind in ("shoot", "edit"):
        images = {"shoot": shoot, "edit": edit}[kind]().items()
    else:
        make = {"frames": frames, "panorama": panorama, "slides": slides}[kind]
        images = enumerate(make(np.random.default_rng(0)))
    for name, image in images:
        image.save(folder / f"{name}.png")
