"""`deflicker`: give each frame the average palette of its neighbors in time."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.agreement import Jumps
from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.jobs.finishing import Outcome, finish, lut_for, plain_outcome
from palette_bary.jobs.items import Item
from palette_bary.jobs.job import Job
from palette_bary.jobs.links import NODES, Glance, Link, fit_link, glance_at, shifter
from palette_bary.jobs.options import DEFAULT_WINDOW, Inputs, Options, RecolorOptions, require
from palette_bary.jobs.results import Report
from palette_bary.jobs.sampling import take_sample

FEWEST_FRAMES, LARGEST_WINDOW = 3, 301


def deflicker(
    inputs: Inputs, *, window: int = DEFAULT_WINDOW, **options: Unpack[RecolorOptions]
) -> Report:
    """Remove flicker from a sequence, and keep its slow changes.

    Args:
        inputs: The frames in order: files, directories or glob patterns.
        window: How many frames, its own included, each frame's palette is averaged over.

    Raises:
        UsageError: If nothing could be done. Files that fail alone are in the report.
    """
    return run_deflicker(Job.on_files("deflicker", inputs, Options(**options)), window)


def run_deflicker(job: Job, window: int) -> Report:
    require(
        FEWEST_FRAMES <= window <= LARGEST_WINDOW,
        "window",
        f"from {FEWEST_FRAMES} to {LARGEST_WINDOW}",
        window,
    )
    job.require_images(FEWEST_FRAMES)
    job.settings["window"] = window
    if job.has_work:
        job.before, job.after = Jumps(), Jumps()
        items, options = job.items, job.options
        with job.workers(fits=len(items)) as workers:
            job.choose_device()
            job.tell("Recoloring", 0, len(items))
            glances = workers.map(glance_at, ((item, options) for item in items))
            links = noting_cuts(job, workers.map(fit_link, link_tasks(glances, options)))
            moves = for_every_frame(smoothed(links, window), len(items))
            tasks = ((item, move, options) for item, move in zip(items, moves, strict=True))
            job.collect(items, workers.map(steady, tasks))
    return job.report()


def link_tasks(glances: Iterable[Glance | None], options: Options) -> Iterator[tuple[Any, ...]]:
    """Each usable frame with the usable frame before it."""
    usable = ((number, glance) for number, glance in enumerate(glances) if glance)
    for (_, before), (number, frame) in pairwise(chain([(0, None)], usable)):
        yield number, before, frame, options


def noting_cuts(job: Job, links: Iterable[Link]) -> Iterator[Link]:
    cuts = []
    for count, link in enumerate(links):
        cuts += [job.items[link.number].path.name] * (count > 0 and link.moves is None)
        yield link
    if cuts:
        more = f" and {len(cuts) - 5} more" if len(cuts) > 5 else ""
        job.warnings.append(
            f"the scene changes at {', '.join(cuts[:5])}{more}; each side is smoothed on its own"
        )


def smoothed(links: Iterable[Link], window: int) -> Iterator[tuple[int, Colors]]:
    """Each frame's number and moves. Near an end or a cut, the window slides to stay full."""
    held: list[Link] = []
    done = 0
    for link in chain(links, [Link(-1)]):
        if link.moves is None:
            yield from (
                (held[place].number, mean_moves(held, place)) for place in range(done, len(held))
            )
            held, done = [], 0
        held.append(link)
        if len(held) > window:
            held, done = held[1:], done - 1
        while len(held) == window and done <= window // 2:
            yield held[done].number, mean_moves(held, done)
            done += 1


def trend_weights(times: NDArray[np.float64]) -> NDArray[np.float64]:
    """Weights that read a straight-line fit at time 0. A plain mean would drag the end frames."""
    return np.linalg.pinv(np.stack([np.ones_like(times), times], 1))[0]


def mean_moves(links: list[Link], place: int) -> Colors:
    """Follow the links from one frame to each of the others, and average where its colors land."""
    weights = trend_weights(np.array([link.number - links[place].number for link in links], float))
    total = np.zeros_like(NODES)
    for direction, others in ((0, range(place + 1, len(links))), (1, range(place - 1, -1, -1))):
        colors = NODES
        for other in others:
            moves = links[other + direction].moves
            assert moves
            colors = shifter(moves[direction])(colors)
            total += np.float32(weights[other]) * (colors - NODES)
    return total


def for_every_frame(moves: Iterable[tuple[int, Colors]], count: int) -> Iterator[Colors | None]:
    passed = 0
    for number, move in moves:
        yield from [None] * (number - passed)
        yield move
        passed = number + 1
    yield from [None] * (count - passed)


def within_slope(moves: Colors, colors: Colors, limit: float) -> Colors:
    """Each link keeps the limit, but a chain of them might not."""
    points, nudges, shift = (
        colors[::32, None],
        np.eye(3, dtype=np.float32) / np.float32(LEVELS),
        shifter(moves),
    )
    slope = np.linalg.norm(shift(points + nudges) - shift(points), 2, axis=(1, 2)).max() * LEVELS
    return moves if slope <= limit else moves * np.float32((limit - 1) / (slope - 1))


def steady(item: Item, moves: Colors | None, options: Options) -> Outcome:
    if item.is_done:
        return plain_outcome(item, "skipped")
    sample, color_map = take_sample(item, options), None
    if moves is not None and moves.any() and sample.colors is not None:
        color_map = shifter(within_slope(moves, sample.colors, options.max_slope))
    return finish(item, sample, lut_for(color_map, sample, options), options)
