"""Savitzky-Golay smoothing and derivatives."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from chemosolve.arrays import Floats, Ints
from chemosolve.linear import Affine
from chemosolve.preprocessing.base import BaseStep, LinearOperation, Operation, require_points, stretches
from chemosolve.stored import stored


@stored("filter")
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


class Savgol(BaseStep):
    """Savitzky-Golay smoothing or derivative, per point, towards higher axis values."""

    can_fail = False
    step: Literal["savgol"]
    window: int = Field(11, ge=3, le=501)
    """Odd number of points."""
    order: int = Field(2, ge=0, le=6)
    derivative: int = Field(0, ge=0, le=3)

    @model_validator(mode="after")
    def _is_a_filter(self) -> Self:
        if self.window % 2 == 0 or not self.derivative <= self.order < self.window:
            raise ValueError("savgol needs an odd window, and derivative <= order < window")
        return self

    def check(self, width: int, gaps: Ints) -> None:
        require_points(self.step, self.window, width, gaps)

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        from scipy.signal import savgol_filter  # slow to import, and serving does without it

        weights = savgol_filter(np.eye(self.window), self.window, self.order, self.derivative, axis=0)
        return Filter(weights, gaps)
