from pathlib import Path

import numpy as np
import pytest

from palette_bary.pipeline.plan.groups import Group
from palette_bary.pipeline.sample.priority_sampling import PriorityQueue

WEIGHTS = [500.0] + [2.0] * 500 + [0.5] * 3000


def groups():
    return [Group(Path(f"{number}.png"), (), weight) for number, weight in enumerate(WEIGHTS)]


@pytest.mark.parametrize(("asked", "error"), [(32, 0.2), (256, 0.06), (len(WEIGHTS), 1e-9)])
def test_each_kind_of_group_keeps_its_share_of_the_weight(asked, error):
    queue = PriorityQueue(groups())
    totals = dict.fromkeys(WEIGHTS, 0)
    for group in queue.groups[:asked]:
        totals[group.weight] += queue.weight_of(group, asked)
    shares = np.divide(list(totals.values()), sum(totals.values()))
    np.testing.assert_allclose(shares, [1 / 6, 1 / 3, 1 / 2], atol=error)
    assert totals[500] == 500


def test_the_order_of_the_inputs_does_not_matter():
    given = groups()
    assert PriorityQueue(given).groups == PriorityQueue(given[::-1]).groups
