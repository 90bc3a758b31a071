"""The peaks of a trace: how wide they are, and their pattern without baseline or sizes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from chemosolve.arrays import Floats, Ints
from chemosolve.preprocessing.normalisation import standard_normal_variate
from chemosolve.preprocessing.smoothing import Gaussian, Smoothing
from chemosolve.stored import stored

Kind = TypeVar("Kind", bound=np.generic)

_SURVEYED_ROWS = 24
_MOST_PEAKS = 40  # of each row
_LEAST_PROMINENCE = 10.0, 0.002  # in standard deviations of the noise, and of the row's range
_BASELINE_WIDTHS = 4  # to each side; what is broader counts as baseline
_FLOOR = 4.0, 0.001  # the height from which sizes are compressed: times the median height, and times the largest


def running(extreme: np.ufunc, X: Floats, half: int) -> Floats:
    """The maximum or minimum within `half` points to each side, along the last axis."""
    found, covered = X.take(np.arange(-half, X.shape[-1] + half), axis=-1, mode="clip"), 1
    while step := min(covered, 2 * half + 1 - covered):
        found, covered = extreme(found[..., step:], found[..., :-step]), covered + step
    return found


def above_baseline(X: Floats, half: int) -> Floats:
    """The baseline is a morphological opening."""
    return X - running(np.maximum, running(np.minimum, X, half), half)


def totals(X: Floats, n_traces: int) -> Floats:
    """The sum of each row's traces, such as its total ion current."""
    return X if n_traces == 1 else np.asarray(X.reshape(len(X), n_traces, X.shape[1] // n_traces).sum(axis=1))


def evenly(X: NDArray[Kind], most: int) -> NDArray[Kind]:
    return X.take(np.linspace(0, len(X) - 1, min(len(X), most)).astype(int), axis=0)


@dataclass(frozen=True)
class Peaks:
    """Of a typical trace."""

    width: float  # at half height, in points
    count: int

    @classmethod
    def of(cls, traces: Floats) -> "Peaks":
        from scipy.signal import find_peaks  # slow to import, and serving does without it

        widths, weights, counts = [], [], []
        for trace in evenly(traces, _SURVEYED_ROWS):
            noise = np.median(np.abs(np.diff(trace, 2))) / 1.65 if len(trace) > 2 else 0.0
            least = max(np.multiply(_LEAST_PROMINENCE, (noise, np.ptp(trace))))
            found = find_peaks(trace, prominence=least, width=0)[1]
            largest = np.argsort(-found["prominences"])[:_MOST_PEAKS]
            widths += found["widths"][largest].tolist()
            weights += np.sqrt(found["prominences"][largest] / np.ptp(trace)).tolist()
            counts.append(len(largest))
        if not widths:
            return cls(1.0, 0)
        return cls(float(np.quantile(widths, 0.5, weights=weights, method="inverted_cdf")), int(np.median(counts)))


@stored("peak_pattern")
class PeakPattern:
    """Where a run has peaks. Their sizes are compressed, so that neither a solvent nor the class decides a match."""

    width: float
    n_traces: int
    n_points: int  # of each trace
    gaps: Ints  # of each trace

    @cached_property
    def smoothing(self) -> Smoothing:
        width = max(1, round(self.width / 3))
        smoothing = Gaussian(width=width).learn(np.empty((0, self.n_points)), self.gaps)
        assert isinstance(smoothing, Smoothing)
        return replace(smoothing, stride=max(1, int(self.width / 3.5)))

    @cached_property
    def places(self) -> Ints:
        """The point of the trace at which each value of the pattern lies."""
        return self.smoothing.sources(np.arange(self.n_points))

    def __call__(self, X: Floats) -> Floats:
        half = round(_BASELINE_WIDTHS * max(self.width, 2) / self.smoothing.stride)
        heights = above_baseline(self.smoothing(totals(X, self.n_traces)), half)
        floor = np.maximum(_FLOOR[0] * np.median(heights, axis=1), _FLOOR[1] * heights.max(axis=1))
        return standard_normal_variate(np.log1p(heights / np.where(floor > 0, floor, 1.0)[:, None]))[0]


def match(patterns: Floats, reference: Floats) -> Floats:
    """The correlation of each pattern with the reference; 0 for one without peaks."""
    products = np.vecdot(standard_normal_variate(patterns)[0], standard_normal_variate(reference[None])[0])
    return np.asarray(products / max(len(reference) - 1, 1))
