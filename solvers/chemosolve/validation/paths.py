"""Paths of held-out predictions, from the strongest regularisation to the weakest, and where to stop."""

from collections.abc import Iterable

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.targets import Targets

_PATIENCE = 6  # steps without a better score
_PATIENT_BELOW = 40  # held-out rows; the score of fewer is too noisy to give up on


def follow(path: Iterable[Floats], length: int, held_out: Targets | None = None) -> Floats:
    """Stack a path as (length, rows, outputs). Where it ends early or overfits, its last step is repeated."""
    steps, best, since_best = [], np.inf, 0
    for predictions in path:
        steps.append(predictions)
        if held_out is not None and len(predictions) >= _PATIENT_BELOW:
            loss = held_out.loss(predictions).sum()
            best, since_best = (loss, 0) if loss < best else (best, since_best + 1)
            # Nothing is given up before it has begun to fit.
            if since_best >= _PATIENCE and len(steps) > since_best + 1:
                break
    return np.stack(steps + steps[-1:] * (length - len(steps)))


def simplest_within_noise(losses: Floats, tolerance: float) -> int:
    """The first step whose mean loss is within `tolerance` standard errors of the best.

    `losses` is (steps, rows). The error is that of the row-by-row difference from the best step.
    """
    excess = losses - losses[np.argmin(losses.mean(axis=1))]
    noise = excess.std(axis=1) / np.sqrt(losses.shape[1])
    return int(np.argmax(excess.mean(axis=1) <= tolerance * noise))
