"""What the kernels of descriptors and of structures share."""

import numpy as np

from chemosolve.arrays import Floats


def matern(distance: Floats) -> Floats:
    """Of order 3/2, for a distance in units of its range."""
    return np.asarray((1 + distance) * np.exp(-distance))


def nystrom_factor(gram: Floats, jitter: float) -> Floats:
    """The Cholesky factor of the landmarks' kernel, which is overwritten. `jitter` is relative to its diagonal."""
    from scipy import linalg  # slow to import, and predicting does without it

    gram[np.diag_indices(len(gram))] += jitter * np.trace(gram) / len(gram)
    return np.asarray(linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False))
