"""Preprocessing as a model stores it. Every operation treats each row by itself, and leaves its input alone.

A row that an operation cannot treat comes back with a value that is not finite, and `failure` says why.
"""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Literal, get_args

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.errors import DataError
from chemosolve.linear import Affine

BaselineMethod = Literal["arpls", "asls", "airpls"]

_FLAT = 1e-12  # spread, relative to the level


def stretches(width: int, gaps: Ints) -> list[slice]:
    return [slice(start, end) for start, end in pairwise([0, *gaps.tolist(), width])]


def standard_normal_variate(X: Floats) -> tuple[Floats, Floats, Floats]:
    """The normalised rows, and each one's level and spread. A flat row becomes zeros, with spread 0."""
    level = X.sum(axis=1) / X.shape[1]
    centred = X - level[:, None]
    spread = np.sqrt(np.vecdot(centred, centred) / max(X.shape[1] - 1, 1))
    spread[flat := spread <= _FLAT * np.abs(level)] = np.inf
    centred *= np.reciprocal(spread)[:, None]
    spread[flat] = 0.0
    return centred, level, spread


class Operation(ABC):
    failure: ClassVar[str] = ""
    normalises: ClassVar[bool] = False  # its result does not depend on the intensity of the row
    effort: ClassVar[float] = 0.0  # beyond what reading the row takes, in multiples of that

    @abstractmethod
    def __call__(self, X: Floats) -> Floats: ...


class LinearOperation(Operation):
    @abstractmethod
    def before(self, affine: Affine) -> Affine:
        """One map that does this operation and then `affine`."""


@dataclass(frozen=True)
class StandardNormalVariate(Operation):
    failure, normalises = "snv: the spectrum is flat", True

    def __call__(self, X: Floats) -> Floats:
        normalised, _, spread = standard_normal_variate(X)
        normalised[spread == 0] = np.nan
        return normalised


@dataclass(frozen=True)
class ScatterCorrection(Operation):
    failure, normalises = "msc: the spectrum is flat, or does not rise with the training mean", True
    reference: Floats

    def __call__(self, X: Floats) -> Floats:
        shape = self.reference - self.reference.mean()
        normalised = standard_normal_variate(X)[0]
        slope = np.vecdot(normalised, shape) / (shape @ shape)
        return np.asarray(normalised / np.maximum(slope, 0.0)[:, None] + self.reference.mean())


@dataclass(frozen=True)
class AreaNormalisation(Operation):
    failure, normalises = "total_area: the sum of the row is not positive", True

    def __call__(self, X: Floats) -> Floats:
        area = X.sum(axis=1, keepdims=True)
        return np.asarray(X / np.where(area > _FLAT * np.abs(X).sum(axis=1, keepdims=True), area, np.nan))


@dataclass(frozen=True)
class Logarithm(Operation):
    failure = "log: a value is zero or negative"
    offset: float

    def __call__(self, X: Floats) -> Floats:
        return np.asarray(np.log10(X + self.offset))


@dataclass(frozen=True)
class SquareRoot(Operation):
    def __call__(self, X: Floats) -> Floats:
        return np.asarray(np.copysign(np.sqrt(np.abs(X)), X))


@dataclass(frozen=True)
class Scaling(LinearOperation):
    means: Floats
    factors: Floats  # zero for a channel that was constant

    def __call__(self, X: Floats) -> Floats:
        scaled: Floats = X - self.means
        scaled *= self.factors
        return scaled

    def before(self, affine: Affine) -> Affine:
        coef = affine.coef * self.factors
        return Affine(coef, affine.intercept - coef @ self.means)


@dataclass(frozen=True)
class Filter(LinearOperation):
    """A moving window. The middle row of `weights` serves the inside of each stretch, the others its ends."""

    weights: Floats  # (window, window)
    gaps: Ints

    def __call__(self, X: Floats) -> Floats:
        window, half = len(self.weights), len(self.weights) // 2
        filtered = np.empty_like(X)
        for stretch in stretches(X.shape[1], self.gaps):
            given, out = X[:, stretch], filtered[:, stretch]
            for row, result in zip(given, out, strict=True):
                result[half:-half] = np.correlate(row, self.weights[half])
            out[:, :half] = np.matvec(self.weights[:half], given[:, :window])
            out[:, -half:] = np.matvec(self.weights[-half:], given[:, -window:])
        return filtered

    def before(self, affine: Affine) -> Affine:
        window, half = len(self.weights), len(self.weights) // 2
        coef = np.empty_like(affine.coef)
        for stretch in stretches(coef.shape[1], self.gaps):
            given, out = affine.coef[:, stretch], coef[:, stretch]
            out[:] = [np.convolve(row[half:-half], self.weights[half]) for row in given]
            out[:, :window] += given[:, :half] @ self.weights[:half]
            out[:, -window:] += given[:, -half:] @ self.weights[-half:]
        return Affine(coef, affine.intercept)


@dataclass(frozen=True)
class BaselineRemoval(Operation):
    failure, effort = "baseline: no baseline could be fitted", np.inf
    method: str
    lam: float
    gaps: Ints

    def __post_init__(self) -> None:
        if self.method not in get_args(BaselineMethod):  # it may come from an imported model
            raise DataError(f"baseline: there is no method {self.method!r}")

    def __call__(self, X: Floats) -> Floats:
        from pybaselines import Baseline  # slow to import, and few models need it
        from pybaselines.utils import ParameterWarning

        warnings.filterwarnings("ignore", category=ParameterWarning)  # it warns when a fit is already exact
        corrected = X.copy()
        for stretch in stretches(X.shape[1], self.gaps):
            estimate = getattr(Baseline(np.arange(stretch.stop - stretch.start), check_finite=False), self.method)
            for row in corrected[:, stretch]:
                try:
                    row -= estimate(row, lam=self.lam)[0]
                except np.linalg.LinAlgError:
                    row[:] = np.nan
        return corrected


@dataclass(frozen=True)
class Alignment(Operation):
    effort = 10.0
    reference: Floats
    max_shift: int
    gaps: Ints

    def __call__(self, X: Floats) -> Floats:
        return self.shifted(X, self.shifts(X))

    def shifts(self, X: Floats) -> Ints:
        """How many points later than the reference each row runs, by cross-correlation."""
        size = 1 << (X.shape[1] + self.max_shift).bit_length()
        template = np.fft.rfft(self.reference - self.reference.mean(), size).conj()
        overlap = np.fft.irfft(np.fft.rfft(X - X.mean(axis=1, keepdims=True), size) * template, size)
        lags = np.array(sorted(range(-self.max_shift, self.max_shift + 1), key=abs))
        return np.asarray(lags[overlap[:, lags].argmax(axis=1)])

    def shifted(self, X: Floats, shifts: Ints) -> Floats:
        """The end values of each stretch fill the room that its shift leaves."""
        moved = np.empty_like(X)
        for stretch in stretches(X.shape[1], self.gaps):
            sources = np.arange(stretch.start, stretch.stop) + shifts[:, None]
            moved[:, stretch] = np.take_along_axis(X, np.clip(sources, stretch.start, stretch.stop - 1), axis=1)
        return moved
