"""Undoing retention drift: each run is stretched, piece by piece, until its peaks lie on those of a reference.

Dynamic programming finds the shift of each segment, as in correlation optimised warping. Gauss-Newton steps on a
penalised linear spline then refine it to a fraction of a point, as in semiparametric time warping.
"""

from dataclasses import replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, PrivateAttr

from chemosolve.arrays import Floats, Ints
from chemosolve.preprocessing.base import BaseStep, Operation, require_points, stretches
from chemosolve.preprocessing.peaks import PeakPattern, Peaks, evenly, match, totals
from chemosolve.stored import stored

_DEFAULT_SHIFT = 0.05  # of the axis
_SEGMENT_WIDTHS, _MOST_SEGMENTS = 8, 40
_MOST_STRETCH = 0.08  # of a segment
_STRETCH_COST = 0.3  # of stretching a segment that much, in mean gains of a segment that matches
_SHIFT_COST = 0.05  # of the largest shift, so that evenly spaced peaks are not taken for their neighbours
_STIFFNESS = 0.1  # of the spline, beside the mean information in a segment
_REFINEMENTS = 5
_REFERENCE_ROWS = 60
_COVERED = 0.9  # the share of runs that reach the points between the margins


@stored("warp")
class Warping(Operation):
    effort = 100.0
    pattern: PeakPattern
    reference: Floats  # a pattern
    max_shift: int
    margins: tuple[int, ...] = (0, 0)  # held level in every run, since a fill in only some would betray their drift

    def __call__(self, X: Floats) -> Floats:
        warped = np.empty_like(X)
        for row, result in zip(X, warped, strict=True):
            result[:] = self.moved(row, self.shifts(self.pattern(row[None])[0]))
        return warped

    def shifts(self, pattern: Floats) -> Floats:
        """How many points later than the reference a run is, at each place of its pattern."""
        knots, places = self._search(pattern), np.arange(len(pattern))
        for _ in range(_REFINEMENTS):
            knots += self._refinement(np.interp(places + self._spline(knots), places, pattern), knots)
        return np.clip(self._spline(knots) * self.pattern.smoothing.stride, -self.max_shift, self.max_shift)

    def moved(self, row: Floats, shifts: Floats) -> Floats:
        """All its traces alike. The end values of each stretch fill the room that a shift leaves."""
        traces, points = row.reshape(self.pattern.n_traces, -1), np.arange(self.pattern.n_points)
        points = np.clip(points, self.margins[0], points[-1] - self.margins[1])
        sources, moved = points + np.interp(points, self.pattern.places, shifts), np.empty_like(traces)
        for stretch in stretches(len(points), self.pattern.gaps):
            moved[:, stretch] = _cubic(traces[:, stretch], sources[stretch] - stretch.start)
        return moved.ravel()

    @cached_property
    def _segments(self) -> Floats:
        """The reference, with a row for each segment."""
        count = int(np.clip(self.pattern.n_points / (_SEGMENT_WIDTHS * self.pattern.width), 2, _MOST_SEGMENTS))
        return np.pad(self.reference, (0, -len(self.reference) % count)).reshape(count, -1)

    @cached_property
    def _knots(self) -> tuple[Ints, Floats]:
        """For each place, the knot before it, and its share of the way to the next."""
        before, rest = np.divmod(np.arange(len(self.reference)), length := self._segments.shape[1])
        return before, rest / length

    @cached_property
    def _penalty(self) -> Floats:
        """On bends, and a trace of it on slopes and shifts, which settles them where there are no peaks."""
        unit = np.eye(len(self._segments) + 1)
        bends, slopes = np.diff(unit, 2, axis=0), np.diff(unit, axis=0)
        information = np.sum(np.gradient(self.reference) ** 2) / len(self._segments) or 1.0
        return np.asarray(_STIFFNESS * information * (bends.T @ bends + 1e-2 * slopes.T @ slopes + 1e-6 * unit))

    def _spline(self, knots: Floats) -> Floats:
        before, share = self._knots
        return knots[before] + share * np.diff(knots)[before]

    def _search(self, pattern: Floats) -> Floats:
        """Whole shifts for the segments, such that neighbours differ little and the correlation is highest."""
        (count, length), reach = self._segments.shape, -(-self.max_shift // self.pattern.smoothing.stride)
        padded = np.zeros(count * length + 2 * reach)
        padded[reach : reach + len(pattern)] = pattern
        size = 1 << (length + 2 * reach).bit_length()
        around = np.fft.rfft(sliding_window_view(padded, length + 2 * reach)[::length], size)
        gains = np.fft.irfft(around * np.fft.rfft(self._segments, size).conj(), size)[:, : 2 * reach + 1] / length
        gains -= _SHIFT_COST * (np.arange(-reach, reach + 1) / reach) ** 2

        slack = max(1, round(_MOST_STRETCH * length))
        costs = _STRETCH_COST * (np.arange(-slack, slack + 1)[:, None] / slack) ** 2
        best = np.full((count, 2 * (reach + slack) + 1), -np.inf)
        neighbours = sliding_window_view(best, 2 * reach + 1, axis=1)
        best[0, slack:-slack] = gains[0]
        for segment in range(1, count):
            best[segment, slack:-slack] = gains[segment] + (neighbours[segment - 1] - costs).max(axis=0)
        path = [int(best[-1].argmax()) - slack]
        for options in neighbours[-2::-1]:
            path.append(path[-1] + int((options[:, path[-1]] - costs[:, 0]).argmax()) - slack)
        return np.interp(np.arange(count + 1), np.arange(count) + 0.5, path[::-1]) - reach

    def _refinement(self, warped: Floats, knots: Floats) -> Floats:
        (before, share), n = self._knots, len(knots)
        slope = np.gradient(warped + self.reference) / 2
        left, right, residual = slope * (1 - share), slope * share, self.reference - warped
        pull = np.bincount(before, left * residual, n) + np.bincount(before + 1, right * residual, n)
        normal = self._penalty + np.diag(np.bincount(before, left**2, n) + np.bincount(before + 1, right**2, n))
        between = np.diag(np.bincount(before, left * right, n - 1), 1)
        return np.asarray(np.linalg.solve(normal + between + between.T, pull - self._penalty @ knots))


def _cubic(traces: Floats, sources: Floats) -> Floats:
    """Catmull-Rom, which keeps the height of a narrow peak. It may not dip beside one, where a logarithm would fail."""
    sources = np.clip(sources, 0, traces.shape[1] - 1)
    t = sources - (below := sources.astype(int))
    a, b, c, d = (traces.take(below + offset, axis=1, mode="clip") for offset in range(-1, 3))
    curve = b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
    return np.asarray(np.maximum(curve, np.minimum(np.minimum(a, b), np.minimum(c, d))))


def learn_pattern(X: Floats, gaps: Ints, n_traces: int) -> PeakPattern:
    n_points = X.shape[1] // n_traces
    width = Peaks.of(totals(evenly(X, _REFERENCE_ROWS), n_traces)).width
    return PeakPattern(width, n_traces, n_points, gaps[gaps < n_points])


def learn_warping(X: Floats, pattern: PeakPattern, max_shift: int | None = None) -> Warping:
    """The mean of drifting runs is blurred, so the most typical run brings them together first."""
    patterns, places = pattern(evenly(X, _REFERENCE_ROWS)), pattern.places
    reach = min(max_shift or max(1, round(_DEFAULT_SHIFT * pattern.n_points)), pattern.n_points - 1)
    warping = Warping(pattern, patterns[match(patterns, patterns.mean(axis=0)).argmax()], reach)
    for _ in range(2):
        shifts = np.array([warping.shifts(own) for own in patterns])
        shifts -= np.median(shifts, axis=0)
        aligned = [np.interp(places + shift, places, own) for own, shift in zip(patterns, shifts, strict=True)]
        warping = replace(warping, reference=np.mean(aligned, axis=0))
    lacking = np.quantile(shifts[:, [0, -1]] * [-1, 1], _COVERED, axis=0)
    return replace(
        warping, margins=tuple(np.rint(np.clip(lacking, 0, min(reach, pattern.n_points // 4))).astype(int).tolist())
    )


class Warp(BaseStep):
    """Each run is stretched, piece by piece, until its peaks lie on those of a reference from the training runs."""

    can_fail, corrects = False, True
    step: Literal["warp"]
    max_shift: int | None = Field(None, ge=1)
    """In points; 5% of the axis by default."""
    _n_traces: int = PrivateAttr(1)

    def of_traces(self, n_traces: int) -> Self:
        """For runs with so many traces, which share one warp."""
        twin = self.model_copy()
        twin._n_traces = n_traces
        return twin

    def check(self, width: int, gaps: Ints) -> None:
        require_points(self.step, 5, width, gaps)

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return learn_warping(X, learn_pattern(X, gaps, self._n_traces), self.max_shift)
