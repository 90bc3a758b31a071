"""Steps whose result does not depend on the intensity of a spectrum."""

from typing import Literal

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.preprocessing.base import BaseStep, Operation
from chemosolve.stored import stored

_FLAT = 1e-12  # spread, relative to the level


def standard_normal_variate(X: Floats) -> tuple[Floats, Floats, Floats]:
    """The normalised rows, and each one's level and spread. A flat row becomes zeros, with spread 0."""
    level = X.sum(axis=1) / X.shape[1]
    centred = X - level[:, None]
    spread = np.sqrt(np.vecdot(centred, centred) / max(X.shape[1] - 1, 1))
    spread[flat := spread <= _FLAT * np.abs(level)] = np.inf
    centred *= np.reciprocal(spread)[:, None]
    spread[flat] = 0.0
    return centred, level, spread


@stored("snv")
class StandardNormalVariate(Operation):
    failure, normalises = "snv: the spectrum is flat, so it has no shape; check that it is not a blank", True

    def __call__(self, X: Floats) -> Floats:
        normalised, _, spread = standard_normal_variate(X)
        normalised[spread == 0] = np.nan
        return normalised


class Snv(BaseStep):
    """Standard normal variate: each spectrum gets mean 0 and standard deviation 1."""

    step: Literal["snv"]

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return StandardNormalVariate()


@stored("msc")
class ScatterCorrection(Operation):
    failure, normalises = "msc: the spectrum is flat, or does not rise with the training mean", True
    reference: Floats

    def __call__(self, X: Floats) -> Floats:
        shape = self.reference - self.reference.mean()
        normalised = standard_normal_variate(X)[0]
        slope = np.vecdot(normalised, shape) / (shape @ shape)
        return np.asarray(normalised / np.maximum(slope, 0.0)[:, None] + self.reference.mean())


class Msc(BaseStep):
    """Multiplicative scatter correction against the mean training spectrum."""

    learns = True
    step: Literal["msc"]

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return ScatterCorrection(X.mean(axis=0))


@stored("total_area")
class AreaNormalisation(Operation):
    failure, normalises = "total_area: the sum of the row is not positive", True

    def __call__(self, X: Floats) -> Floats:
        area = X.sum(axis=1, keepdims=True)
        return np.asarray(X / np.where(area > _FLAT * np.abs(X).sum(axis=1, keepdims=True), area, np.nan))


class TotalArea(BaseStep):
    """Each row is divided by its sum."""

    needs_axis = False
    step: Literal["total_area"]

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return AreaNormalisation()
