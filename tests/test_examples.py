import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, needs


@pytest.mark.parametrize(
    ("recipe", "result"),
    [
        ("consistent_shoot.sh", "after/warm.png"),
        ("saved_look.sh", "later/rocket.jpg"),
        ("copy_an_edit.sh", "edited/coffee.jpg"),
        ("panorama.sh", "even/2.png"),
        ("time_lapse.sh", "steady/11.png"),
        ("stain_normalization.sh", "normalized/2.png"),
        pytest.param("two_cameras.sh", "matched/cool.mov", marks=needs("ffmpeg")),
        pytest.param("steady_clip.sh", "steady/flickering.mp4", marks=needs("ffmpeg")),
        ("python_api.py", "api/coffee.png"),
    ],
)
def test_recipe(recipe, result):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    runner = sys.executable if recipe.endswith(".py") else "sh"
    subprocess.run(
        [runner, ROOT / "examples/recipes" / recipe], env=os.environ | {"PATH": path}, check=True
    )
    assert Path("recolored", result).stat().st_size > 1000
