"""How much each attribute, and each pair of attributes, shapes the subspace. `weights` is (axes, attributes)."""

import numpy as np

from chemosolve.arrays import Floats


def relevance(weights: Floats) -> Floats:
    """As on a model's card. The paper's centring can put an unused attribute first, where there are few."""
    return np.asarray(np.abs(weights).sum(axis=0))


def centred_relevance(weights: Floats) -> Floats:
    """The profile of the paper's figure 2: sum over axes of |weight - the axis's mean weight|.

    An attribute without any weight, which is a constant one, has none and stays out of the mean.
    """
    used = weights.any(axis=0)
    mean = weights[:, used].mean(axis=1, keepdims=True) if used.sum() > 1 else 0.0
    return np.where(used, np.abs(weights - mean).sum(axis=0), 0.0)


def pair_relevance(weights: Floats) -> Floats:
    """The paper's adaptive matrix, whose entry (g, k) weighs that pair of attributes in the distance."""
    return weights.T @ weights


def strongest_pairs(weights: Floats, count: int) -> list[tuple[int, int, float]]:
    """The largest entries off the adaptive matrix's diagonal, without building all of it."""
    lengths = np.linalg.norm(weights, axis=0)
    order = np.argsort(-lengths, kind="stable")
    best: list[tuple[int, int, float]] = []
    for rank, first in enumerate(order[:-1]):
        partners = order[rank + 1 :]
        # By Cauchy-Schwarz no later pair can beat this bound.
        if len(best) == count and lengths[first] * lengths[partners[0]] <= abs(best[-1][2]):
            break
        entries = weights[:, first] @ weights[:, partners]
        best += [(int(first), int(partners[j]), float(entries[j])) for j in np.argsort(-abs(entries))[:count]]
        best = sorted(best, key=lambda pair: -abs(pair[2]))[:count]
    return best
