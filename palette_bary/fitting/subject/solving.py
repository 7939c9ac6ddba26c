"""Finds the light that each image of a set needs, for its subject to look the same in all."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from palette_bary.fitting.overlaps.grades import Matrix
from palette_bary.fitting.overlaps.scene import scenes_of
from palette_bary.fitting.subject.light import USUAL_GAPS, USUAL_LIGHTS, LightGap

Edge = tuple[int, int, LightGap]
"""Two scenes, and the gap between an image of each."""


def lights_for(edges: Sequence[Edge], weights: Matrix, is_still: Matrix) -> Matrix:
    """(scenes, 3): what to add to each, for its subject to end in the weighted average light.

    Or in that of the scenes that are still. Each subject is solved by itself.
    """
    subjects = np.array(scenes_of(len(weights), [edge[:2] for edge in edges]))
    matrix, pulls = equations(edges, len(weights))
    lights = np.zeros((len(weights), 3))
    for subject in np.flatnonzero(np.bincount(subjects) > 1):
        members = np.flatnonzero(subjects == subject)
        lights[members] = lights_within(members, matrix, pulls, is_still[members])
        if not is_still[members].any():
            votes = weights[members] if weights[members].any() else None
            lights[members] -= np.average(lights[members], axis=0, weights=votes)
    return lights


def equations(edges: Sequence[Edge], count: int) -> tuple[sparse.csr_array, Matrix]:
    """The normal equations of the gaps, with three unknowns for each scene."""
    degrees = Counter(scene for edge in edges for scene in edge[:2])
    matrix, pulls = sparse.lil_array((3 * count, 3 * count)), np.zeros((count, 3))
    for first, second, gap in edges:
        # An image's own quirks are in all of its links, so more links make it no surer.
        precision = gap.precision / min(degrees[first], degrees[second])
        unknowns = unknowns_of(np.array([first, second]))
        matrix[np.ix_(unknowns, unknowns)] += np.kron([[1, -1], [-1, 1]], precision)
        pulls[first] += precision @ gap.light
        pulls[second] -= precision @ gap.light
    return matrix.tocsr(), pulls


def lights_within(
    members: Matrix, matrix: sparse.csr_array, pulls: Matrix, is_still: Matrix
) -> Matrix:
    """Where the gaps say little, an image keeps the light that it has."""
    lights, free = np.zeros((len(members), 3)), members[~is_still]
    if len(free):
        # From a reference, an image is as far as two images are from each other.
        usual = np.linalg.inv(USUAL_GAPS if is_still.any() else USUAL_LIGHTS)
        unknowns = unknowns_of(free)
        system = matrix[unknowns][:, unknowns] + sparse.kron(sparse.eye_array(len(free)), usual)
        # Conjugate gradients cost in proportion to the links.
        lights[~is_still] = cg(system, pulls[free].ravel(), rtol=1e-8)[0].reshape(-1, 3)
    return lights


def unknowns_of(scenes: Matrix) -> Matrix:
    return (3 * scenes[:, None] + np.arange(3)).ravel()
