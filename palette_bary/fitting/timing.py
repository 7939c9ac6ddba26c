"""Finds which frame of a reference clip shows the same moment as each frame of another.

It compares *sketches*, tiny gray copies of the frames, so that a long clip fits in memory.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors
from palette_bary.color.palette import LUMA
from palette_bary.fitting.overlaps.grades import Matrix

Sketches = NDArray[Any]
"""(frames, cells): logarithms of brightness, in which a gain is the same for every cell."""

SKETCH_SIZE = 20, 15  # Across and down, whatever the frame's shape.
DARK = 0.05  # Added before the logarithm, so that noise in the dark counts little.
FEWEST_CELLS = 12  # That two clips must share.
LAG = 2  # Changes are taken over so many frames of the slower clip.
LARGE_CHANGE = 0.03  # A change counts little more beyond this, or one cut would decide.
NOISE = 1e-3  # A cue that is weaker than this, by its RMS, is like nothing.
HIGHEST_LIKENESS = 0.995  # Or the least noise would tell between two perfect matches.
LEAST_OVERLAP = 0.25  # Of the shorter of the two.
CLEARLY_BETTER = 2.5  # In standard errors: what it takes to leave the timing that is expected.
NEW_SHOT = 0.6  # The likeness of neighboring sketches under which a new stretch is timed.
LONGEST_STRETCH, REACH = 300, 1500  # In frames: a stretch, and how far off it is looked for.


class Timing(NamedTuple):
    """Frame n of the clip goes with frame n * speed + offset of the reference.

    Attributes:
        score: The evidence for it, in standard errors.
        warp: From the clip's sketches to the reference's, in cells.
    """

    score: float
    speed: float
    offset: int
    warp: Matrix


def sketch_of(colors: Colors) -> Sketches:
    tones = cv2.resize(colors @ LUMA, SKETCH_SIZE, interpolation=cv2.INTER_AREA)
    return np.log(tones.clip(0) + DARK).astype(np.float16).ravel()


def warp_for(motion: Matrix, extent: Matrix, other_extent: Matrix) -> Matrix:
    """The motion between two views' places, for their sketches' cells."""

    def to_cells(halves: Matrix) -> Matrix:
        result = np.diag([*(SKETCH_SIZE / (2 * halves)), 1])
        result[:2, 2] = (np.array(SKETCH_SIZE) - 1) / 2
        return result

    return to_cells(other_extent) @ motion @ np.linalg.inv(to_cells(extent))


def partners_of(
    clip: Sketches, reference: Sketches, speed: float, warps: Sequence[Matrix]
) -> NDArray[np.intp]:
    """For each frame, the number of the reference's. It is out of range where that has none.

    Args:
        speed: Frames of the reference to one of the clip, by their headers. Where the pictures
            tell nothing, the clips are taken to start together and to run at that speed.
        warps: How the reference may be framed, besides being framed as the clip is.
    """
    best_score, best_times = -np.inf, np.zeros(0)
    # A copy may also have been given another rate, frame for frame or end to end.
    for each in dict.fromkeys([speed, 1.0, len(reference) / len(clip)]):
        timing = overall_timing(clip, reference, each, warps)
        score, times = timed_by_stretches(clip, reference, timing)
        if score > best_score + CLEARLY_BETTER:
            best_score, best_times = score, times
    return np.rint(best_times).astype(np.intp)


def overall_timing(
    clip: Sketches, reference: Sketches, speed: float, warps: Sequence[Matrix]
) -> Timing:
    retimed = clip[numbers_at(np.arange(max(1, round(len(clip) * speed))), speed, clip)]
    timings = []
    for warp in [np.eye(3), *warps]:
        score, offset = chosen(*offset_scores(retimed, reference, speed, warp), 0)
        timings.append(Timing(score, speed, offset, warp))
    return max(timings, key=lambda timing: timing.score)


def timed_by_stretches(clip: Sketches, reference: Sketches, timing: Timing) -> tuple[float, Matrix]:
    """The evidence, and each frame's time. An edit may have trimmed each shot, and clocks drift."""
    times, offset, evidence = np.arange(len(clip)) * timing.speed, timing.offset, 0.0
    for start, stop in stretches_of(clip):
        first, last = round(times[start]), round(times[stop - 1])
        low = max(0, first + offset - REACH)
        nearby = reference[low : max(0, last + offset + REACH)]
        stretch = clip[numbers_at(np.arange(first, last + 1), timing.speed, clip)]
        offsets, scores = offset_scores(stretch, nearby, timing.speed, timing.warp)
        score, offset = chosen(offsets + low - first, scores, offset)
        times[start:stop] += offset
        evidence += score * np.sqrt((stop - start) / len(clip))
    return evidence, times


def numbers_at(times: NDArray[Any], speed: float, clip: Sketches) -> NDArray[np.intp]:
    """The clip's frames that are nearest to these times, in frames of the reference."""
    return np.rint(times / speed).clip(0, len(clip) - 1).astype(np.intp)


def stretches_of(clip: Sketches) -> Iterator[tuple[int, int]]:
    """The start and the stop of each shot, or of each part of a long one."""
    layouts = layouts_of(clip.astype(np.float32))
    cuts = 1 + np.flatnonzero((layouts[1:] * layouts[:-1]).mean(1) < NEW_SHOT)
    for start, stop in pairwise([0, *cuts.tolist(), len(clip)]):
        parts = -(-(stop - start) // LONGEST_STRETCH)
        yield from pairwise(np.linspace(start, stop, parts + 1).astype(int).tolist())


def chosen(offsets: NDArray[np.intp], scores: Matrix, expected: int) -> tuple[float, int]:
    """The score and the offset: the expected one, unless another is clearly better."""
    at_expected = float(scores[offsets == expected].sum())
    if not len(scores) or scores.max() < at_expected + CLEARLY_BETTER:
        return at_expected, expected
    return float(scores.max()), int(offsets[scores.argmax()])


def offset_scores(
    clip: Sketches, reference: Sketches, speed: float, warp: Matrix
) -> tuple[NDArray[np.intp], Matrix]:
    """For sketches at one rate: the offsets that overlap enough, and the evidence for each."""
    clip, reference = shared_cells(clip, reference, warp)
    lag, shorter = round(LAG * max(1, speed)), min(len(clip), len(reference))
    if clip.shape[1] < FEWEST_CELLS or shorter <= lag:
        return np.zeros(0, np.intp), np.zeros(0)
    offsets = np.arange(lag + 1 - len(clip), len(reference) - lag)
    counts = np.minimum(len(clip), len(reference) - offsets) - np.maximum(0, -offsets) - lag
    is_enough = counts >= LEAST_OVERLAP * shorter - lag
    scores = np.zeros(is_enough.sum())
    for cue, other_cue in zip(cues_of(clip, lag), cues_of(reference, lag), strict=True):
        # Fisher's transform, less what any offset would get, as in a still scene or an even fade.
        evidence = np.arctanh(HIGHEST_LIKENESS * correlations(cue, other_cue)[is_enough])
        scores += evidence - np.median(evidence)
    return offsets[is_enough], scores * np.sqrt(counts[is_enough] / lag)


def shared_cells(clip: Sketches, reference: Sketches, warp: Matrix) -> tuple[Sketches, Sketches]:
    width, height = SKETCH_SIZE
    cells = np.mgrid[:height, :width][::-1].reshape(2, -1).T.astype(np.float64)
    across, down = np.rint(cv2.perspectiveTransform(cells[None], warp)[0]).T
    is_shared = (across >= 0) & (across < width) & (down >= 0) & (down < height)
    others = (down * width + across)[is_shared].astype(np.intp)
    return clip[:, is_shared].astype(np.float32), reference[:, others].astype(np.float32)


def cues_of(sketches: Sketches, lag: int) -> Iterator[Sketches]:
    """What is shown, what moves, and how the light changes. The last holds from any viewpoint."""
    yield layouts_of(sketches[lag:])
    changes = sketches[lag:] - sketches[:-lag]
    light = np.median(changes, 1, keepdims=True)
    for cue in (changes - light, light):
        yield cue / np.sqrt(np.square(cue).mean(1, keepdims=True) + LARGE_CHANGE**2) * LARGE_CHANGE


def layouts_of(sketches: Sketches) -> Sketches:
    """Each with a mean of 0 and a variance of 1, unless it is blank."""
    return (sketches - sketches.mean(1, keepdims=True)) / (sketches.std(1, keepdims=True) + NOISE)


def correlations(cue: Sketches, other: Sketches) -> Matrix:
    """Over the frames that overlap, at each offset from the lowest that leaves one."""
    size = len(cue) + len(other) - 1
    spectrum = np.zeros(size // 2 + 1, complex)
    for cell, other_cell in zip(cue.T, other.T, strict=True):  # All at once would take memory.
        spectrum += np.fft.rfft(cell[::-1], size) * np.fft.rfft(other_cell, size)
    energy, other_energy = (
        np.square(each).mean(1, dtype=float) + NOISE**2 for each in (cue[::-1], other)
    )
    energies = np.convolve(energy, np.ones(len(other))) * np.convolve(
        np.ones(len(cue)), other_energy
    )
    return (np.fft.irfft(spectrum, size) / cue.shape[1] / np.sqrt(energies)).clip(-1, 1)
