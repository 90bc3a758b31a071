"""Compiles every kernel, or loads it from the cache: python -m chemosolve.warm"""

import numpy as np

from chemosolve.data.targets import Targets
from chemosolve.fllr.bregman import SplitBregman
from chemosolve.fllr.design import make_design
from chemosolve.fllr.loss import Labels
from chemosolve.fllr.solver import Solver
from chemosolve.fllr.surface import make_surface
from chemosolve.msr.solver import solve
from chemosolve.msr.spaces import space_of
from chemosolve.preprocessing.savgol import Savgol


def warm_up() -> None:
    rng = np.random.default_rng(0)
    spectra, codes = rng.standard_normal((80, 9000)), np.arange(80) % 2  # long enough for a shortlist
    solver = Solver(make_design(spectra), Labels(codes, np.ones(80)), alpha=0.5)
    solver.solve(solver.lam_max / 2, tol=1e-3)
    image = SplitBregman(make_surface(spectra[:, :20], 4, None, np.ones(80)), Labels(codes, np.ones(80)), alpha=0.5)
    image.solve(image.lam_max / 2, tol=1e-3)
    Savgol(step="savgol").learn(spectra, codes[:0])
    for n in 30, 1600:  # double and single precision
        X = rng.standard_normal((n, 3))
        for targets in (
            Targets(X[:, :1] + X[:, 1:2] ** 2),
            Targets.of_classes((X[:, 0] > 0).astype(np.int64), 2),
        ):
            for n_axes in 1, 2:
                solve(space_of(X), targets, n_axes, ridge=0.1, max_iter=3)


if __name__ == "__main__":
    warm_up()
