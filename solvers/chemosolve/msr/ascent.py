"""L-BFGS on the pseudo-target whose ridge regression is the projection.

Measuring a step z by <z, Sz>, with S the regression's hat matrix, whitens the problem. Every vector is kept
together with its image under S, as an array of shape (2, axes, N), so an iteration needs one regression and a
line search needs none.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.msr.objective import Summation, correlation

_MEMORY = 8
_ARMIJO = 1e-4
_FIRST_STEP = 0.5


@dataclass(frozen=True)
class Maximum:
    vector: Floats
    correlation: float  # without the penalty
    iterations: int
    converged: bool


def _inner(a: Floats, b: Floats) -> float:
    return float(np.vdot(a[0], b[1]))


class Ascent:
    """Keeps its curvature between climbs, so one on a sample of the pairs speeds up one on all of them."""

    def __init__(self, smooth: Callable[[Floats], Floats], penalised: bool) -> None:
        self._smooth, self._penalised = smooth, penalised
        self._history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)

    def climb(self, vector: Floats, summation: Summation, tol: float, max_iter: int) -> Maximum:
        value, plain, slope = self._evaluate(vector, summation)
        gradient = np.stack([slope, self._smooth(slope)])
        for iteration in range(1, max_iter + 1):
            step = self._direction(vector, gradient)
            promised = _inner(gradient, step)
            while promised > tol:
                moved = vector + step
                new_value, new_plain, slope = self._evaluate(moved, summation)
                gain = new_value - value
                if gain >= _ARMIJO * promised:
                    break
                shrink = max(0.1, 0.5 * promised / (promised - gain))  # the top of the parabola
                step, promised = shrink * step, shrink * promised
            else:
                return Maximum(vector, plain, iteration, converged=bool(np.isfinite(promised)))
            vector, value, plain = moved, new_value, new_plain
            previous, gradient = gradient, np.stack([slope, self._smooth(slope)])
            previous -= gradient
            if (curvature := _inner(step, previous)) > 0:
                self._history.append((step, previous, curvature))
        return Maximum(vector, plain, max_iter, converged=False)

    def _evaluate(self, vector: Floats, summation: Summation) -> tuple[float, float, Floats]:
        """The penalised correlation, the plain one, and the gradient of the first."""
        pseudo_target, points = vector
        sums = summation(points)
        if not self._penalised:
            value, gradient, _ = correlation(points, sums)
            return value, value, gradient
        # The normal equations give ridge |W|^2 = <residual, points> / N.
        residual = (pseudo_target - points) / points.shape[1]
        value, gradient, per_penalty = correlation(points, sums, max(float(np.vdot(residual, points)), 0.0))
        gradient += 2.0 * per_penalty * residual
        return value, correlation(points, sums)[0], gradient

    def _direction(self, vector: Floats, gradient: Floats) -> Floats:
        if not self._history:
            return _FIRST_STEP * _inner(vector, vector) * gradient
        direction, shares = gradient.copy(), []
        for step, change, curvature in reversed(self._history):
            shares.append(_inner(step, direction) / curvature)
            direction -= shares[-1] * change
        _, change, curvature = self._history[-1]
        direction *= curvature / _inner(change, change)
        for step, change, curvature in self._history:
            direction += (shares.pop() - _inner(change, direction) / curvature) * step
        return direction
