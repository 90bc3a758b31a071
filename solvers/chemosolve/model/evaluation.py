"""Scoring verdicts against the truth: those of cross-validation, or of an independent labelled set."""

from typing import get_args

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.data.samples import Samples
from chemosolve.data.targets import Targets
from chemosolve.errors import DataError
from chemosolve.model.predictions import Predictions
from chemosolve.model.results import Status
from chemosolve.validation.metrics import Figures, PerTarget
from chemosolve.validation.replicates import stated_groups


class Scores(Figures):
    """Figures over every row that has an estimate, and what became of the rows."""

    rows: int
    independent_samples: int
    statuses: dict[str, int]
    wrongly_ok: dict[str, float] | None = None
    """For each class, the share that was `ok` with another label: of its rows or, on a card, of its samples."""
    coverage: PerTarget | None = None
    """The share of intervals that hold the true value."""
    genuine_ok: float | None = None
    """Of an identity model: the share of its own class that was `ok`."""
    others_ok: float | None = None
    """And the share of the samples with any other label."""


def evaluate(found: Predictions, samples: Samples) -> Scores:
    if not len(usable := np.flatnonzero(~found.having("error"))):
        raise DataError(f"no row could be used; the first: {found.errors[0]}")
    truth = found.decision.targets_of(samples, usable)
    return score(found, truth, stated_groups(samples)[usable], np.ones(len(usable)))


def score(found: Predictions, truth: Targets, groups: Ints, weights: Floats) -> Scores:
    """`truth`, `groups` and `weights` are those of the rows without an error."""
    decision, usable = found.decision, ~found.having("error")
    return Scores(
        **dict(decision.figures(decision.names, truth, found.estimates[usable], groups)),
        **decision.promise_kept(truth, found.estimates[usable], found.having("ok")[usable], weights),
        rows=len(found),
        independent_samples=len(np.unique(groups)),
        statuses={status: found.statuses.count(status) for status in get_args(Status)},
    )
