"""Tells the subject from the place around it, whose colors must not be compared."""

import numpy as np
from numpy.typing import NDArray

from palette_bary.fitting.subject.matches import LEAST_LIKENESS, cells_away, likeness_of
from palette_bary.fitting.subject.model import unit
from palette_bary.fitting.subject.patches import Patches

Numbers = NDArray[np.intp]

ROUNDS = 4  # Of placing the line between the subject and the rest.
RIM = 1.1  # In cells. The model also sees the subject in the patches that only touch it.
FEWEST_INSIDE = 12  # Patches. A subject that is too small to have so many keeps its rim.


def subject_in(patches: Patches, seeds: Numbers, may_count: NDArray[np.bool_]) -> Numbers:
    """The patches that are more like the seeds than like the rest, less their rim."""
    features = unit(patches.features)
    likeness = features @ unit(features[seeds].mean(0))
    is_subject = np.isin(np.arange(len(features)), seeds)
    for _ in range(ROUNDS):
        if is_subject.all():
            break
        is_subject = likeness >= (np.median(likeness[seeds]) + np.median(likeness[~is_subject])) / 2
    subject = np.flatnonzero(is_subject & may_count)
    inside = subject[(cells_away(patches, subject)[:, ~is_subject] > RIM).all(1)]
    return inside if len(inside) >= FEWEST_INSIDE else subject


def paired(first: Patches, here: Numbers, second: Patches, there: Numbers) -> Numbers:
    """(2, count): each of these patches with its best match among the other image's."""
    if not (len(here) and len(there)):
        return np.empty((2, 0), np.intp)
    table = likeness_of(first, second)[np.ix_(here, there)]
    is_best = (table == table.max(0)) | (table == table.max(1, keepdims=True))
    rows, columns = np.nonzero(is_best & (table > LEAST_LIKENESS))
    return np.stack([here[rows], there[columns]])
