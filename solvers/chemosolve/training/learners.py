"""MSR and FLLR as nested validation sees them: a grid of candidates to score, and a fit of any one of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.errors import ConvergenceError
from chemosolve.fllr import path as fllr
from chemosolve.fllr.design import Design
from chemosolve.fllr.loss import Labels
from chemosolve.linear import Affine
from chemosolve.msr import path as msr
from chemosolve.msr.solver import solve
from chemosolve.targets import Targets
from chemosolve.training.split import Split
from chemosolve.validation.paths import follow

SMOOTHING = 0.15
_SHARPENINGS = np.array([1.0, 1.4, 2.0, 2.8, 4.0])
_TOL, _GRID_TOL = 1e-6, 1e-4


@dataclass(frozen=True)
class Fit:
    scores: Affine  # to class scores, or to the value of one target
    projection: Affine | None = None
    facts: dict[str, Any] = field(default_factory=dict)  # for the card


class Learner(Protocol):
    """Candidates lie on lines, along each of which the regularisation weakens step by step."""

    @property
    def caution(self) -> float:
        """Standard errors of held-out loss that an earlier step may cost."""

    def losses(self, split: Split, targets: Targets, held_out: Targets) -> Floats:
        """(lines, steps, held-out rows)."""

    def fit(self, split: Split, targets: Targets, line: int, step: int) -> Fit: ...


@dataclass(frozen=True)
class Fllr:
    alphas: Sequence[float] = fllr.ALPHAS
    lam: float | None = None
    smoothing: float = 0.0
    ratios: Sequence[float] = tuple(np.geomspace(1, 3e-4, 19))
    unfused: bool = False  # every channel by itself: the lasso, or with `ridge` the elastic net
    ridge: float = 0.0
    caution = 0.0

    def _fold(self, split: Split, targets: Targets) -> fllr.Fold:
        assert targets.codes is not None
        design = split.design
        if self.unfused:
            assert isinstance(design, Design)
            design = design._replace(joined=np.zeros_like(design.joined))
        labels = Labels(targets.codes, np.ones(len(targets.codes)), self.smoothing)
        return fllr.Fold(design, labels, targets.values.shape[1])

    @property
    def _sharpenings(self) -> Floats:
        """Smoothed labels hold scores back, so a factor that undoes this is tuned with the penalties."""
        return _SHARPENINGS if self.smoothing else np.ones(1)

    def _lams(self, split: Split) -> Floats:
        # The loss is a sum over rows, so a given penalty shrinks with their number.
        if self.lam is not None:
            return np.array([self.lam * split.share])
        return np.array(self.ratios[:: 2 if split.stack else 1])  # a fit on a grid costs far more

    def losses(self, split: Split, targets: Targets, held_out: Targets) -> Floats:
        fold, lams = self._fold(split, targets), self._lams(split)
        lines = []
        for alpha in self.alphas:
            path = fold.path(alpha, lams, relative=self.lam is None, ridge=self.ridge)
            scores = (self._sharpenings[:, None, None] * stop.scores(split.held_out) for stop in path)
            lines.append(follow(map(held_out.score_loss, scores), len(lams)))
        return np.concatenate(lines)

    def fit(self, split: Split, targets: Targets, line: int, step: int) -> Fit:
        which_alpha, which_factor = divmod(line, len(self._sharpenings))
        alpha, factor = self.alphas[which_alpha], float(self._sharpenings[which_factor])
        lams = self._lams(split)[step : step + 1]
        for found in self._fold(split, targets).path(
            alpha, lams, self.lam is None, self.ridge, _GRID_TOL if split.stack else _TOL
        ):
            chosen = {"lam": found.lam, "alpha": alpha, "smoothing": self.smoothing}
            tried = self._lams(split) * (found.lam / lams[0])
            facts = {**chosen, "sharpening": factor, "dual_gap": found.dual_gap, "lams": tried}
            return Fit(found.scores.scaled(factor), facts=facts)
        raise ConvergenceError("FLLR did not reach its tolerance; give a larger lam, or scale the spectra")


@dataclass(frozen=True)
class Msr:
    n_axes: int
    ridge: float | None = None
    ratios: Sequence[float] = tuple(msr.RATIOS)
    caution = msr.CAUTION

    def _ridges(self, split: Split, targets: Targets) -> Floats:
        if self.ridge is not None:
            return np.array([self.ridge])
        return msr.ridges(split.space, targets, self.ratios)

    def losses(self, split: Split, targets: Targets, held_out: Targets) -> Floats:
        return msr.path_losses(
            split.space, targets, self.n_axes, self._ridges(split, targets), split.held_out, held_out
        )

    def fit(self, split: Split, targets: Targets, line: int, step: int) -> Fit:
        ridge = float(self._ridges(split, targets)[step])
        subspace = solve(split.space, targets, self.n_axes, ridge).require_converged().with_spread(msr.SPREADS[line])
        scores = (subspace.classes.scores() if subspace.classes else subspace.readout).after(subspace.projection)
        return Fit(scores, subspace.projection, {"ridge": ridge, "correlation": subspace.correlation})
