"""Two-dimensional spectra, prepared so that split Bregman's linear system is cheap to solve for every mu.

The system is X'WX + mu M, with M = I + STIFFNESS D'D. A cosine transform over the grid's short side leaves M
tridiagonal along its long side, and what X adds has the rank of X, so one small eigendecomposition serves.
"""

from typing import NamedTuple

import numpy as np

from chemosolve.arrays import Bools, Floats, Ints
from chemosolve.errors import DataError
from chemosolve.fllr.design import LARGEST, joined_positions
from chemosolve.jit import kernel

STIFFNESS = 8.0  # the weight of the constraints on differences, over that of the constraints on values


class Smoother(NamedTuple):
    cosines: Floats  # (short, short) the eigenvectors of D'D over the short side, as columns
    pivots: Floats  # (long, short) one over those of each tridiagonal system


class Surface(NamedTuple):
    shape: tuple[int, int]
    joined: Bools  # (points + 1,) as in Design, along each trace
    means: Floats  # (channels,) weighted
    centred: Floats  # (n, channels)
    smoother: Smoother
    smoothed: Floats  # (n, channels) X / M
    basis: Floats  # (rank, n) eigenvectors of the weighted X X' / M, as rows
    spectrum: Floats  # (rank,) their eigenvalues


def make_surface(X: Floats, n_traces: int, gaps: Ints | None, weights: Floats) -> Surface:
    """`gaps` lists the points of a trace that are not fused with the one before them."""
    shape = n_traces, X.shape[1] // n_traces
    centred = np.subtract(X, X[0], order="C")  # measured from the first value, a constant channel centres to exactly 0
    centred -= (shift := weights @ centred / weights.sum())
    if not max(centred.max(), -centred.min()) < LARGEST:
        raise DataError("the values are too large to compute with; rescale them")
    smoother, roots = _smoother(min(shape), max(shape)), np.sqrt(weights)[:, None]
    smoothed = smooth(smoother, centred.reshape(-1, *shape)).reshape(X.shape)
    if len(X) <= X.shape[1]:
        spectrum, basis = np.linalg.eigh(roots * (centred @ smoothed.T) * roots.T)
    else:
        span, triangle = np.linalg.qr(roots * centred)
        spectrum, basis = np.linalg.eigh(triangle @ ((roots * smoothed).T @ span))
        basis = span @ basis
    joined = joined_positions(shape[1], gaps)
    return Surface(shape, joined, X[0] + shift, centred, smoother, smoothed, basis.T.copy(), np.maximum(spectrum, 0.0))


def _smoother(short: int, long: int) -> Smoother:
    frequencies = np.pi * np.arange(short) / short
    cosines = np.cos(np.outer(np.arange(short) + 0.5, frequencies))
    neighbours = np.add(np.arange(long) > 0, np.arange(long) < long - 1, dtype=float)
    diagonals = 1 + STIFFNESS * (neighbours[:, None] + 2 - 2 * np.cos(frequencies))
    return Smoother(cosines / np.linalg.norm(cosines, axis=0), _pivots(diagonals))


@kernel
def _pivots(diagonals: Floats) -> Floats:
    pivots = 1 / diagonals
    for i in range(1, len(pivots)):
        pivots[i] = 1 / (diagonals[i] - STIFFNESS**2 * pivots[i - 1])
    return pivots


@kernel
def smooth(smoother: Smoother, grids: Floats) -> Floats:
    """Solves M b = grid, for each of (count, traces, points)."""
    (cosines, pivots), solved = smoother, np.empty_like(grids)
    upright = grids.shape[1] == len(pivots)
    for k in range(len(grids)):
        waves = grids[k] @ cosines if upright else grids[k].T @ cosines
        for i in range(len(waves)):
            for j in range(len(cosines)):
                waves[i, j] = (waves[i, j] + (STIFFNESS * waves[i - 1, j] if i else 0.0)) * pivots[i, j]
        for i in range(len(waves) - 2, -1, -1):
            for j in range(len(cosines)):
                waves[i, j] += STIFFNESS * pivots[i, j] * waves[i + 1, j]
        if upright:
            np.dot(waves, cosines.T, solved[k])
        else:
            np.dot(cosines, waves.T, solved[k])
    return solved
