"""Which groups of a large set are asked about its palette, and what each one's answer weighs.

This is priority sampling (Duffield, Lund and Thorup 2007). Any number of groups from the front of
the queue is a fair sample: a heavy one is sure to be in it, and a light one stands for its like.
"""

from collections.abc import Sequence

import numpy as np

from palette_bary.files.finding import natural_key
from palette_bary.pipeline.plan.groups import Group


class PriorityQueue:
    """The order depends on the groups' names and weights, and not on the order they came in."""

    def __init__(self, groups: Sequence[Group]) -> None:
        by_name = sorted(groups, key=lambda group: natural_key(group.name))
        chances = (np.random.default_rng(0).permutation(len(groups)) + 1) / len(groups)
        priorities = np.array([group.weight for group in by_name]) / chances
        order = np.argsort(-priorities, kind="stable")
        self.groups = [by_name[index] for index in order]
        self._priorities: list[float] = priorities[order].tolist()

    def weight_of(self, group: Group, asked: int) -> float:
        """With only so many asked, it also speaks for some that are not."""
        return max(group.weight, self._priorities[asked] if asked < len(self.groups) else 0)
