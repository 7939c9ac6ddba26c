from functools import partial

import pytest

from palette_bary import (
    UsageError,
    apply,
    average,
    average_arrays,
    deflicker,
    deflicker_arrays,
    inspect,
    match_arrays,
)
from tests.helpers import contents, photo


@pytest.mark.parametrize(
    ("job", "option"),
    [
        (partial(average_arrays, [photo()] * 2), {"preview": "in/coffee.png"}),
        (partial(average_arrays, [photo()] * 2), {"dry_run": True}),
        (partial(match_arrays, [photo()], [photo()]), {"weights": [1]}),
        (partial(deflicker_arrays, [photo()] * 3), {"output": "out"}),
        (partial(deflicker, "in"), {"save_palette": "look.png"}),
        (partial(average, "in"), {"paired": True}),
        (partial(apply, "a.cube", "in"), {"only": "color"}),
        (partial(inspect, "in"), {"lut": "cube"}),
    ],
)
def test_a_function_takes_only_its_own_options(trio, job, option):
    before = contents(".")
    with pytest.raises(UsageError, match=f"no option '{next(iter(option))}'") as caught:
        job(**option)
    assert isinstance(caught.value, TypeError) and contents(".") == before


@pytest.mark.parametrize("option", ["output", "sample_mask", "preview"])
def test_an_empty_path_is_an_error(trio, option):
    with pytest.raises(UsageError, match="not an empty string"):
        average(trio, **{option: ""})
