"""MSR as tuning sees it: a line of ridges for each spread within the classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.data.targets import Targets
from chemosolve.msr.solver import Effort, solve
from chemosolve.msr.spaces import Kernel, Space, space_of
from chemosolve.validation.paths import follow
from chemosolve.validation.tuning import Fit, Split

RATIOS = tuple(np.geomspace(1e2, 1e-9, 23))
SPREADS = np.geomspace(0.03, 1.0, 11)  # candidates for the variance within a class
_CLIMB_UP_TO = 1500  # rows
_SETTLED = 1e-4  # relative change of the losses at which a weaker ridge makes no more difference


def ridges(space: Space, targets: Targets, ratios: Sequence[float] | Floats) -> Floats:
    """The best ridge grows with the columns' variance and falls as 1 / N, so ratios carry over between folds."""
    return np.multiply(ratios, space.variance / len(targets.values))


def space_in(split: Split) -> Space:
    return Kernel(split.X) if split.is_gram else space_of(split.X)


@dataclass(frozen=True)
class MsrLearner:
    n_axes: int
    ridge: float | None = None
    ratios: Sequence[float] = RATIOS
    caution = 1.0

    def _ridges(self, space: Space, targets: Targets) -> Floats:
        return ridges(space, targets, self.ratios) if self.ridge is None else np.array([self.ridge])

    def losses(self, split: Split, targets: Targets, held_out: Targets) -> Floats:
        """Numbers have a single line."""
        space, X = split.prepared(space_in), split.held_out
        grid = self._ridges(space, targets)
        # The least-squares start ranks ridges as MSR itself does, except for classes that it cannot separate.
        climb = targets.codes is not None and X.shape[1] < len(targets.values) <= _CLIMB_UP_TO
        effort = Effort.ROUGH if climb else Effort.LEAST_SQUARES
        units = targets.units if targets.values.shape[1] > 1 else 1.0

        def steps() -> Iterator[Floats]:
            previous, calm_steps = np.array(np.inf), 0
            for ridge in grid:
                subspace = solve(space, targets, self.n_axes, ridge, effort)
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

    def fit(self, split: Split, targets: Targets, line: int, step: int) -> Fit:
        ridge = float(self._ridges(space := split.prepared(space_in), targets)[step])
        subspace = solve(space, targets, self.n_axes, ridge).require_converged().with_spread(SPREADS[line])
        scores = (subspace.classes.scores() if subspace.classes else subspace.readout).after(subspace.projection)
        return Fit(scores, subspace.projection, {"ridge": ridge, "correlation": subspace.correlation})
