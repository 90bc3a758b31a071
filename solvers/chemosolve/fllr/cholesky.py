"""An upper Cholesky factor that gains and loses columns in O(k^2), in the corner of a larger array.

Inner loops count in unsigned integers, which spares the check for negative indices and lets them vectorise.
"""

import math

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.jit import kernel

# Overlapping intervals can be linearly dependent. With this much added to the diagonal (relative), a step
# along the dependence runs to the next zero crossing, which removes it.
JITTER = 1e-12
_TINY = 1e-280


@kernel
def _solve_transposed(factor: Floats, size: int, vector: Floats) -> None:
    for row in range(size):
        value = vector[row] / factor[row, row]
        vector[row] = value
        for column in range(np.uint64(row + 1), np.uint64(size)):
            vector[column] -= value * factor[row, column]


@kernel
def solve(factor: Floats, size: int, vector: Floats) -> None:
    """Replace `vector[:size]` by the factored matrix's inverse times it."""
    _solve_transposed(factor, size, vector)
    for row in range(size - 1, -1, -1):
        known = 0.0
        for column in range(np.uint64(row + 1), np.uint64(size)):
            known += factor[row, column] * vector[column]
        vector[row] = (vector[row] - known) / factor[row, row]


@kernel
def append(factor: Floats, size: int, column: Floats) -> None:
    """Add a last column, given down to its diagonal entry `column[size]`. Overwrites `column`."""
    _solve_transposed(factor, size, column)
    remainder = column[size]
    for row in range(size):
        factor[row, size] = column[row]
        remainder -= column[row] ** 2
    factor[size, size] = math.sqrt(max(remainder, 0.0) + JITTER * column[size] + _TINY)


@kernel
def delete(factor: Floats, size: int, index: int) -> None:
    """Remove a column, and rotate the rows below it back into a triangle."""
    one = np.uint64(1)
    for row in range(size):
        for column in range(np.uint64(max(index, row - 1)), np.uint64(size - 1)):
            factor[row, column] = factor[row, column + one]
    for row in range(index, size - 1):
        upper, lower = factor[row], factor[row + 1]
        length = math.sqrt(upper[row] ** 2 + lower[row] ** 2)
        cosine, sine = upper[row] / length, lower[row] / length
        for column in range(np.uint64(row), np.uint64(size - 1)):
            above, below = upper[column], lower[column]
            upper[column], lower[column] = cosine * above + sine * below, cosine * below - sine * above
