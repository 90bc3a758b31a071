"""Shifting a trace onto a reference."""

from typing import Literal

import numpy as np
from pydantic import Field

from chemosolve.arrays import Floats, Ints
from chemosolve.preprocessing.base import BaseStep, Operation, stretches
from chemosolve.stored import stored

_DEFAULT_SHIFT = 0.05  # of the axis


@stored("shift")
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


class Align(BaseStep):
    """Each trace is shifted by whole points to match a reference made from the training rows."""

    learns, can_fail, corrects = True, False, True
    step: Literal["align"]
    max_shift: int | None = Field(None, ge=1)
    """In points; 5% of the axis by default."""

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        reach = min(self.max_shift or max(1, round(_DEFAULT_SHIFT * X.shape[1])), X.shape[1] - 1)
        # The mean of shifted traces is blurred, so one real trace brings them together first.
        typical = X[np.argsort(X.sum(axis=1), kind="stable")[len(X) // 2]]
        first = Alignment(typical, reach, gaps)
        centre = int(np.median(first.shifts(X)))
        return Alignment(first.shifted(X, first.shifts(X) - centre).mean(axis=0), reach, gaps)
