"""Finds the images that the NAME in `NAME=X` means, and gives each its weight and strength."""

import os
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from palette_bary.errors import UsageError
from palette_bary.files.paths import user_path
from palette_bary.pipeline.options.by_name import THE_REST, ByName
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import Group, InputItem, images_in
from palette_bary.weights import normalized
from palette_bary.wording import listed


class Names:
    """The first of these that any image answers to is what a name means.

    1. The path of an image, or of a folder that it is in.
    2. The end of such a path as it was given, or an image's name without its suffix.
    3. A pattern for the end of an image's path.
    """

    def __init__(self, images: Sequence[InputItem]) -> None:
        self.images = images
        self.known: dict[Hashable, list[InputItem]] = {}
        for image in images:
            location = Path(os.path.abspath(image.name))
            keys = {image.origin, location, *location.parents, Path(image.name.stem)}
            for path in (image.name, *image.name.parents):
                keys.update(Path(*path.parts[start:]) for start in range(len(path.parts)))
            for key in keys:
                self.known.setdefault(key, []).append(image)

    def matching(self, name: str | int) -> list[InputItem]:
        if isinstance(name, int) or not name:
            return self.known.get(name, [])
        path = user_path(name)
        if images := self.known.get(Path(os.path.abspath(path))) or self.known.get(path):
            return images
        pattern = os.path.normpath(path)
        if ".." in path.parts:
            pattern = os.path.abspath(path)
        return [image for image in self.images if Path(os.path.abspath(image.name)).match(pattern)]

    def shortest_for(self, group: Group) -> str:
        """A name that means this group's images, and no others."""
        for name in (group.name.name, str(group.name)):
            if self.matching(name) == list(group.images):
                return name
        # A folder with other groups inside it, or a name that is the end of another.
        is_folder = group.name != group.images[0].name
        return os.path.abspath(group.name / "*" if is_folder else group.name)


def with_weights_and_strengths(groups: Sequence[Group], settings: Settings) -> list[Group]:
    """Without weights every group counts the same."""
    weights, strength = settings["weights"], settings["strength"]
    if isinstance(weights, Mapping):
        shares = values_for(groups, weights, "--weight")
        normalized(shares, len(shares))
    else:
        shares = [1.0] * len(groups) if weights is None else shared_out(groups, weights)
    if isinstance(strength, Mapping):
        strengths = values_for(groups, strength, "--strength")
    else:
        strengths = [strength] * len(groups)
    result = []
    for group, share, amount in zip(groups, shares, strengths, strict=True):
        images = tuple(replace(image, strength=amount) for image in group.images)
        result.append(replace(group, images=images, weight=share))
    return result


def shared_out(groups: Sequence[Group], weights: Sequence[float]) -> list[float]:
    """An input's groups share its weight."""
    inputs_of = [{image.origin for image in group.images} for group in groups]
    sizes = Counter(origin for inputs in inputs_of for origin in inputs)
    shares = normalized(weights, len(sizes))
    return [sum(shares[origin] / sizes[origin] for origin in inputs) for inputs in inputs_of]


def values_for(groups: Sequence[Group], given: ByName, flag: str) -> list[float]:
    images, entries = images_in(groups), dict(given)
    names = Names(images)
    values = dict.fromkeys((image.number for image in images), entries.pop(THE_REST, 1.0))
    for name, value in entries.items():
        if not (matches := names.matching(name)):
            known = listed([image.name for image in images])
            raise UsageError(f"{flag} {name}={value:g} matches none of the inputs: {known}")
        if isinstance(name, int) and flag == "--weight":  # As the plain form, it is shared out.
            value /= sum(group.images[0].origin == name for group in groups) or 1
        values |= dict.fromkeys((image.number for image in matches), value)
    for group in groups:
        if len({values[image.number] for image in group.images}) > 1:
            raise UsageError(
                f"{flag} names only some images of {group.name}, but with --by-folder they share "
                "one correction; name the folder"
            )
    return [values[group.images[0].number] for group in groups]
