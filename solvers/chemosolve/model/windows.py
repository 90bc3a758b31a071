"""FLLR's coefficients as windows on the axis, and the windows that drove one verdict."""

from collections.abc import Iterator

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.model.results import Driver
from chemosolve.spectra.grid import Grid

_MOST_DRIVERS = 10


def runs(coef: Floats, gaps: Ints) -> Iterator[slice]:
    """The stretches over which one row of coefficients is constant and not zero."""
    starts = np.union1d(np.flatnonzero(np.diff(coef)) + 1, np.append(gaps, 0)).tolist()
    return (slice(start, end) for start, end in zip(starts, [*starts[1:], len(coef)], strict=True) if coef[start])


def drivers(grid: Grid, coef: Floats, deviation: Floats, scores: Floats) -> list[Driver]:
    """`deviation` is the preprocessed row less the training mean. The largest contributions come first."""
    second, best = np.argsort(scores, kind="stable")[-2:]
    contrast = coef[best] - coef[second]
    found = [
        Driver(
            float(grid.points[run.start]),
            float(grid.points[run.stop - 1]),
            float(contrast[run] @ deviation[run]),
        )
        for run in runs(contrast, grid.gaps)
    ]
    return sorted(found, key=lambda driver: -abs(driver.contribution))[:_MOST_DRIVERS]
