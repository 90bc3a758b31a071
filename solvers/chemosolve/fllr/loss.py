"""The weighted multinomial log loss and its dual.

Arrays have one row per class. With two classes the first row of scores stays zero, which gives the
logistic loss. Quantities near 1 are formed from their small complements, so separable data stay accurate.
"""

import math
from typing import NamedTuple

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.jit import kernel

_ROUNDING = 1e-15


class Labels(NamedTuple):
    codes: Ints  # (n,) class of each sample, from 0
    weights: Floats  # (n,) positive
    smoothing: float = 0.0  # the share of each label that is spread evenly over all classes


@kernel
def first_free_class(n_classes: int) -> int:
    return 1 if n_classes == 2 else 0


@kernel
def log_loss(labels: Labels, scores: Floats, probabilities: Floats) -> float:
    """Return the loss at `scores`, and write their softmax to `probabilities`."""
    n_classes, n = scores.shape
    loss, spread = 0.0, labels.smoothing / n_classes
    for i in range(n):
        top = 0
        for k in range(1, n_classes):
            top = k if scores[k, i] > scores[top, i] else top
        rest = 0.0
        for k in range(n_classes - 1):
            other = k + (k >= top)
            probabilities[other, i] = math.exp(scores[other, i] - scores[top, i])
            rest += probabilities[other, i]
        probabilities[top, i] = 1.0
        own, lead = scores[labels.codes[i], i], 0.0
        for k in range(n_classes):
            probabilities[k, i] /= 1.0 + rest
            lead += own - scores[k, i]
        loss += labels.weights[i] * (math.log1p(rest) + (scores[top, i] - own) + spread * lead)
    return loss


@kernel
def write_residual(labels: Labels, probabilities: Floats, residual: Floats) -> None:
    """The negative gradient of the loss in the scores."""
    spread = labels.smoothing / len(probabilities)
    for i, own in enumerate(labels.codes):
        missed = 0.0
        for k in range(len(probabilities)):
            residual[k, i] = labels.weights[i] * (spread - probabilities[k, i])
            missed += probabilities[k, i] - spread if k != own else 0.0
        residual[own, i] = labels.weights[i] * missed


@kernel
def extrapolate_residual(labels: Labels, anchor: Floats, change: Floats, residual: Floats) -> None:
    """Move `residual` along a `change` of scores, with the curvature at the probabilities `anchor`."""
    for i, own in enumerate(labels.codes):
        mean = 0.0
        for k in range(len(anchor)):
            mean += anchor[k, i] * (change[k, i] - change[own, i])
        for k in range(len(anchor)):
            residual[k, i] -= labels.weights[i] * anchor[k, i] * (change[k, i] - change[own, i] - mean)


@kernel
def curvature(labels: Labels, probabilities: Floats) -> tuple[Floats, Floats]:
    """The Hessian in the scores: its diagonal, and `cross`, where entry (k, l) is -cross[k] * cross[l]."""
    n_classes, n = probabilities.shape
    diagonal, cross = np.zeros((n_classes, n)), np.empty((n_classes, n))
    for k in range(n_classes):
        for other in range(n_classes):
            if other != k:
                for i in range(n):
                    diagonal[k, i] += probabilities[other, i]
        for i in range(n):
            diagonal[k, i] *= labels.weights[i] * probabilities[k, i]
            cross[k, i] = math.sqrt(labels.weights[i]) * probabilities[k, i]
    return diagonal, cross


@kernel
def dual_value(labels: Labels, residual: Floats, shrink: float) -> float:
    """Entropy of the probabilities that `residual / shrink` implies; minus infinity if they are none."""
    entropy, spread = 0.0, labels.smoothing / len(residual)
    for i, own in enumerate(labels.codes):
        missed = sample = 0.0
        for k in range(len(residual)):
            if k != own:
                probability = spread - residual[k, i] / (shrink * labels.weights[i])
                if probability < -_ROUNDING:
                    return -np.inf
                if probability > 0.0:
                    missed += probability
                    sample -= probability * math.log(probability)
        if missed > 1.0 + _ROUNDING:
            return -np.inf
        if missed < 1.0:
            sample -= (1.0 - missed) * math.log1p(-missed)
        entropy += labels.weights[i] * sample
    return entropy
