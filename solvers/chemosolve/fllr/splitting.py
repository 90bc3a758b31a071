"""The steps of split Bregman iteration.

The split variables stand for b and its differences: three planes of (classes, traces, points). They and their
Bregman variables are held as their sum, the state. Clipping it to the thresholds gives the Bregman variables, and
what is left, its soft threshold, is the split variables.
"""

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.fllr.loss import Labels, curvature, log_loss, write_residual
from chemosolve.fllr.surface import STIFFNESS, Surface, smooth
from chemosolve.jit import kernel

VALUES, ALONG, ACROSS = range(3)  # b, and its differences from the point before and from the trace before
_RELAXATION = 1.8
_LOSS_STEPS = 4
_NEWTON_STEPS = 30
_BALANCED = 1e-13  # a residual's sum, relative to the total weight


@kernel
def steepest_curvature(n_classes: int) -> float:
    return 0.25 if n_classes == 2 else 0.5


@kernel
def iterate(
    surface: Surface, labels: Labels, state: Floats, thresholds: Floats, scores: Floats, mu: float, count: int
) -> Floats:
    """Updates `state` and `scores`, and returns the last b."""
    explained = surface.spectrum / (surface.spectrum + mu / steepest_curvature(len(scores)))
    for _ in range(count):
        pull = _pull(state, thresholds)
        coef, offset = smooth(surface.smoother, pull), np.empty((len(pull), scores.shape[1]))
        for k in range(len(coef)):
            np.dot(surface.smoothed, pull[k].ravel(), offset[k])
        residual = _fit_loss(labels, scores, offset, surface.basis, explained)
        for k in range(len(coef)):
            coef[k] += np.dot(residual[k] / mu, surface.smoothed).reshape(surface.shape)
        _advance(state, coef, thresholds)
    return coef


@kernel
def _fit_loss(labels: Labels, scores: Floats, offset: Floats, basis: Floats, explained: Floats) -> Floats:
    """The step in b, taken in the space of the samples. `offset` is what the scores would be without the loss.

    With the loss replaced by a parabola, this is a ridge regression of its vertex, by Woodbury's identity. A few
    such steps, with momentum, stand for the minimum. Updates `scores`, and returns the parabola's residual.
    """
    first, bound, weights = len(scores) - len(offset), steepest_curvature(len(scores)), labels.weights
    ahead, probabilities, residual = scores.copy(), np.empty_like(scores), np.empty_like(scores)
    roots, misfit, total = np.sqrt(weights), np.empty(len(weights)), weights.sum()
    for step in range(_LOSS_STEPS):
        log_loss(labels, ahead, probabilities)
        write_residual(labels, probabilities, residual)
        for k in range(first, len(scores)):
            level = 0.0
            for i in range(len(weights)):
                ahead[k, i] += residual[k, i] / (bound * weights[i])  # now the vertex
                level += (ahead[k, i] - offset[k - first, i]) * weights[i] / total
            for i in range(len(weights)):
                misfit[i] = roots[i] * (ahead[k, i] - offset[k - first, i] - level)
            misfit -= (basis @ misfit * explained) @ basis
            for i in range(len(weights)):
                fitted = ahead[k, i] - misfit[i] / roots[i]
                ahead[k, i] = fitted + step / (step + 3) * (fitted - scores[k, i])
                scores[k, i], residual[k, i] = fitted, bound * roots[i] * misfit[i]
    return residual[first:]


@kernel
def _pull(state: Floats, thresholds: Floats) -> Floats:
    """The right-hand side: the split variables less their Bregman variables, taken back to the grid."""
    (n_classes, _, points), size = state.shape[1:], thresholds[0].size
    planes, limits = state.reshape(3, n_classes, size), thresholds.reshape(3, size)
    pull, target = np.zeros((n_classes, size)), np.empty(size)
    for k in range(n_classes):
        for plane, back in enumerate((0, 1, points)):
            own, limit, out, weight = planes[plane, k], limits[plane], pull[k], STIFFNESS if plane else 1.0
            for j in range(size):
                target[j] = weight * (own[j] - 2 * max(min(own[j], limit[j]), -limit[j]))
                out[j] += target[j]
            later = target[back:]  # where there is no neighbour, the target is 0
            for j in range(len(later) if plane else 0):
                out[j] -= later[j]
    return pull.reshape(state.shape[1:])


@kernel
def _advance(state: Floats, coef: Floats, thresholds: Floats) -> None:
    """Add what the split variables still lack of b and its differences."""
    planes, limits = state.reshape(3, len(coef), -1), thresholds.reshape(3, -1)
    wanted = split(coef).reshape(planes.shape)
    for plane in range(3):
        for k in range(len(coef)):
            own, limit, goal = planes[plane, k], limits[plane], wanted[plane, k]
            for j in range(len(own)):
                own[j] += _RELAXATION * (goal[j] - own[j] + max(min(own[j], limit[j]), -limit[j]))


@kernel
def split(grids: Floats) -> Floats:
    """(classes, traces, points) to its three planes."""
    planes = np.empty((3, *grids.shape))
    for k in range(len(grids)):
        for i in range(grids.shape[1]):
            here, above = grids[k, i], grids[k, max(i - 1, 0)]
            values, along, across = planes[VALUES, k, i], planes[ALONG, k, i], planes[ACROSS, k, i]
            for j in range(len(here)):
                values[j], across[j] = here[j], here[j] - above[j]
            along[0] = 0.0
            for j in range(len(here) - 1):
                along[j + 1] = here[j + 1] - here[j]
    return planes


@kernel
def balance(labels: Labels, scores: Floats, residual: Floats) -> tuple[float, bool]:
    """Newton's method on the intercepts. Returns the loss, and whether each class's `residual` now sums to 0."""
    probabilities = np.empty_like(scores)
    for _ in range(_NEWTON_STEPS):
        loss = log_loss(labels, scores, probabilities)
        write_residual(labels, probabilities, residual)
        imbalance = residual[1:].sum(axis=1)
        if np.abs(imbalance).max() <= _BALANCED * labels.weights.sum():
            return loss, True
        diagonal, cross = curvature(labels, probabilities)
        hessian = -(cross[1:] @ cross[1:].T)
        for k in range(len(hessian)):
            hessian[k, k] = diagonal[k + 1].sum() * (1 + 1e-12) + 1e-100
        step = np.linalg.solve(hessian, imbalance)
        for k in range(len(step)):
            scores[k + 1] += step[k] / max(1.0, np.abs(step).max())
    return log_loss(labels, scores, probabilities), False
