"""What a model should predict: numbers, or classes that are all equally far apart."""

from dataclasses import dataclass

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.linear import softmax

_DOUBT = 0.02
_VALUE_STRATA = 5


@dataclass(frozen=True)
class Targets:
    values: Floats  # (N, targets); class indicators for classes
    codes: Ints | None = None  # (N,) for classes

    @classmethod
    def of_classes(cls, codes: Ints, n_classes: int) -> "Targets":
        return cls(np.eye(n_classes)[codes], codes)

    def __getitem__(self, rows: Ints) -> "Targets":
        return Targets(self.values[rows], None if self.codes is None else self.codes[rows])

    @property
    def default_axes(self) -> int:
        return int(self.values.shape[1]) - (self.codes is not None)

    @property
    def units(self) -> Floats:
        """What each column is measured in, so that several targets count equally."""
        if self.codes is not None:
            return np.ones(self.values.shape[1])
        spread = self.values.std(axis=0)
        return np.where(spread > 0, spread, 1.0)

    @property
    def strata(self) -> Ints:
        """Classes, or bands of the first target: what every fold should have its share of."""
        if self.codes is not None:
            return self.codes
        first = self.values[:, 0]
        return np.searchsorted(np.quantile(first, np.linspace(0, 1, _VALUE_STRATA + 1)[1:-1]), first)

    def loss(self, predictions: Floats, units: Floats | float = 1.0) -> Floats:
        """Each row's squared error, which for probabilities is the Brier score. Leading axes are kept."""
        return np.asarray((((predictions - self.values) / units) ** 2).sum(axis=-1))

    def score_loss(self, scores: Floats) -> Floats:
        """The Brier score of class scores, against labels a little short of certain: where no row is wrong,
        ever sharper probabilities would otherwise score ever better."""
        doubted = self.values + _DOUBT * (1 / self.values.shape[1] - self.values)
        return np.asarray(((softmax(scores) - doubted) ** 2).sum(axis=-1))

    def standardised(self) -> Floats:
        """(targets, N), centred."""
        return np.ascontiguousarray(((self.values - self.values.mean(axis=0)) / self.units).T)
