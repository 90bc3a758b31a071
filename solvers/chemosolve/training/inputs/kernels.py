"""Views of structures through their inner products: with each other, or with a sample of landmarks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from chemosolve.arrays import Floats, Ints
from chemosolve.kernels import nystrom_factor
from chemosolve.validation.tuning import Split

_JITTER = 1e-5  # of the mean diagonal; the products are rounded to single precision


@dataclass(frozen=True, eq=False)
class GramView:
    gram: Floats
    precision: Any
    kernel: bool

    def split(self, train: Ints, held_out: Ints) -> Split:
        return Split(
            self._block(train, train),
            self._block(held_out, train),
            len(train) / len(self.gram),
            is_gram=True,
        )

    def _block(self, rows: Ints, columns: Ints) -> Floats:
        block = np.empty((len(rows), len(columns)), dtype=self.precision)
        for index, row in enumerate(rows):
            block[index] = self.gram[row, columns]
        return block

    def per_compound(self, coef: Floats) -> Floats:
        return coef


@dataclass(frozen=True, eq=False)
class LandmarkView:
    """Nystrom features, whose memory grows linearly with the number of compounds."""

    features: Floats
    landmarks: Ints
    factor: Floats
    precision: Any
    kernel: bool

    @classmethod
    def of(cls, products: Floats, landmarks: Ints, precision: Any, kernel: bool) -> "LandmarkView":
        """`products` is (compounds, landmarks), and is overwritten."""
        factor = nystrom_factor(products[landmarks].astype(float), _JITTER)
        for block in np.array_split(products, 1 + len(products) // 2000):
            block[:] = linalg.solve_triangular(factor, block.T.astype(float), lower=True, check_finite=False).T
        return cls(products, landmarks, factor, precision, kernel)

    def split(self, train: Ints, held_out: Ints) -> Split:
        X = self.features[train].astype(self.precision, copy=False)
        return Split(X, self.features[held_out], len(train) / len(self.features))

    def per_compound(self, coef: Floats) -> Floats:
        weights = np.zeros((len(coef), len(self.features)))
        weights[:, self.landmarks] = linalg.solve_triangular(self.factor, coef.T, lower=True, trans="T").T
        return weights
