"""FLLR on a grid, fused along both axes: the paper's split Bregman iteration. See docs/two-dimensions.md."""

import numpy as np

from chemosolve.arrays import Bools, Floats
from chemosolve.data.regions import label_regions
from chemosolve.fllr.intervals import Penalty, dual_norm
from chemosolve.fllr.loss import Labels, dual_value, first_free_class
from chemosolve.fllr.solver import MAX_ROUNDS, Solution
from chemosolve.fllr.splitting import ACROSS, ALONG, VALUES, balance, iterate, split, steepest_curvature
from chemosolve.fllr.surface import STIFFNESS, Surface

_ITERATIONS_PER_ROUND = 20
_MU_SLACK, _MU_REACH = 1.3, 8.0  # mu is left alone within the first factor, and changed by at most the second
_WEIGHTS = np.array([1.0, STIFFNESS, STIFFNESS]).reshape(3, 1, 1, 1)


class SplitBregman:
    """Minimises what Solver does, with D over the neighbours in both directions. Each `solve` starts from the last."""

    def __init__(self, surface: Surface, labels: Labels, alpha: float) -> None:
        self._surface, self._labels, self._alpha = surface, labels, alpha
        n_classes, (traces, points) = int(labels.codes.max()) + 1, surface.shape
        self._free = slice(first_free_class(n_classes), None)
        self._scores, self._residual = np.zeros((2, n_classes, len(labels.codes)))
        self._null_loss, self._null_scores = balance(labels, self._scores, self._residual)[0], self._scores.copy()
        self._prices = np.full((3, 1, traces, points), 1.0 - alpha)
        self._prices[VALUES], self._prices[ACROSS, :, 0] = alpha, 0.0
        self._prices[ALONG] *= surface.joined[:-1]
        self._joined = {
            ALONG: np.append(np.tile(surface.joined[:-1], traces), False),
            ACROSS: np.append(np.tile(np.arange(traces) > 0, points), False),
        }
        self.lam_max = self._lam = self._bound_on_lam_max()
        curvatures = steepest_curvature(n_classes) * surface.spectrum
        self._mu, self._largest_mu = float(curvatures.sum()) / (traces * points), float(curvatures.max())
        self._state = np.zeros((3, len(self._scores[self._free]), traces, points))

    def solve(self, lam: float, tol: float, max_rounds: int = MAX_ROUNDS) -> Solution:
        if lam >= self.lam_max:
            return self._solution(np.zeros_like(self._state[VALUES]), self._null_scores, self._null_loss, 0.0, 0, tol)
        self._rescale(lam, self._mu * lam / self._lam)
        next_change, objective, dual = 1, np.inf, 0.0
        for rounds in range(1, max_rounds + 1):
            thresholds = self._thresholds()
            near = iterate(
                self._surface, self._labels, self._state, thresholds, self._scores, self._mu, _ITERATIONS_PER_ROUND
            )
            if (found := self._exact_point(near, np.abs(self._state) < thresholds))[2] < objective or rounds == 1:
                coef, scores, objective = found
            dual = max(dual, self._dual_value(thresholds))
            if (gap := max(1.0 - dual / objective, 0.0)) <= tol:
                break
            if rounds == next_change:  # ever more rarely, so that the iteration settles
                self._adapt(thresholds)
                next_change += 1 + rounds // 4
        return self._solution(coef, scores, objective, gap, rounds, tol)

    def _thresholds(self) -> Floats:
        return np.asarray(self._prices * (self._lam / self._mu / _WEIGHTS))

    def _bregman(self, thresholds: Floats) -> Floats:
        return np.maximum(np.minimum(self._state, thresholds), -thresholds)

    def _adapt(self, thresholds: Floats) -> None:
        """Make mu the penalty's own ratio of force to displacement, at the present point."""
        bregman = self._bregman(thresholds)
        shrunk = self._state - bregman
        force, displacement = (float(np.vdot(_WEIGHTS * shrunk, part)) for part in (bregman, shrunk))
        change = min(max(force / displacement if displacement else np.inf, 1 / _MU_REACH), _MU_REACH)
        if not 1 / _MU_SLACK < change < _MU_SLACK:
            self._rescale(self._lam, min(self._mu * change, self._largest_mu))

    def _rescale(self, lam: float, mu: float) -> None:
        """The split variables stay, and so do the multipliers' shares of their limits."""
        self._state += self._bregman(self._thresholds()) * (lam / self._lam * self._mu / mu - 1)
        self._lam, self._mu = lam, mu

    def _exact_point(self, near: Floats, flat: Bools) -> tuple[Floats, Floats, float]:
        """The iterate with exact zeros and plateaus, its scores, and its objective."""
        coef = np.array([_plateaus(grid, flat[:, k]) for k, grid in enumerate(near)])
        scores = np.zeros_like(self._scores)
        scores[self._free] = coef.reshape(len(coef), -1) @ self._surface.centred.T + self._levels(self._scores)[:, None]
        loss = balance(self._labels, scores, self._residual)[0]
        return coef, scores, loss + self._lam * float((self._prices * np.abs(split(coef))).sum())

    def _dual_value(self, thresholds: Floats) -> float:
        """The multipliers in one direction take their share of the gradient; the rest is a one-dimensional problem."""
        if not balance(self._labels, self._scores, self._residual)[1]:
            return 0.0
        gradient, multipliers = self._gradient(), self._mu * STIFFNESS * self._bregman(thresholds)
        along, across = gradient - multipliers[ACROSS], gradient - multipliers[ALONG]
        along[:, :-1] += multipliers[ACROSS, :, 1:]
        across[..., :-1] += multipliers[ALONG, ..., 1:]
        norm = min(
            self._dual_norm(rest, way, self._alpha, self._lam) for rest, way in ((along, ALONG), (across, ACROSS))
        )
        return dual_value(self._labels, self._residual, norm / self._lam)

    def _gradient(self) -> Floats:
        return (self._residual[self._free] @ self._surface.centred).reshape(-1, *self._surface.shape)

    def _dual_norm(self, grids: Floats, way: int, l1: float, at_least: float) -> float:
        """Of the penalty that fuses in one direction only."""
        lines = (grids if way == ALONG else grids.swapaxes(1, 2)).reshape(len(grids), -1)
        sums = np.zeros((len(lines), lines.shape[1] + 1))
        lines.cumsum(axis=1, out=sums[:, 1:])
        return dual_norm(sums, np.arange(sums.shape[1]), self._joined[way], Penalty(l1, 1.0 - self._alpha), at_least)

    def _bound_on_lam_max(self) -> float:
        """From one direction at a time: either alone, or both with half of the sparsity penalty each."""
        gradient = self._gradient()
        if not (least := float(np.abs(gradient).max()) / 4):  # no point by itself has a higher price
            return 0.0
        alone, shared = (
            [self._dual_norm(gradient, way, l1, least) for way in (ALONG, ACROSS)]
            for l1 in (self._alpha, self._alpha / 2)
        )
        return min(*alone, 1 / (1 / shared[0] + 1 / shared[1]))

    def _levels(self, scores: Floats) -> Floats:
        """The intercepts for the centred channels."""
        return np.asarray(scores[self._free] @ self._labels.weights / self._labels.weights.sum())

    def _solution(
        self, coef: Floats, scores: Floats, objective: float, gap: float, rounds: int, tol: float
    ) -> Solution:
        coef = coef.reshape(len(coef), -1)
        intercept = self._levels(scores) - coef @ self._surface.means
        intercept -= intercept.mean() * (len(coef) > 1)  # of several classes, only differences matter
        return Solution(coef, intercept, float(objective), gap, rounds, gap <= tol)


def _plateaus(grid: Floats, flat: Bools) -> Floats:
    """`grid` made exactly constant over each region that the `flat` differences join, and zero where most is."""
    regions = label_regions(flat[ALONG], flat[ACROSS])
    sizes = np.bincount(regions)
    heights = np.bincount(regions, grid.ravel()) / sizes
    heights[2 * np.bincount(regions, flat[VALUES].ravel()) > sizes] = 0.0
    return np.reshape(heights[regions], grid.shape)
