"""DINOv2, a vision model whose features say what each small square of a picture shows."""

from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import to_unit
from palette_bary.errors import UsageError
from palette_bary.fitting.subject.model_files import FILES, REPOSITORY
from palette_bary.fitting.subject.quiet_libraries import quiet_transformers

Vectors = NDArray[np.float32]

PATCH_SIDE, FEATURE_LENGTH = 14, 384  # The model's own: in pixels, and in numbers.
# It was trained on channels that were standardized with ImageNet's means and spreads.
CHANNEL_MEANS = np.array([0.485, 0.456, 0.406], np.float32)
CHANNEL_SPREADS = np.array([0.229, 0.224, 0.225], np.float32)
USUAL_MEAN, USUAL_SPREAD = 0.45, 0.22  # Of the tones that every picture is shown with.
# The head in the portrait that comes with scikit-image, and its patches from brow to chin.
HEAD, FACE_PATCHES = np.s_[30:198, 140:308], np.s_[4:10, 3:9]


class Features(NamedTuple):
    """Unit vectors: one for the whole picture, and (rows, columns, length) for its patches."""

    gist: Vectors
    patches: Vectors


def unit(vectors: NDArray[Any]) -> Vectors:
    values = vectors.astype(np.float32)
    return values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-6)


class Model:
    """`face` is what patches of a human face are like. One sample finds them, in any tone."""

    def __init__(self, network: Any, device: str) -> None:
        from skimage.data import astronaut

        self.network, self.device = network, device
        head = self.features(to_unit(astronaut()[HEAD]).mean(2))
        self.face = unit(head.patches[FACE_PATCHES].mean((0, 1)))

    def features(self, tones: NDArray[np.float32]) -> Features:
        """Of a gray picture whose sides are whole patches.

        It gets a standard brightness and contrast, so neither cast nor exposure steers a match.
        """
        import torch

        from palette_bary.transport.devices import plain_modes

        standard = (tones - tones.mean()) / max(float(tones.std()), 1e-4)
        shown = (USUAL_MEAN + USUAL_SPREAD * standard[..., None] - CHANNEL_MEANS) / CHANNEL_SPREADS
        with plain_modes():
            batch = torch.from_numpy(shown).permute(2, 0, 1)[None].to(self.device)
            tokens = unit(self.network(batch).last_hidden_state[0].cpu().numpy())
        rows = len(tones) // PATCH_SIDE
        return Features(tokens[0].copy(), tokens[1:].reshape(rows, -1, FEATURE_LENGTH))


@cache
def load_model(folder: Path, device: str) -> Model:
    """Raises UsageError if the folder holds something else."""
    network = network_in(folder)
    return Model(network if device == "cpu" else deepcopy(network).to(device), device)


@cache
def network_in(folder: Path) -> Any:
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
    return network.eval()
