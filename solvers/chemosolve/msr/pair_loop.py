"""The pair sums of any number of axes and targets: each pair once, a cache-sized tile at a time.

Every inner loop runs along one contiguous axis with unsigned indices, so that it vectorises in the precision
of its input. Only sums across tiles are in double precision.
"""

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.jit import kernel

_TILE = 512
_COINCIDENT = 1e-30  # added to squared distances of order 1, so that a coincident pair pulls with 0


@kernel
def _squared_distances(points: Floats, row: int, first: int, count: np.uint64, out: Floats) -> None:
    offset = np.uint64(first)
    centre = points[0, row]
    for j in range(count):
        out[j] = (points[0, offset + j] - centre) * (points[0, offset + j] - centre)
    for axis in range(1, len(points)):
        centre = points[axis, row]
        for j in range(count):
            out[j] += (points[axis, offset + j] - centre) * (points[axis, offset + j] - centre)


@kernel
def _target_distances(
    targets: Floats, cap: float, row: int, first: int, count: np.uint64, out: Floats
) -> tuple[float, float]:
    """Write the distances, and return their sum and their sum of squares."""
    real, offset = targets.dtype.type, np.uint64(first)
    total = squares = real(0.0)
    if len(targets) == 1:
        centre, limit = targets[0, row], real(cap)
        for j in range(count):
            distance = min(abs(targets[0, offset + j] - centre), limit)
            out[j] = distance
            total += distance
            squares += distance * distance
    else:
        _squared_distances(targets, row, first, count, out)
        for j in range(count):
            squares += out[j]
            out[j] = np.sqrt(out[j])
            total += out[j]
    return float(total), float(squares)


@kernel
def sum_pairs(
    points: Floats, targets: Floats, cap: float, bounds: Ints, pull: Floats, target_pull: Floats
) -> tuple[float, float]:
    """Add the pulls of the pairs within each block of rows, and return the target distances' sum and sum of
    squares. A single target's distance stops at `cap`, which turns class codes into "same or different"."""
    real, n_axes = points.dtype.type, len(points)
    distance, inverse = np.empty(_TILE, dtype=points.dtype), np.empty(_TILE, dtype=points.dtype)
    total = squares = 0.0
    for block in range(len(bounds) - 1):
        for tile in range(bounds[block], bounds[block + 1], _TILE):
            end = min(tile + _TILE, bounds[block + 1])
            push = np.zeros((n_axes, _TILE), dtype=points.dtype)
            target_push = np.zeros((n_axes, _TILE), dtype=points.dtype)
            for row in range(bounds[block], end - 1):
                first = max(tile, row + 1)
                count, offset, skip = np.uint64(end - first), np.uint64(first), np.uint64(first - tile)
                sums = _target_distances(targets, cap, row, first, count, distance)
                total, squares = total + 2.0 * sums[0], squares + 2.0 * sums[1]
                _squared_distances(points, row, first, count, inverse)
                for j in range(count):
                    inverse[j] = real(1.0) / np.sqrt(inverse[j] + real(_COINCIDENT))
                for axis in range(n_axes):
                    centre, plain, weighted = points[axis, row], real(0.0), real(0.0)
                    for j in range(count):
                        direction = (centre - points[axis, offset + j]) * inverse[j]
                        scaled = direction * distance[j]
                        plain += direction
                        weighted += scaled
                        push[axis, skip + j] += direction
                        target_push[axis, skip + j] += scaled
                    pull[axis, row] += plain
                    target_pull[axis, row] += weighted
            for axis in range(n_axes):
                for j in range(end - tile):
                    pull[axis, tile + j] -= push[axis, j]
                    target_pull[axis, tile + j] -= target_push[axis, j]
    return total, squares
