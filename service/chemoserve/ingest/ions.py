"""Runs of mass scans as two-dimensional spectra."""

import numpy as np

from chemoserve import budget
from chemoserve.ingest.documents import IonTraces, Traces
from chemoserve.limits import check_grid
from chemosolve.data.binning import average_scans, nearest_multiple
from chemosolve.errors import DataError

_WORTH_BINNING = 1.1  # times the interval between scans


def by_unit_mass(run: Traces, time_step: float | None) -> IonTraces:
    """Bins lie around multiples of `time_step`. Each has the mean intensity of its scans, at their mean time."""
    if not run.is_run:
        raise DataError("is not a run of mass scans, so it has no trace per ion")
    times = np.array([scan.time for scan in run.traces])
    if not (np.isfinite(times).all() and np.all(np.diff(times) > 0)):
        raise DataError("its scans are not in order of time")
    masses = nearest_multiple(np.concatenate([scan.x for scan in run.traces]))
    if not np.isfinite(masses).all():
        raise DataError("a mass is not a finite number")
    interval, notes = float(np.median(np.diff(times))), [*run.notes, "read as a trace per unit mass"]
    places = times
    if time_step and time_step >= _WORTH_BINNING * interval:
        places, interval = nearest_multiple(times, time_step), time_step
        notes.append(f"scans averaged over {time_step:g} s")
    _, bins, counts = np.unique(places, return_inverse=True, return_counts=True)
    times = np.bincount(bins, times) / counts
    shape = int(np.ptp(masses)) + 1, len(times)
    check_grid(1, shape, seconds=interval)
    budget.spend(budget.ON_AXIS, shape[0] * shape[1])
    intensities, lengths = np.concatenate([scan.y for scan in run.traces]), [len(scan.x) for scan in run.traces]
    return IonTraces(
        masses.min() + np.arange(shape[0]), times, average_scans(masses, intensities, lengths, bins), notes
    )
