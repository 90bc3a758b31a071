"""The path of ridges that cross-validation follows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.linear import softmax
from chemosolve.msr.solver import Effort, solve
from chemosolve.msr.spaces import Space
from chemosolve.targets import Targets
from chemosolve.validation.paths import follow

RATIOS = np.geomspace(1e2, 1e-9, 23)
# Classes lie closer together in training than they will later, which makes their scores too confident.
TEMPERATURES = 2.0 ** np.array([0, 1, 2, 3, 4, 6, 8, 10, 11, 12, 13])
CAUTION = 0.5  # standard errors of held-out loss that a stronger ridge may cost
_CLIMB_UP_TO = 1500  # rows; with more, the least-squares start ranks ridges as well as MSR does
_SETTLED = 1e-5  # relative change of the losses at which a weaker ridge makes no more difference


def ridges(space: Space, targets: Targets, ratios: Sequence[float] | Floats) -> Floats:
    """The best ridge grows with the columns' variance and falls as 1 / N, so ratios carry over between folds."""
    return np.multiply(ratios, space.variance / len(targets.values))


def path_losses(space: Space, targets: Targets, n_axes: int, grid: Floats, X: Any, held_out: Targets) -> Floats:
    """Losses of the held-out rows `X`, as (temperatures, ridges, rows). Numbers have a single temperature."""
    effort = Effort.ROUGH if len(targets.values) <= _CLIMB_UP_TO else Effort.LEAST_SQUARES
    units = targets.units if targets.values.shape[1] > 1 else 1.0

    def steps() -> Iterator[Floats]:
        previous, calm_steps = np.array(np.inf), 0
        for ridge in grid:
            subspace = solve(space, targets, n_axes, ridge, effort)
            coordinates = subspace.projection(X)
            if subspace.discriminant is None:
                losses = held_out.loss(subspace.readout(coordinates), units)[None]
            else:
                losses = held_out.loss(softmax(subspace.discriminant(coordinates) / TEMPERATURES[:, None, None]))
            yield losses
            calm = np.abs(losses - previous).sum() < _SETTLED * losses.sum()
            previous, calm_steps = losses, calm_steps + 1 if calm else 0
            if calm_steps == 3:
                return

    return follow(steps(), len(grid))
