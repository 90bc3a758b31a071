"""The path of ridges that cross-validation follows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.msr.solver import Effort, solve
from chemosolve.msr.spaces import Space
from chemosolve.targets import Targets

RATIOS = np.geomspace(1.0, 1e-11, 23)  # of the columns' total variance
CAUTION = 1.0  # standard errors of held-out loss that a stronger ridge may cost
_CLIMB_UP_TO = 2000  # rows; with more, the least-squares start ranks ridges as well as MSR does
_SETTLED = 1e-4  # change of the predictions, relative to the targets' spread, that ends the path


def ridge_path(space: Space, targets: Targets, n_axes: int, held_out: Any, ridges: Floats) -> Iterator[Floats]:
    """Predictions for the `held_out` rows at each ridge: numbers, or class probabilities."""
    if not space.variance > 0:
        yield np.tile(targets.values.mean(axis=0), (held_out.shape[0], 1))
        return
    effort = Effort.ROUGH if len(targets.values) <= _CLIMB_UP_TO else Effort.LEAST_SQUARES
    previous, calm_steps = np.array(np.inf), 0
    for ridge in ridges:
        predictions = solve(space, targets, n_axes, ridge, effort).predict(held_out)
        yield predictions
        calm = np.abs((predictions - previous) / targets.units).max() < _SETTLED
        previous, calm_steps = predictions, calm_steps + 1 if calm else 0
        if calm_steps == 3:
            return
