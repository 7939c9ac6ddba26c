"""Fits the grades of one scene's images together, so that each shared spot gets one color."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg, splu

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.color.clipping import MOST_WEIGHT
from palette_bary.fitting.overlaps import grades
from palette_bary.fitting.overlaps.grades import NO_GRADE, SHADING, TERMS, Grade, Matrix
from palette_bary.fitting.overlaps.mixing import FULL_MIX, PLAIN_GAP, calls_for_a_mix, usual_size
from palette_bary.fitting.overlaps.neighbors import ViewPair
from palette_bary.fitting.overlaps.spots import (
    MOST_SCATTER,
    Spots,
    first_misfits,
    gap_sizes,
    jacobian_for,
    roots_for,
)
from palette_bary.fitting.overlaps.views import LARGEST_AREA, Places, area_around

Links = Mapping[ViewPair, Spots]

# Supple grades also follow noise, which adds up along a chain, so each of these has to earn its
# place: nearly plain gains, then curves, and then a shading too.
STIFFNESSES = (
    grades.stiffness(suppleness=0.2),
    grades.stiffness(),
    grades.stiffness(falloff=0.15, unevenness=0.08),
)
# A suppler one is tried if the gap is over the first, and kept if it leaves the second share of it.
UNSEEN_GAP, CLEARLY_CLOSER = 1 / LEVELS, 0.93
FEWEST_ROUNDS, MOST_ROUNDS, SETTLED = 4, 10, 0.01 / LEVELS  # Or until the gap changes less.
HELD_STILL = 1e5  # How much stiffer a reference is than its spots could ever pull.
ANCHOR = 30.0  # Likewise for the barycenter's condition, where there is no reference.
PROBES = 128  # About how many of the images' colors that condition is asked of.
MOST_GRADIENT_STEPS = 120  # What is left then is taken up in the next round.
GAINS_AND_OFFSETS = np.zeros((TERMS, 6))
GAINS_AND_OFFSETS[grades.CURVES] = np.kron(np.eye(3), np.vander(np.arange(grades.KNOTS), 2))


class Scene(NamedTuple):
    links: Links
    colors: Sequence[Colors]
    weights: Sequence[float]
    still: Sequence[bool]


def scenes_of(count: int, pairs: Sequence[ViewPair]) -> list[int]:
    """For each image, a number that it shares with all that it is linked to, however indirectly."""
    ends = np.array(pairs, np.intp).reshape(-1, 2).T
    graph = sparse.coo_array((np.ones(len(pairs)), tuple(ends)), shape=(count, count))
    return connected_components(graph, directed=False)[1].tolist()


def fit_scene(
    links: Links, colors: Sequence[Colors], weights: Sequence[float], still: Sequence[bool]
) -> list[Grade]:
    """Each image's grade. All have white at 1, and `colors` has a sample of each image.

    The spots end where the images that are `still` have them, or else at their weighted average.
    """
    scene = Scene(links, colors, weights, still)
    best, chosen = refined(scene, None, STIFFNESSES[0]), STIFFNESSES[0]
    for stiffness in STIFFNESSES[1:]:
        if (gap := typical_gap(links, best)) < UNSEEN_GAP:
            break
        stiffness = with_wary_shadings(stiffness, scene, gap)
        suppler = refined(scene, best, stiffness)
        if typical_gap(links, suppler) < CLEARLY_CLOSER * gap:
            best, chosen = suppler, stiffness
    return with_full_mixes(scene, best, chosen)


def with_wary_shadings(stiffness: Matrix, scene: Scene, gap: float) -> Matrix:
    """One for each image. Loose links bend a shading at random, most where they don't reach."""
    places: list[list[Places]] = [[] for _ in scene.colors]
    for pair, spots in scene.links.items():
        for number, its_places in zip(pair, spots.places, strict=True):
            places[number].append(its_places)
    unreached = np.array([1 - area_around(np.vstack(parts)) / LARGEST_AREA for parts in places])
    overtrust = max(1, gap / MOST_SCATTER) ** 2 - 1
    result = np.stack([stiffness] * len(places))
    result[:, SHADING, SHADING] *= (1 + overtrust * unreached**2)[:, None, None]
    return result


def with_full_mixes(scene: Scene, found: list[Grade], stiffness: Matrix) -> list[Grade]:
    """Fitted again, if any links call for that, with a full mix for the images that they join."""
    is_mixed = np.zeros((len(found), 1, 1), bool)
    for (first, second), spots in scene.links.items():
        gap = usual_size(spots.known(spots.gaps(found[first], found[second])))
        if gap > PLAIN_GAP and calls_for_a_mix(spots):
            is_mixed[[first, second]] = True
    if not is_mixed.any():
        return found
    mixed = refined(scene, None, np.where(is_mixed, FULL_MIX, stiffness))
    is_closer = typical_gap(scene.links, mixed) < CLEARLY_CLOSER * typical_gap(scene.links, found)
    return mixed if is_closer else found


def typical_gap(links: Links, found: Sequence[Grade]) -> float:
    medians = [
        np.median(gap_sizes(spots, found[first], found[second]))
        for (first, second), spots in links.items()
    ]
    return float(np.mean(medians))


def refined(scene: Scene, start: list[Grade] | None, stiffness: Matrix) -> list[Grade]:
    """Gauss-Newton steps, between which the spots are weighed anew.

    `stiffness` is for all the images, or has one for each.
    """
    found = start or [NO_GRADE] * len(scene.colors)
    at_ends = np.stack([grades.stiffness_at_ends(colors) for colors in scene.colors])
    holds_white = np.zeros(len(found), bool)
    gaps = []
    for turn in range(MOST_ROUNDS):
        holds_white |= list(map(would_clip, found, scene.colors, strict=True))
        priors = stiffness + at_ends + holds_white[:, None, None] * grades.HOLDING[1]
        found = stepped(scene, found, priors, is_first=turn == 0 and not start)
        gaps.append(typical_gap(scene.links, found))
        if len(gaps) >= (2 if start else FEWEST_ROUNDS) and abs(gaps[-2] - gaps[-1]) < SETTLED:
            break
    return found


def stepped(scene: Scene, found: list[Grade], priors: Matrix, is_first: bool) -> list[Grade]:
    amounts, numbers = np.stack([grade.amounts for grade in found]), range(len(found))
    blocks, pulls = equations(scene.links, found, is_first)
    diagonal = np.stack([blocks[number, number] for number in numbers])
    typical = float(np.trace(diagonal.mean(0))) / TERMS
    diagonal += priors
    diagonal[np.array(scene.still)] += HELD_STILL * typical * np.eye(TERMS)
    blocks.update({(number, number): diagonal[number] for number in numbers})
    pulls += (priors @ amounts[..., None])[..., 0]

    anchor = np.zeros((1, amounts.size))
    if not any(scene.still):
        strength = (ANCHOR * typical * len(found)) ** 0.5
        anchor = strength * anchor_rows(found, scene.colors, scene.weights)
    pulls += (anchor.T @ (anchor @ amounts.ravel())).reshape(pulls.shape)

    amounts -= solved(blocks, diagonal, anchor, pulls)
    return [NO_GRADE if scene.still[number] else Grade(amounts[number]) for number in numbers]


def would_clip(grade: Grade, colors: Colors) -> bool:
    """Whether more than a few of the colors would end over 2% past white."""
    return bool(np.mean(grade(colors).max(1) > np.maximum(colors.max(1), 1) + 0.02) > MOST_WEIGHT)


def equations(
    links: Links, found: Sequence[Grade], is_first: bool
) -> tuple[dict[ViewPair, Matrix], Matrix]:
    """The blocks of the Gauss-Newton matrix for all the gaps, and each grade's gradient."""
    blocks: dict[ViewPair, Matrix] = {
        (number, number): np.zeros((TERMS, TERMS)) for number in range(len(found))
    }
    pulls = np.zeros((len(found), TERMS))
    for (first, second), spots in links.items():
        gaps = spots.gaps(found[first], found[second])
        misfits = first_misfits(spots) if is_first else gaps
        rows = []
        for side, (number, sign) in enumerate(((first, 1), (second, -1))):
            roots = roots_for(spots, misfits, side)
            jacobian = jacobian_for(
                found[number], spots.colors[side], spots.places[side], sign * spots.known(misfits)
            )
            rows.append((jacobian * (sign * roots[..., None])).reshape(-1, TERMS))
            blocks[number, number] += rows[side].T @ rows[side]
            pulls[number] += rows[side].T @ (gaps * roots).ravel()
        blocks[first, second] = rows[0].T @ rows[1]
        blocks[second, first] = blocks[first, second].T
    return blocks, pulls


def anchor_rows(
    found: Sequence[Grade], colors: Sequence[Colors], weights: Sequence[float]
) -> Matrix:
    """Rows that give 0 on all the amounts when every new color is the average of its old ones.

    That is the barycenter's condition. Without it, the images could agree on any color.
    """
    graded = np.vstack([grade(sample[::16]) for grade, sample in zip(found, colors, strict=True)])
    grays = np.linspace(0, 1, 16, dtype=np.float32)[:, None].repeat(3, 1)
    probes = np.vstack([graded[:: max(1, len(graded) // PROBES)], grays])
    middle = np.zeros((len(probes), 2), np.float32)
    basis = NO_GRADE.jacobian(probes, middle).reshape(-1, TERMS)[:, : SHADING.start]
    as_terms = np.linalg.pinv(basis.astype(np.float64), 1e-3)
    rows = []
    for grade, weight in zip(found, weights, strict=True):
        old = probes
        # Newton's method inverts the grade, with no long steps where it is flat.
        for _ in range(4):
            old = old + (probes - grade(old)) / np.maximum(grade.slopes(old), 0.7)
        moves = NO_GRADE.jacobian(old, middle)
        moves[..., SHADING] = 0
        rows.append(weight / sum(weights) * as_terms @ moves.reshape(-1, TERMS))
    return np.hstack(rows)


def solved(
    blocks: Mapping[ViewPair, Matrix], diagonal: Matrix, anchor: Matrix, pulls: Matrix
) -> Matrix:
    """By conjugate gradients, which cost in proportion to the links."""
    pairs, size = sorted(blocks), pulls.size
    starts = np.searchsorted([first for first, _ in pairs], np.arange(len(pulls) + 1))
    layout = np.stack([blocks[pair] for pair in pairs]), [second for _, second in pairs], starts
    matrix, inverses = sparse.bsr_array(layout, shape=(size, size)), np.linalg.inv(diagonal)
    system = LinearOperator((size, size), lambda step: matrix @ step + anchor.T @ (anchor @ step))

    # Gains and offsets would creep along a chain one link a step, so they are solved for directly.
    plain = sparse.kron(sparse.eye_array(len(pulls)), GAINS_AND_OFFSETS, "bsr")
    plain_solver = splu((plain.T @ matrix @ plain).tocsc())

    def guess(pull: Matrix) -> Matrix:
        nearby = (inverses @ pull.reshape(-1, TERMS, 1)).ravel()
        return nearby + plain @ plain_solver.solve(plain.T @ pull)

    guesser = LinearOperator((size, size), guess)
    steps, _ = cg(system, pulls.ravel(), M=guesser, rtol=1e-4, maxiter=MOST_GRADIENT_STEPS)
    return steps.reshape(pulls.shape)
