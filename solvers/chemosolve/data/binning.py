"""Bringing curves, peak lists and runs of mass scans, each on an axis of its own, onto a common one."""

from collections.abc import Sequence

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.data.grid import Grid
from chemosolve.data.samples import Samples
from chemosolve.data.stack import Stack
from chemosolve.errors import DataError

_LEAST_OVERLAP = 0.8  # of the usual range; a shorter trace is at fault, rather than shortening all the others
_MOST_BEYOND_RANGE = 0.05  # of a sample's intensity; the domain check cannot see it


def nearest_multiple(positions: Floats, width: float = 1.0) -> Floats:
    """The number of each position's bin. Bins lie around the multiples of `width`."""
    return np.floor(positions / width + 0.5)


def shared_axis(axes: Sequence[Floats]) -> Floats:
    """The first axis, as far as all of them reach."""
    usual = next(filter(len, axes))
    spans = [(max(axis.min(), usual.min()), min(axis.max(), usual.max())) for axis in axes if len(axis)]
    lows, highs = np.transpose([span for span in spans if span[1] - span[0] >= _LEAST_OVERLAP * np.ptp(usual)])
    return np.asarray(usual[(usual >= lows.max()) & (usual <= highs.min())])


def sum_peaks(rows: Sequence[Floats], positions: Floats, grid: Grid) -> Floats:
    """Each peak is added to the nearest of the model's points, if that is within half a step."""
    points = grid.points
    nearest = np.searchsorted((points[1:] + points[:-1]) / 2, positions, side="right")
    half_step = np.median(np.diff(points)) / 2 if len(points) > 1 else np.inf
    inside = np.abs(positions - points[nearest]) <= half_step * (1 + 1e-9)
    foreign = (positions < grid.posted.min() - half_step) | (positions > grid.posted.max() + half_step)
    if any(np.abs(row[foreign]).sum() > _MOST_BEYOND_RANGE * np.abs(row).sum() for row in rows):
        raise DataError(f"over 5% of its intensity lies outside the model's range, {points[0]:g} to {points[-1]:g}")
    return np.array([np.bincount(nearest[inside], row[inside], len(points)) for row in rows])


def average_scans(masses: Floats, intensities: Floats, lengths: Sequence[int], bins: Ints) -> Floats:
    """A trace for each unit mass from the least, of scans that lie end to end and each have a bin of time."""
    counts, traces = np.bincount(bins), int(np.ptp(masses)) + 1
    cells = (masses - masses.min()).astype(int) * len(counts) + np.repeat(bins, lengths)
    return np.bincount(cells, intensities, traces * len(counts)).reshape(traces, -1) / counts


def resample_run(rows: Floats, masses: Floats, seconds: Floats, stack: Stack) -> tuple[Floats, list[str]]:
    """A run on the model's masses and times, and notes. An ion that it never saw has a trace of zeros."""
    wanted, totals = stack.traces, np.abs(rows).sum(axis=1)
    _, own, places = np.intersect1d(masses, wanted, return_indices=True)
    if totals[own].sum() < (1 - _MOST_BEYOND_RANGE) * totals.sum():
        raise DataError(
            f"over 5% of its intensity is at masses that the model lacks; it has {wanted[0]:g} to {wanted[-1]:g}"
        )
    placed = np.zeros((len(wanted), rows.shape[1]))
    placed[places] = rows[own]
    resampled, faults, notes = stack.grid.arrange(Samples("spectra", placed, axis=seconds, axis_unit="s"))
    if faults:
        raise DataError(next(iter(faults.values())))
    return resampled, notes
