"""The pair sums of a single axis, exactly and in O(N log N), by a sweep from the lowest point upwards.

For each point both sweeps write `pull` = sum_j sign(p_i - p_j) and `target_pull`, the same sum weighted by
the target distance. The points below i are those passed before its ties, and the points above it are all
but those passed after them.
"""

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.jit import kernel

_BITS = 4  # the tree's nodes hold 16 running totals, which one short vector loop updates
_WIDTH = 1 << _BITS


@kernel
def _end_of_ties(values: Floats, first: int) -> int:
    last = first + 1
    while last < len(values) and values[last] == values[first]:
        last += 1
    return last


@kernel
def _distance_to_passed(tree: Floats, levels: Ints, rank: int, value: float, count: int, total: float) -> float:
    lower_count = lower_total = 0.0
    for level in levels:
        lower_count += tree[np.uint64(2 * (level + rank))]
        lower_total += tree[np.uint64(2 * (level + rank) + 1)]
        rank >>= _BITS
    return value * (2.0 * lower_count - count) + total - 2.0 * lower_total


@kernel
def sweep_values(
    points: Floats,
    order: Ints,
    targets: Floats,
    ranks: Ints,
    reach: Floats,
    pull: Floats,
    target_pull: Floats,
) -> None:
    """`reach` is each target's distance to all others, and `ranks` its rank among the distinct targets.

    A wide Fenwick tree holds the count and the sum of the targets passed so far below each rank.
    """
    n = len(points)
    starts, size, span = [0], 0, ranks.max() + 1
    while True:
        span = (span + _WIDTH - 1) >> _BITS
        size += span << _BITS
        if span == 1:
            break
        starts.append(size)
    levels, tree = np.array(starts), np.zeros(2 * size)
    later = np.zeros((_WIDTH, 2 * _WIDTH))
    for child in range(_WIDTH):
        later[child, 2 * child + 2 :] = 1.0
    entry = np.ones(2 * _WIDTH)

    points, targets, ranks = points[order], targets[order], ranks[order]
    passed = np.empty(n)
    first, total = 0, 0.0
    while first < n:
        last = _end_of_ties(points, first)
        for i in range(first, last):
            passed[i] = _distance_to_passed(tree, levels, ranks[i], targets[i], first, total)
        for i in range(first, last):
            rank = ranks[i]
            total += targets[i]
            for child in range(_WIDTH):
                entry[2 * child + 1] = targets[i]
            for level in levels:
                node, place = np.uint64(2 * (level + (rank & -_WIDTH))), np.uint64(rank & (_WIDTH - 1))
                for cell in range(np.uint64(2 * _WIDTH)):
                    tree[node + cell] += later[place, cell] * entry[cell]
                rank >>= _BITS
        for i in range(first, last):
            if last == first + 1:
                passed[i] *= 2.0
            else:
                passed[i] += _distance_to_passed(tree, levels, ranks[i], targets[i], last, total)
            pull[order[i]] = first + last - n
        first = last
    for i in range(n):
        target_pull[order[i]] = passed[i] - reach[order[i]]


@kernel
def sweep_classes(points: Floats, order: Ints, codes: Ints, reach: Floats, pull: Floats, target_pull: Floats) -> None:
    """Different classes are at distance 1, so a count per class is all that the sweep needs."""
    n, points = len(points), points[order]
    passed = np.zeros(codes.max() + 1)
    first = 0
    while first < n:
        last = _end_of_ties(points, first)
        for row in order[first:last]:
            target_pull[row] = first - passed[codes[row]] - reach[row]
        for row in order[first:last]:
            passed[codes[row]] += 1.0
        for row in order[first:last]:
            target_pull[row] += last - passed[codes[row]]
            pull[row] = first + last - n
        first = last
