"""The path of ridges that cross-validation follows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.msr.solver import Effort, solve
from chemosolve.msr.spaces import Space
from chemosolve.targets import Targets
from chemosolve.validation.paths import follow

RATIOS = np.geomspace(1e2, 1e-9, 23)
SPREADS = np.geomspace(0.03, 1.0, 11)  # candidates for the variance within a class
CAUTION = 1.0  # standard errors of held-out loss that a stronger ridge may cost
_CLIMB_UP_TO = 1500  # rows
_SETTLED = 1e-4  # relative change of the losses at which a weaker ridge makes no more difference


def ridges(space: Space, targets: Targets, ratios: Sequence[float] | Floats) -> Floats:
    """The best ridge grows with the columns' variance and falls as 1 / N, so ratios carry over between folds."""
    return np.multiply(ratios, space.variance / len(targets.values))


def path_losses(space: Space, targets: Targets, n_axes: int, grid: Floats, X: Any, held_out: Targets) -> Floats:
    """Losses of the held-out rows `X`, as (spreads, ridges, rows). Numbers have a single spread."""
    # The least-squares start ranks ridges as MSR itself does, except for classes that it cannot separate.
    climb = targets.codes is not None and X.shape[1] < len(targets.values) <= _CLIMB_UP_TO
    effort = Effort.ROUGH if climb else Effort.LEAST_SQUARES
    units = targets.units if targets.values.shape[1] > 1 else 1.0

    def steps() -> Iterator[Floats]:
        previous, calm_steps = np.array(np.inf), 0
        for ridge in grid:
            subspace = solve(space, targets, n_axes, ridge, effort)
            coordinates = subspace.projection(X)
            if (classes := subspace.classes) is None:
                losses = held_out.loss(subspace.readout(coordinates), units)[None]
            else:
                losses = held_out.score_loss(
                    classes.nearness(coordinates) / SPREADS[:, None, None] + classes.log_priors
                )
            yield losses
            calm = np.abs(losses - previous).sum() < _SETTLED * losses.sum()
            previous, calm_steps = losses, calm_steps + 1 if calm else 0
            if calm_steps == 3:
                return

    return follow(steps(), len(grid))
