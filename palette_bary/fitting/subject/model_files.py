"""Where the vision model's files are. This is the only code in the package that downloads."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from palette_bary.errors import UsageError
from palette_bary.fitting.subject.quiet_libraries import quiet_hub

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE_SIZES = {"config.json": 547, "model.safetensors": 88_249_960}  # In bytes, at that revision.
LIBRARIES = ("huggingface_hub", "transformers")

NO_EXTRA = "--subject needs a vision model's library: pip install 'palette-bary[subject]'"
FILES = f"{' and '.join(FILE_SIZES)} from https://huggingface.co/{REPOSITORY}"


def model_folder(
    folder: Path | None = None, on_download: Callable[[str], None] | None = None
) -> Path:
    """The user's folder, or else the hub's cache, into which the model is downloaded once.

    Raises:
        UsageError: If the extra is missing, or the model can't be had.
    """
    if not all(find_spec(library) for library in LIBRARIES):
        raise UsageError(NO_EXTRA)
    if folder is None:
        return cached_folder() or downloaded_folder(on_download)
    for name in FILE_SIZES:
        if not (folder / name).is_file():
            raise UsageError(f"--subject-model {folder} has no {name}; it needs {FILES}")
    return folder


def cached_folder() -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    for name in FILE_SIZES:
        path = try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
        if not isinstance(path, str):
            return None
    return Path(str(path)).parent


def downloaded_folder(on_download: Callable[[str], None] | None) -> Path:
    from huggingface_hub import constants, hf_hub_download

    if on_download and not constants.HF_HUB_OFFLINE:
        size = f"{sum(FILE_SIZES.values()) / 1e6:.0f} MB"
        on_download(f"{REPOSITORY} ({size}) from huggingface.co, once, to {constants.HF_HUB_CACHE}")
    try:
        with quiet_hub():
            for name in FILE_SIZES:
                # The model is public, so the user's token has no reason to leave the machine.
                path = hf_hub_download(REPOSITORY, name, revision=REVISION, token=False)
    except Exception as error:  # The hub passes on those of whichever HTTP client it uses.
        raise UsageError(
            f"--subject needs the model {REPOSITORY}, which could not be downloaded "
            f"({type(error).__name__}); go online for one run, "
            f"or give --subject-model a folder that has {FILES}"
        ) from error
    return Path(path).parent
