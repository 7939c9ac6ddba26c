"""Finds the average palette of a set: in one fit if it is small, or else in rounds."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from palette_bary.color.arrays import Colors
from palette_bary.files.finding import natural_key
from palette_bary.jobs import fitting
from palette_bary.jobs.fitting import Maps
from palette_bary.jobs.items import Item
from palette_bary.jobs.job import Job
from palette_bary.jobs.options import Options
from palette_bary.jobs.sampling import Sample, take_sample
from palette_bary.jobs.workers import Workers

Value = TypeVar("Value")

JOINT_LIMIT = 12
FIRST_ROUND = 8
KEPT_BYTES = 450 << 20  # Of decoded images, to save decoding them again.


class Joint(NamedTuple):
    maps: list[Maps]
    center: Colors | None


def in_batches(values: Sequence[Value], most: int, workers: Workers) -> Iterator[list[Value]]:
    """Batches that keep every worker busy, with at most `most` values in all of them at once."""
    size, rest = max(1, min(most // workers.count, -(-len(values) // workers.count))), iter(values)
    while batch := list(islice(rest, size)):
        yield batch


def read_samples(
    job: Job, workers: Workers, items: Sequence[Item], keep_pictures: bool
) -> list[Sample]:
    room = KEPT_BYTES / len(items) if keep_pictures and workers.share_memory else 0
    samples = workers.map(
        take_sample, ((item, job.options, room) for item in items), ahead=len(items)
    )
    job.tell("Reading", 0, len(items))
    job.choose_device()  # torch loads while the images do.
    return list(job.tracked("Reading", samples, len(items)))


def fit_jointly(job: Job, items: Sequence[Item], samples: Sequence[Sample]) -> Joint:
    """Equal palettes are merged and the rest sorted by content, so input order can't matter."""
    digests = [sample.digest for sample in samples]
    palettes = {
        digest: sample.colors
        for digest, sample in zip(digests, samples, strict=True)
        if sample.colors is not None
    }
    if not palettes:
        return Joint([Maps(None)] * len(items), None)
    order = sorted(palettes)
    weights = [
        sum(sorted(item.weight for item, own in zip(items, digests, strict=True) if own == digest))
        for digest in order
    ]
    solver = fitting.solver_for(job.options)
    on_step = partial(job.tell, "Fitting", total=1)
    maps, center = fitting.fit_average(
        [palettes[digest] for digest in order], weights, solver, on_step
    )
    by_digest = dict(zip(order, maps, strict=True))
    return Joint([by_digest.get(digest, Maps(None)) for digest in digests], center)


def cast_votes(items: list[Item], center: Colors, options: Options) -> tuple[Colors, float]:
    """The weighted sum of the moves that take the center to each image, and the weights' sum."""
    samples = ((item.weight, take_sample(item, options, 0).colors) for item in items)
    voters = [(weight, colors) for weight, colors in samples if colors is not None]
    # The maps' errors average out over the set, so a lighter fit will do.
    solver = fitting.solver_for(
        options, fitting.EFFORTS["normal" if options.effort == "best" else "fast"]
    )
    pull = np.zeros_like(center)
    for (weight, _), maps in zip(
        voters, fitting.fit_matches([colors for _, colors in voters], center, solver), strict=True
    ):
        if maps.backward:
            pull += np.float32(weight) * (maps.backward(center) - center)
    return pull, sum(weight for weight, _ in voters)


def vote_in_rounds(job: Job, workers: Workers, items: Sequence[Item]) -> Colors | None:
    """The barycenter of a large set, kept as samples.

    A few images are fitted jointly. Then each round matches as many new images to the samples as
    have voted so far, and moves the samples to the weighted mean of all the inverse maps.
    """
    by_name = sorted(items, key=lambda item: natural_key(item.path))
    shuffled = [by_name[index] for index in np.random.default_rng(0).permutation(len(items))]
    queue = sorted(shuffled, key=lambda item: -item.weight)
    center, weight, seen = None, 0.0, 0
    while center is None and seen < len(queue):
        first = queue[seen : seen + FIRST_ROUND]
        samples = read_samples(job, workers, first, keep_pictures=False)
        center = fit_jointly(job, first, samples).center
        weight = sum(
            item.weight
            for item, sample in zip(first, samples, strict=True)
            if sample.colors is not None
        )
        seen += len(first)
    at_once = job.choose_device()
    while center is not None and seen < len(queue):
        batches = list(in_batches(queue[seen : 2 * seen], at_once, workers))
        pull = np.zeros(center.shape)
        votes = workers.map(cast_votes, [(batch, center, job.options) for batch in batches])
        for batch, (batch_pull, batch_weight) in zip(batches, votes, strict=True):
            pull, weight, seen = pull + batch_pull, weight + batch_weight, seen + len(batch)
            job.tell("Averaging", seen, len(queue))
        center = (center + pull / weight).astype(np.float32)
    return center
