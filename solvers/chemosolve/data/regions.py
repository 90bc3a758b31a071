"""Connected regions of a grid."""

from collections.abc import Iterator

import numpy as np

from chemosolve.arrays import Bools, Floats, Ints


def label_regions(along: Bools, across: Bools) -> Ints:
    """Each point's region, from 0. It is joined with the point before it `along` its trace, or `across` traces."""
    from scipy import ndimage  # slow to import, and predicting does without it

    links = np.zeros((2 * along.shape[0], 2 * along.shape[1]), dtype=bool)
    links[1::2, 1::2], links[1::2, 2::2], links[2::2, 1::2] = True, along[:, 1:], across[1:]
    return np.ravel(ndimage.label(links)[0][1::2, 1::2]) - 1


def level_regions(grid: Floats, gaps: Ints) -> Iterator[Ints]:
    """The channels of each region over which `grid` is constant and not zero. None reaches across a gap."""
    along, across = (grid == np.roll(grid, 1, axis) for axis in (1, 0))
    along[:, gaps] = False
    channels = np.flatnonzero(grid)
    regions = label_regions(along, across)[channels]
    order = np.argsort(regions, kind="stable")
    return filter(len, np.split(channels[order], np.flatnonzero(np.diff(regions[order])) + 1))


def flat_gaps(shape: tuple[int, int], gaps: Ints | None) -> Ints:
    """With the traces end to end: the start of each but the first, and the `gaps` in each."""
    starts = np.append(0, np.empty(0, dtype=np.int64) if gaps is None else gaps)
    return np.ravel(np.add.outer(shape[1] * np.arange(shape[0]), starts))[1:]
