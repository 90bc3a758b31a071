"""The windows that drove one verdict."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.data.grid import Grid
from chemosolve.data.layout import Layout
from chemosolve.data.regions import level_regions
from chemosolve.data.stack import Stack
from chemosolve.model.results import Driver

_MOST_DRIVERS = 10


def windows_of(layout: Grid | Stack, coef: Floats) -> Iterator[Ints]:
    """The channels of each window of one row of coefficients."""
    return level_regions(coef.reshape(layout.shape), layout.grid.gaps)


def drivers(layout: Layout, coef: Floats, deviations: Floats, scores: Floats) -> Iterator[list[Driver]]:
    """For each preprocessed row less the training mean. The largest contributions come first."""
    assert isinstance(layout, Grid | Stack)

    @cache
    def contrast(second: int, best: int) -> tuple[Floats, list[Ints]]:
        return (difference := coef[best] - coef[second]), list(windows_of(layout, difference))

    for deviation, own in zip(deviations, scores, strict=True):
        difference, windows = contrast(*np.argsort(own, kind="stable")[-2:].tolist())
        shares = [(float(difference[window] @ deviation[window]), window) for window in windows]
        largest = sorted(shares, key=lambda entry: -abs(entry[0]))[:_MOST_DRIVERS]
        yield [Driver(**layout.extent(window), contribution=share) for share, window in largest]
