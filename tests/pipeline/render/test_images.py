import pickle
from pathlib import Path

import pytest
from PIL import Image

from palette_bary.color.lut import Lut, grid
from palette_bary.fitting.fit import Fit
from palette_bary.pipeline.fit.correction import correction_for
from palette_bary.pipeline.options.checking import settings_from
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.planning import plan_files
from palette_bary.pipeline.render.images import render
from palette_bary.pipeline.sample.palettes import sample_groups
from tests.helpers import photo, save


@pytest.mark.parametrize(
    ("mode", "name", "options"),
    [
        ("RGB", "a.jpg", {"strip_metadata": True}),
        ("P", "a.png", {}),
        ("L", "a.tif", {}),
        ("RGBA", "a.png", {"format": "jpeg"}),
    ],
)
def test_rendering_leaves_the_kept_picture_as_it_is(mode, name, options):
    settings = settings_from({"overwrite": True, **options}, Settings)
    plan = plan_files("match", save(Image.fromarray(photo()).convert(mode), name), settings)
    (request,) = plan.requests_for(plan.groups)
    (sample,) = sample_groups(plan.groups, settings, kept_bytes=1e9)
    correction = correction_for(request.image, sample, Fit(Lut(grid(5) ** [1, 2, 3])), settings)
    before, written = pickle.dumps(sample.picture), []
    for _ in range(2):
        assert render(request, correction, sample, settings).moved > 20
        written.append(Path(request.writer.output.path).read_bytes())
    assert written[0] == written[1] and pickle.dumps(sample.picture) == before
