"""The applicability domain of spectra and descriptors: is this row like those the model was trained on?

It has a space of its own, whatever treatment the model chose: the principal components of SNV-normalised
spectra, or of autoscaled descriptors.
"""

from dataclasses import dataclass

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.spectra.operations import Scaling, standard_normal_variate

RESIDUAL, SCORE_DISTANCE, SPREAD, LEVEL = range(4)
_REASONS = (
    "it has features that the training samples lack",
    "it is far more extreme than the training samples",
    "its intensity is outside the range of the training samples",
    "its offset is outside the range of the training samples",
)


@dataclass(frozen=True)
class Components:
    scaling: Scaling | None  # for descriptors; spectra are normalised row by row
    centre: Floats
    loadings: Floats  # (components, columns), orthonormal
    precisions: Floats  # (components,) one over the variance of each

    def measure(self, X: Floats) -> Floats:
        """For each row: squared residual, squared score distance, spread and level."""
        measures = np.zeros((len(X), 4))
        if self.scaling is None:
            centred, measures[:, LEVEL], measures[:, SPREAD] = standard_normal_variate(X)
        else:
            centred = self.scaling(X)
        centred -= self.centre
        scores = np.matvec(self.loadings, centred)
        scores *= scores
        measures[:, RESIDUAL] = np.vecdot(centred, centred) - scores.sum(axis=1)
        measures[:, SCORE_DISTANCE] = np.vecdot(scores, self.precisions)
        return measures


@dataclass(frozen=True)
class Domain:
    components: Components
    lowest: Floats  # (4,) limits of each measure
    highest: Floats

    def objections(self, measures: Floats) -> dict[int, str]:
        """The rows outside the domain, each with its first reason."""
        rows, reasons = ((measures < self.lowest) | (measures > self.highest)).nonzero()
        return {row: _REASONS[reason] for row, reason in zip(rows.tolist()[::-1], reasons.tolist()[::-1], strict=True)}

    def remoteness(self, measures: Floats) -> Floats:
        """The residual and the score distance, as shares of their limits."""
        return np.sqrt(np.abs(measures[:, :SPREAD]) / self.highest[:SPREAD])
