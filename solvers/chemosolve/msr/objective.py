"""The correlation between target distances l and projected distances d (equation 1), and its gradient.

Points are held as (axes, N). Means run over all N^2 entries, the diagonal included.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.data.targets import Targets
from chemosolve.msr.pair_loop import sum_pairs
from chemosolve.msr.sweeps import sweep_classes, sweep_values

DOUBLE_PRECISION_ROWS = 1500


@dataclass(frozen=True)
class PairSums:
    pull: Floats  # sum_j (p_i - p_j) / d_ij
    target_pull: Floats  # sum_j l_ij (p_i - p_j) / d_ij
    offset: Floats  # sum_j (p_i - p_j)
    target_mean: float
    target_square_mean: float


Summation = Callable[[Floats], PairSums]


def correlation(points: Floats, sums: PairSums, penalty: float = 0.0) -> tuple[float, Floats, float]:
    """r with `penalty` added to the variance of d, and its derivatives in the points and in the penalty."""
    # Distances are homogeneous in the points, so each sum is an inner product with its own gradient.
    per_pair = 2.0 / points.shape[1] ** 2
    mean = per_pair * float(np.vdot(sums.pull, points))
    covariance = per_pair * float(np.vdot(sums.target_pull, points)) - sums.target_mean * mean
    variance = per_pair * float(np.vdot(sums.offset, points)) - mean**2 + penalty
    norm = math.sqrt(variance * (sums.target_square_mean - sums.target_mean**2))
    slope = covariance / variance  # B / D; the paper's equation 3 misprints it as D / C
    gradient = sums.target_pull + (slope * mean - sums.target_mean) * sums.pull - slope * sums.offset
    gradient *= per_pair / norm
    return covariance / norm, gradient, -0.5 * slope / norm


def can_sweep(targets: Targets, n_axes: int) -> bool:
    return n_axes == 1 and (targets.codes is not None or targets.values.shape[1] == 1)


def by_sweep(targets: Targets) -> Summation:
    """Exact sums for one axis of centred points."""
    n, codes = len(targets.values), targets.codes
    if codes is not None:
        reach = n - np.bincount(codes)[codes].astype(float)
        square_mean = reach.mean() / n
    else:
        values = targets.standardised()[0]
        distinct, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
        reach = (distinct * (2 * np.cumsum(counts) - n) - 2 * np.cumsum(counts * distinct))[ranks]
        square_mean = 2.0 * np.mean(values**2)
    mean = reach.mean() / n

    def summation(points: Floats) -> PairSums:
        pull, target_pull = np.empty_like(points), np.empty_like(points)
        order = np.argsort(points[0])
        if codes is not None:
            sweep_classes(points[0], order, codes, reach, pull[0], target_pull[0])
        else:
            sweep_values(points[0], order, values, ranks, reach, pull[0], target_pull[0])
        return PairSums(pull, target_pull, n * points, float(mean), float(square_mean))

    return summation


def by_pairs(targets: Targets, block: int, seed: int = 0) -> Summation:
    """Sums over the pairs within random blocks of at most `block` rows, scaled up to all pairs.

    With one block they are exact. With more, every row still has its share, so the error is of second order.
    """
    n = len(targets.values)
    bounds = np.linspace(0, n, math.ceil(n / block) + 1).astype(np.int64)
    sizes = np.diff(bounds)
    share = float(sizes @ (sizes - 1)) / (n * (n - 1))
    order = np.random.default_rng(seed).permutation(n) if len(sizes) > 1 else np.arange(n)
    original = np.argsort(order)
    real = np.float64 if n <= DOUBLE_PRECISION_ROWS else np.float32
    distinct, cap = (targets.standardised(), np.inf) if targets.codes is None else (targets.codes[None], 1.0)
    columns: Any = np.ascontiguousarray(distinct[:, order], dtype=real)

    def summation(points: Floats) -> PairSums:
        points = points.take(order, axis=1)
        sums = np.zeros((3, *points.shape))
        unit = (points / np.abs(points).max()).astype(real)
        total, squares = sum_pairs(unit, columns, cap, bounds, sums[0], sums[1])
        block_sums = np.add.reduceat(points, bounds[:-1], axis=1)
        sums[2] = points * np.repeat(sizes, sizes) - np.repeat(block_sums, sizes, axis=1)
        pull, target_pull, offset = sums.take(original, axis=2) / share
        return PairSums(pull, target_pull, offset, total / (share * n**2), squares / (share * n**2))

    return summation
