"""What the page can set, and the options that say the same."""

import os
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from palette_bary.pipeline.options.by_name import THE_REST
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import Group

PALETTE_NAME = "palette.png"


@dataclass(frozen=True)
class Choices:
    """The rest are the options of the same names.

    Attributes:
        weights, strengths: One for each group. A strength of None is the set's.
        reference: The number of the image that the others are matched to, if one is.
    """

    weights: Sequence[float]
    strengths: Sequence[float | None]
    reference: int | None
    strength: float
    natural: bool
    only: str | None
    keep: Sequence[str]
    output: str
    lut: str | None
    save_palette: bool
    overwrite: bool

    @property
    def fit_key(self) -> Hashable:
        """Equal for choices that one fit serves."""
        return self.natural, frozenset(self.keep), self.reference, *self.weights


def choices_from(settings: Settings, groups: Sequence[Group]) -> Choices:
    strength, weights = settings["strength"], [group.weight for group in groups]
    if isinstance(strength, Mapping):
        strength = strength.get(THE_REST, 1.0)
    if isinstance(settings["weights"], Sequence):  # These are shares, which make tiny numbers.
        least = min(weight for weight in weights if weight)
        weights = [round(weight / least, 3) for weight in weights]
    strengths = [group.images[0].strength for group in groups]
    return Choices(
        weights,
        [None if amount == strength else amount for amount in strengths],
        None,
        strength,
        settings["natural"],
        settings["only"],
        settings["keep"],
        os.fspath(settings["output"]),
        settings["lut"],
        bool(settings["save_palette"]),
        settings["overwrite"],
    )


def options_for(
    choices: Choices, names: Sequence[str], start: Mapping[str, Any], is_average: bool
) -> dict[str, Any]:
    """`names` are the groups', and `start` has the options that `tune` was given."""
    palette = start["save_palette"] or os.path.join(choices.output, PALETTE_NAME)
    strengths = {
        name: strength
        for name, strength in zip(names, choices.strengths, strict=True)
        if strength not in (None, choices.strength)
    }
    if strengths and choices.strength != 1:
        strengths = {THE_REST: choices.strength, **strengths}
    options = {
        **start,
        "strength": strengths or choices.strength,
        "natural": choices.natural,
        "only": choices.only,
        "keep": tuple(choices.keep),
        "output": choices.output,
        "lut": choices.lut,
        "lut_size": start["lut_size"] if choices.lut == start["lut"] else None,
        "save_palette": palette if choices.save_palette else None,
        "overwrite": choices.overwrite,
        "weights": weights_by_name(names, choices.weights),
        "paired": start["paired"] and choices.reference is None,
    }
    del options["paired" if is_average else "weights"]
    return options


def weights_by_name(names: Sequence[str], weights: Sequence[float]) -> dict[str, float] | None:
    usual, count = Counter(weights).most_common(1)[0]
    if count <= weights.count(1) + 1:  # Naming the rest would save nothing.
        usual = 1
    named = {name: weight for name, weight in zip(names, weights, strict=True) if weight != usual}
    return (named or None) if usual == 1 else {THE_REST: usual, **named}
