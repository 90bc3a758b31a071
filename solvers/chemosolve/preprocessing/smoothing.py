"""Gaussian smoothing and derivatives that keep only the points that are still needed. Views are made of them."""

from functools import cached_property
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import as_strided

from chemosolve.arrays import Floats, Ints
from chemosolve.linear import Affine
from chemosolve.preprocessing.base import BaseStep, LinearOperation, Operation, stretches
from chemosolve.stored import stored

_REACH = 3  # standard deviations


@stored("smoothing")
class Smoothing(LinearOperation):
    """Beyond the ends of each stretch, its end values stand in."""

    effort = 1.0
    weights: Floats
    stride: int
    n_channels: int
    gaps: Ints

    @cached_property
    def _padding(self) -> tuple[Ints, Ints]:
        """The channels of all stretches, each padded to whole strides; and the windows that lie within one."""
        half, channels, windows, first = len(self.weights) // 2, [], [], 0
        for stretch in stretches(self.n_channels, self.gaps):
            count = -(-(stretch.stop - stretch.start) // self.stride)
            strides = count + -(-2 * half // self.stride)
            places = stretch.start - half + np.arange(strides * self.stride)
            channels.append(np.clip(places, stretch.start, stretch.stop - 1))
            windows.append(first + np.arange(count))
            first += strides
        return np.concatenate(channels), np.concatenate(windows)

    def sources(self, channels: Ints) -> Ints:
        padded, windows = self._padding
        return channels[padded[windows * self.stride + len(self.weights) // 2]]

    def __call__(self, X: Floats) -> Floats:
        channels, kept = self._padding
        padded = X.take(channels, axis=1)
        strides = padded.strides[0], self.stride * padded.itemsize, padded.itemsize
        smoothed: Floats = np.vecdot(
            as_strided(padded, (len(X), kept[-1] + 1, len(self.weights)), strides), self.weights
        )
        return smoothed.take(kept, axis=1) if len(self.gaps) else smoothed

    def before(self, affine: Affine) -> Affine:
        channels, kept = self._padding
        padded = np.zeros((len(affine.coef), len(channels)))
        for offset, weight in enumerate(self.weights):
            padded[:, kept * self.stride + offset] += weight * affine.coef
        return Affine(np.array([np.bincount(channels, row, self.n_channels) for row in padded]), affine.intercept)


class Gaussian(BaseStep):
    """Smooths over `width` points, a standard deviation, and keeps a point for every half of that."""

    can_fail = False
    step: Literal["gaussian"] = "gaussian"
    width: int
    derivative: int = 0

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        places = np.arange(-_REACH * self.width, _REACH * self.width + 1) / self.width
        bell = np.exp(-(places**2) / 2)
        bell /= bell.sum()
        weights = bell * (1.0, places, places**2 - bell @ places**2)[self.derivative]
        return Smoothing(weights, max(1, self.width // 2), X.shape[1], gaps)
