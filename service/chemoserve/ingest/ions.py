"""Runs of mass scans as two-dimensional spectra."""

import numpy as np

from chemoserve import budget
from chemoserve.ingest.documents import IonTraces, Traces
from chemoserve.limits import check_grid
from chemosolve.arrays import Floats
from chemosolve.errors import DataError

_WORTH_BINNING = 1.1  # times the interval between scans
MOST_BEYOND_RANGE = 0.05  # of a sample's intensity; the domain check cannot see it


def by_unit_mass(run: Traces, time_step: float | None) -> IonTraces:
    """Bins lie around multiples of `time_step`. Each has the mean intensity of its scans, at their mean time."""
    if not run.is_run:
        raise DataError("is not a run of mass scans, so it has no trace per ion")
    times = np.array([scan.time for scan in run.traces])
    if not (np.isfinite(times).all() and np.all(np.diff(times) > 0)):
        raise DataError("its scans are not in order of time")
    masses = np.floor(np.concatenate([scan.x for scan in run.traces]) + 0.5)
    if not np.isfinite(masses).all():
        raise DataError("a mass is not a finite number")
    interval, notes = float(np.median(np.diff(times))), [*run.notes, "read as a trace per unit mass"]
    places = times
    if time_step and time_step >= _WORTH_BINNING * interval:
        places, interval = np.floor(times / time_step + 0.5), time_step
        notes.append(f"scans averaged over {time_step:g} s")
    _, bins, counts = np.unique(places, return_inverse=True, return_counts=True)
    times = np.bincount(bins, times) / counts
    shape = int(np.ptp(masses)) + 1, len(times)
    check_grid(1, shape, seconds=interval)
    budget.spend(budget.ON_AXIS, shape[0] * shape[1])
    cells = (masses - masses.min()).astype(int) * len(times) + np.repeat(bins, [len(scan.x) for scan in run.traces])
    sums = np.bincount(cells, np.concatenate([scan.y for scan in run.traces]), shape[0] * shape[1])
    return IonTraces(masses.min() + np.arange(shape[0]), times, sums.reshape(shape) / counts, notes)


def on_masses(rows: Floats, masses: Floats, wanted: Floats) -> Floats:
    """An ion that a run never saw has a trace of zeros."""
    _, own, places = np.intersect1d(masses, wanted, return_indices=True)
    totals = np.abs(rows).sum(axis=1)
    if totals[own].sum() < (1 - MOST_BEYOND_RANGE) * totals.sum():
        raise DataError(
            f"over 5% of its intensity is at masses that the model lacks; it has {wanted[0]:g} to {wanted[-1]:g}"
        )
    placed = np.zeros((len(wanted), rows.shape[1]))
    placed[places] = rows[own]
    return placed
