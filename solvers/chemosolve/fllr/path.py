"""Warm-started paths of penalties, as cross-validation follows them."""

from collections.abc import Iterator

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.fllr.design import make_design
from chemosolve.fllr.loss import Labels
from chemosolve.fllr.solver import Solver
from chemosolve.linear import Affine, softmax

ALPHAS = (0.02, 0.2)
RATIOS = np.geomspace(1.0, 1e-3, 25)  # of lam_max
_VALIDATION_TOL = 1e-3  # probabilities are then far more precise than a held-out score can tell


class Fold:
    """Training rows, which may lack some of the classes."""

    def __init__(self, X: Floats, labels: Labels, n_classes: int, gaps: Ints | None = None) -> None:
        self._present, codes = np.unique(labels.codes, return_inverse=True)
        self._design, self._labels = make_design(X, gaps), Labels(codes, labels.weights)
        self._n_classes = n_classes

    def path(
        self, held_out: Floats, alpha: float, lams: Floats, *, relative: bool, ridge: float = 0.0
    ) -> Iterator[Floats]:
        """Class probabilities of the `held_out` rows at each of `lams`, which may be `relative` to lam_max."""
        if len(self._present) == 1:
            yield self._for_all_classes(np.ones((len(held_out), 1)))
            return
        solver = Solver(self._design, self._labels, alpha, ridge)
        for lam in solver.lam_max * lams if relative else lams:
            solution = solver.solve(lam, _VALIDATION_TOL)
            yield self._for_all_classes(softmax(Affine(solution.coef, solution.intercept)(held_out)))

    def _for_all_classes(self, probabilities: Floats) -> Floats:
        padded = np.zeros((len(probabilities), self._n_classes))
        padded[:, self._present] = probabilities
        return padded
