"""DINOv2, a vision model whose features say what each small square of a picture shows."""

from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from palette_bary.color.arrays import to_unit
from palette_bary.errors import UsageError
from palette_bary.fitting.subject.model_files import FILES, REPOSITORY, model_folder
from palette_bary.fitting.subject.quiet_libraries import quiet_transformers

Vectors = NDArray[np.float32]

PATCH_SIDE, FEATURE_LENGTH = 14, 384  # The model's own: in pixels, and in numbers.
# It was trained on channels that were standardized with ImageNet's means and spreads.
CHANNEL_MEANS = np.array([0.485, 0.456, 0.406], np.float32)
CHANNEL_SPREADS = np.array([0.229, 0.224, 0.225], np.float32)
USUAL_MEAN, USUAL_SPREAD = 0.45, 0.22  # Of the tones that every picture is shown with.
# NASA's portrait of Eileen Collins (public domain), and its patches from brow to chin.
FACE_SAMPLE, FACE_PATCHES = Path(__file__).with_name("face.png"), np.s_[4:10, 3:9]


class Features(NamedTuple):
    """Unit vectors: one for the whole picture, and (rows, columns, length) for its patches."""

    gist: Vectors
    patches: Vectors


def unit(vectors: NDArray[Any]) -> Vectors:
    values = vectors.astype(np.float32)
    return values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-6)


class Model:
    def __init__(self, network: Any, device: str) -> None:
        self.network, self.device = network, device

    def features(self, tones: NDArray[np.float32]) -> Features:
        """Of a gray picture whose sides are whole patches.

        It gets a standard brightness and contrast, so neither cast nor exposure steers a match.
        """
        import torch

        standard = (tones - tones.mean()) / max(float(tones.std()), 1e-4)
        shown = (USUAL_MEAN + USUAL_SPREAD * standard[..., None] - CHANNEL_MEANS) / CHANNEL_SPREADS
        with torch.inference_mode():
            batch = torch.from_numpy(shown).permute(2, 0, 1)[None].to(self.device)
            tokens = unit(self.network(batch).last_hidden_state[0].cpu().numpy())
        rows = len(tones) // PATCH_SIDE
        return Features(tokens[0].copy(), tokens[1:].reshape(rows, -1, FEATURE_LENGTH))

    @cached_property
    def face(self) -> Vectors:
        """What patches of a human face are like. One sample finds them, in any tone or light."""
        with Image.open(FACE_SAMPLE) as sample:
            patches = self.features(to_unit(np.asarray(sample))).patches
        return unit(patches[FACE_PATCHES].mean((0, 1)))


def load_model(folder: Path | None = None, device: str = "cpu") -> Model:
    """From `folder`, or else from the hub. A process loads it once.

    Raises:
        UsageError: If the extra is missing, or the model can't be had.
    """
    return model_in(model_folder(folder), device)


@cache
def model_in(folder: Path, device: str) -> Model:
    import torch

    with quiet_transformers():
        from transformers import Dinov2Model

        wrong = f"{folder} does not hold a whole copy of {REPOSITORY}; it needs {FILES}"
        try:
            network, loading = Dinov2Model.from_pretrained(
                folder,
                local_files_only=True,
                use_safetensors=True,
                dtype=torch.float32,
                output_loading_info=True,
            )
        except Exception as error:  # Each of the parsers has errors of its own.
            raise UsageError(wrong) from error
    # Weights that are missing would be made up, and the thresholds suit only this model.
    sizes = network.config.patch_size, network.config.hidden_size
    if loading["missing_keys"] or sizes != (PATCH_SIDE, FEATURE_LENGTH):
        raise UsageError(wrong)
    return Model(network.eval().to(device), device)
