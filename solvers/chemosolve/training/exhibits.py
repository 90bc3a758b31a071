"""Gathering what a report draws."""

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.linear import softmax
from chemosolve.model.exhibits import Exhibits, TuningCurve
from chemosolve.training.learners import Fit
from chemosolve.training.nested import Outcome
from chemosolve.training.source import Source, Vetting

_MOST_ROWS = 20_000


def gather_exhibits(
    source: Source, outcome: Outcome, vetting: Vetting, fit: Fit, coordinates: Floats | None
) -> Exhibits:
    """`coordinates` may be off by a constant, since a kernel is centred in place; the true ones have mean zero."""
    targets = source.study.targets
    rows = np.arange(0, len(targets.values), 1 + (len(targets.values) - 1) // _MOST_ROWS)
    estimates, losses, tuning = outcome.out_of_fold[rows], outcome.choice.losses, None
    if len(lams := fit.facts.get("lams", ())) > 1:
        tuning = TuningCurve(lams, losses.mean(axis=1), losses.std(axis=1) / np.sqrt(source.study.n_groups))
    return Exhibits(
        targets.values[rows],
        estimates if targets.codes is None else softmax(estimates),
        vetting.remoteness[rows],
        np.isin(rows, list(vetting.objections)),
        None if coordinates is None else (coordinates - coordinates.mean(axis=0))[rows, :2],
        source.mean_spectra(),
        tuning,
    )
