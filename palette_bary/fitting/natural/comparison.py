"""Some images that are compared with each other, from the finding to their destinations."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from palette_bary.color.arrays import ColorMap, Colors, blend
from palette_bary.color.clipping import piles_correspond
from palette_bary.color.palette import Palette, fewer
from palette_bary.fitting.fit import Trained
from palette_bary.fitting.found import Found
from palette_bary.fitting.natural import backdrop, drafts
from palette_bary.fitting.natural.destinations import Limits, destinations_for
from palette_bary.fitting.natural.finding import Finding, find
from palette_bary.fitting.natural.restraint import Doubts
from palette_bary.fitting.networks import Networks
from palette_bary.transport.pairs import Pairs

PILE_COLORS, BACKDROP_COLORS = 1 << 13, 1 << 9  # How many of an image's are looked at for each.
# What counts as repainting takes more where the backdrop is less sure, and less where the move
# can't be an edit that is to be copied.
WITHOUT_A_PLAIN_BACKDROP, BETWEEN_DIFFERENT_PICTURES = 1.6, 0.6
LEAST_WAY = 0.25  # A heavy image hardly moves, so its move is scaled up by no more than this says.


class Comparison:
    """A whole set, or one image and its target.

    Args:
        weights: They sum to 1. An image that is matched has 0, and its target 1.
        movers: How many of the images, from the first, get a map.
        of_the_set: What is known already, from the first images of a large set.
    """

    def __init__(
        self,
        images: Sequence[Palette],
        weights: Sequence[float],
        movers: int,
        of_the_set: Found | None,
    ) -> None:
        self.images, self.weights, self.movers = images, weights, images[:movers]
        self.finding = find(images, of_the_set)
        self.transports: list[dict[Found, ColorMap]] = [{} for _ in self.movers]
        self.notes: list[str] = []
        # Versions of one picture may each have their own ground, as a faded edit does.
        first, *others = (fewer(image.in_full.colors, PILE_COLORS) for image in images)
        self.keeps_grounds = self.finding.main is not Found.SAME_PICTURE or not all(
            piles_correspond(first, other) for other in others
        )

    def take_transport(self, number: int, found: Found, networks: Networks, cloud: Colors) -> None:
        """The solver's map of this mover's stand-in `cloud`, for a finding that needs one."""
        self.transports[number][found] = drafts.transported(networks, cloud)
        self.notes += networks.notes

    def trained(self, networks: Networks) -> Trained:
        """A mover's final networks, with what was found and said on the way."""
        notes = tuple(dict.fromkeys([*self.notes, *networks.notes]))
        return Trained(replace(networks, notes=notes), self.finding.main)

    def drafted(self, number: int, colors: Colors) -> Colors:
        """Where each finding would send the colors of this mover, mixed by their shares."""
        result, finding = np.zeros_like(colors), self.finding
        for found, share in finding.shares.items():
            if found is Found.SAME_THINGS:
                new = drafts.regraded(colors, finding.grades, self.weights, number)
            elif found is Found.BACKDROP:
                new = colors * drafts.gains_for(finding.lights, self.weights, number)
            else:
                new = self.transports[number][found](colors)
            result += np.float32(share) * new
        return result

    def settle(self, count: int) -> list[Pairs]:
        """Once the transports are in: for each mover, so many colors and where they should go."""
        is_alike = self.finding.shares.keys() & {Found.SAME_PICTURE, Found.SAME_THINGS}
        if is_alike and (lights := self.lights_if_repainted()):
            self.finding = Finding({Found.BACKDROP: 1.0}, lights=lights)

        targets = [
            image.colors for image, weight in zip(self.images, self.weights, strict=True) if weight
        ]
        doubt = self.finding.doubt
        doubts = Doubts(
            tone=self.finding.shares.get(Found.DIFFERENT_THINGS, 0.0),
            tint=doubt and doubt * max(map(drafts.colorfulness, targets)),
        )
        overshoot = max(max(float(target.max()) - 1, -float(target.min()), 0) for target in targets)
        limits = Limits(doubts, self.keeps_grounds, overshoot)
        return [
            destinations_for(image, partial(self.drafted, number), limits, count)
            for number, image in enumerate(self.movers)
        ]

    def lights_if_repainted(self) -> Sequence[backdrop.Light]:
        """Each image's light, if the drafts leave a backdrop in place and repaint its subject.

        A backdrop makes any images alike, so that is no sign of the same subject.
        """
        if not (self.finding.lights or self.finding.meet_by_light):
            return ()
        lights: list[backdrop.Light] = [np.ones(3, np.float32)] * len(self.images)
        leeway = 1.0 if self.finding.lights else WITHOUT_A_PLAIN_BACKDROP
        if self.finding.main is not Found.SAME_PICTURE:
            leeway *= BETWEEN_DIFFERENT_PICTURES
        is_repainted = False
        for number, image in enumerate(self.movers):
            # It goes only part of the way to the other images, but the limits are for all of it.
            way = max(1 - self.weights[number], LEAST_WAY)
            old = fewer(image.in_full.colors, BACKDROP_COLORS)
            new = blend(old, self.drafted(number, old), 1 / way)
            if self.finding.lights:
                gains = 1 + (drafts.gains_for(self.finding.lights, self.weights, number) - 1) / way
            elif (of_bulk := backdrop.gains_of_bulk(old, new)) is not None:
                gains, lights[number] = of_bulk, np.reciprocal(1 + (of_bulk - 1) * np.float32(way))
            else:
                return ()
            is_repainted |= backdrop.is_repainted(old * gains, new, leeway)
        return (self.finding.lights or lights) if is_repainted else ()
