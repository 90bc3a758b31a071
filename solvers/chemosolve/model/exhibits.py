"""What training keeps beside a model so that it can be drawn. No prediction needs it."""

from dataclasses import dataclass

from chemosolve.arrays import Bools, Floats


@dataclass(frozen=True)
class TuningCurve:
    lams: Floats
    losses: Floats  # mean held-out Brier scores
    errors: Floats  # their standard errors


@dataclass(frozen=True)
class Exhibits:
    """Of the training rows, or of an even sample of them."""

    truth: Floats  # (rows, targets); class indicators for classes
    out_of_fold: Floats  # the same shape: values, or probabilities
    remoteness: Floats  # out of fold, as in Reading
    outside: Bools  # the domain, out of fold
    coordinates: Floats | None  # MSR: in the final subspace
    mean_spectra: Floats | None  # of each class, or of all the rows; arranged, but not preprocessed
    tuning: TuningCurve | None  # FLLR
