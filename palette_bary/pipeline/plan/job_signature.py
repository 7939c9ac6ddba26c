"""What decides an output's content, so that a resumed run can tell its own job from another."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from palette_bary.files.resume_log import Recipe, digest, fingerprint
from palette_bary.pipeline.options.checking import declared
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.destinations import Destination
from palette_bary.pipeline.plan.groups import Group

Dependence = Literal["itself", "the set", "the sequence"]

# These only say what is read, which files are made, and how. Any other option counts.
INCIDENTAL = {
    "device", "dry_run", "executor", "format", "jobs", "lut", "no_images", "on_progress", "output",
    "overwrite", "preview", "recursive", "save_palette", "scheduler", "skip_existing",
    "apply_mask", "sample_mask", "videos", "weights", "port", "browser", "on_download",
    "subject_model",
}  # fmt: skip
ONLY_FOR = {"quality": "image", "strip_metadata": "image", "lut_size": "LUT"}
# What a log means by leaving an option out. Released logs fix this, whatever the defaults become.
UNWRITTEN = {name: option.default for name, _, option in declared(Settings)} | {"natural": False}
WITH_A_MODE = ("average", "match")


class JobSignature:
    """Files count by their content, and options only where they differ from UNWRITTEN."""

    def __init__(
        self,
        command: str,
        settings: Settings,
        groups: Sequence[Group],
        depends_on: Dependence,
        references: Sequence[Group],
        lut: Path | None,
    ) -> None:
        self.fingerprint = cache(fingerprint)
        self.content_of = cache(self._content_of)
        self.options = {
            name: sorted(set(value)) if isinstance(value, tuple) else value
            for name, value in settings.items()
            if name not in INCIDENTAL and value != UNWRITTEN[name]
        }
        if isinstance(settings["strength"], Mapping):  # The log has no names in it.
            self.options["strength"] = digest([group.images[0].strength for group in groups])
        if command not in WITH_A_MODE:
            self.options.pop("natural", None)
        self.shared: Recipe = {"the command": command}
        if depends_on != "itself":
            voters = [(self.content_of(group), group.weight) for group in groups if group.weight]
            order = sorted(voters) if depends_on == "the set" else voters
            self.shared["the set of images, or their weights"] = digest(order)
        if references:
            self.shared["the target"] = digest(sorted(map(self.content_of, references)))
        if lut:
            self.shared["the LUT"] = fingerprint(lut)

    def of(self, destination: Destination) -> Recipe:
        recipe = dict(self.shared)
        for name, value in self.options.items():
            if ONLY_FOR.get(name, destination.kind) == destination.kind:
                recipe[name] = value
        if group := destination.group:
            recipe.pop("strength", None)
            if (strength := group.images[0].strength) != UNWRITTEN["strength"]:
                recipe["strength"] = strength
            recipe["its input, its mask or its folder"] = self.content_of(group)
            if group.partner:
                recipe["the target"] = self.content_of(group.partner)
        return recipe

    def _content_of(self, group: Group) -> str:
        contents = [
            [bool(image.sample_mask), *map(self.fingerprint, image.files)] for image in group.images
        ]
        return digest(sorted(contents))


def changes(old: Recipe, new: Recipe) -> list[str]:
    """The differences, in a user's words."""

    def spelled(value: object) -> str:
        if isinstance(value, bool):
            return "on" if value else "off"
        if isinstance(value, list | tuple):
            value = " and ".join(map(str, value)) or None
        return "not given" if value is None else str(value)

    found = []
    for name in dict.fromkeys([*old, *new]):
        before, after = (recipe.get(name, UNWRITTEN.get(name)) for recipe in (old, new))
        if before != after and name == "natural":
            was, now = ("--natural" if natural else "--exact" for natural in (before, after))
            found.append(f"it was made with {was}, and this run is {now}")
        elif before != after and name in UNWRITTEN:
            flag = "--" + name.replace("_", "-")
            found.append(f"{flag} was {spelled(before)} and is now {spelled(after)}")
        elif before != after:
            found.append(f"there is a change in {name}")
    return found
