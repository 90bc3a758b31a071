"""FLLR beside copt and a restarted FISTA, on one thread. Run: python -m benchmarks.fllr

Every solver is timed to within 1e-6 (relative) of the optimum. The peers are told the optimum, so they pay
nothing for a stopping rule, while FusedLassoLogistic has to prove its gap.
"""

import time
import warnings

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks.datasets import CLASSIFICATION_SETS, chromatograms, load_spectra, standardise
from benchmarks.timing import best_time, geometric_mean, header, peak_megabytes, row
from chemosolve import FusedLassoLogistic

with warnings.catch_warnings(action="ignore"):
    import copt
    from copt.tv_prox import prox_tv1d

TOL = 1e-6
PATIENCE = 20.0  # seconds; a peer that takes longer is marked, and its ratio is a lower bound


class Race:
    """The problem in the peers' terms: coefficients, then an intercept scaled like a column."""

    def __init__(self, X, y, lam, alpha, optimum):
        self.X, self.y, self.l1, self.l2 = X, y, lam * alpha, lam * (1 - alpha)
        self.goal, self.start, self.checking = optimum * (1 + TOL), time.perf_counter(), 0.0
        self.origin = np.append(np.zeros(X.shape[1]), np.log(y.mean() / (1 - y.mean())))

    def scores(self, w):
        return self.X @ w[:-1] + w[-1]

    def loss(self, scores):
        return np.logaddexp(0, scores).sum() - self.y @ scores

    def gradient(self, scores):
        residual = expit(scores) - self.y
        return np.append(residual @ self.X, residual.sum())

    def prox(self, w, step):
        fused = prox_tv1d(w[:-1], step * self.l2)
        return np.append(fused - np.clip(fused, -step * self.l1, step * self.l1), w[-1])

    def seconds(self):
        return time.perf_counter() - self.start - self.checking

    def over(self, w):
        """Checking for the finish is not counted."""
        start = time.perf_counter()
        value = self.loss(self.scores(w)) + self.l1 * np.abs(w[:-1]).sum() + self.l2 * np.abs(np.diff(w[:-1])).sum()
        self.checking += time.perf_counter() - start
        return value <= self.goal or self.seconds() > PATIENCE


def run_copt(race, accelerated):
    def loss_and_gradient(w):
        scores = race.scores(w)
        return race.loss(scores), race.gradient(scores)

    with warnings.catch_warnings(action="ignore"):
        copt.minimize_proximal_gradient(
            loss_and_gradient,
            race.origin,
            race.prox,
            jac=True,
            tol=0,
            max_iter=10**7,
            accelerated=accelerated,
            callback=lambda state: not race.over(state["x"]),
        )
    return race.seconds()


def run_fista(race):
    """Gradient restarts, a step that grows and backtracks, and two products with X per iteration."""
    w = ahead = race.origin
    scores = scores_ahead = race.scores(w)
    step, momentum = 4 / race.X.size**0.75, 1.0
    while not race.over(w):
        loss, gradient = race.loss(scores_ahead), race.gradient(scores_ahead)
        step *= 1.1
        while True:
            new = race.prox(ahead - step * gradient, step)
            move, new_scores = new - ahead, race.scores(new)
            if race.loss(new_scores) <= loss * (1 + 1e-14) + gradient @ move + move @ move / (2 * step):
                break
            step /= 2
        last = 1.0 if move @ (new - w) < 0 else momentum
        momentum = (1 + np.sqrt(1 + 4 * last**2)) / 2
        push = (last - 1) / momentum
        ahead, scores_ahead = new + push * (new - w), new_scores + push * (new_scores - scores)
        w, scores = new, new_scores
    return race.seconds()


def problems():
    for name in CLASSIFICATION_SETS:
        data = load_spectra(name)
        yield name, standardise(data.X), np.unique(data.y, return_inverse=True)[1]
    for n, p in (100, 10_000), (500, 20_000):
        data, _ = chromatograms(n, p, seed=11)
        yield f"simulated {n} x {p:,}", standardise(data.X), data.y


def single_fits(alpha, divisor):
    print(f"\nOne fit at alpha {alpha}, lam_max / {divisor}")
    header("data", "ms", "copt, times as long", "FISTA, times as long")
    ratios = []
    for name, X, classes in problems():
        y = (classes == np.bincount(classes).argmax()).astype(int)
        lam = FusedLassoLogistic(alpha=alpha).path(X, y, lams=1).lams[0] / divisor
        problem = X, y, lam, alpha, FusedLassoLogistic(lam, alpha, tol=1e-10).fit(X, y).objective_
        ours, _ = best_time(lambda X=X, y=y, lam=lam: FusedLassoLogistic(lam, alpha, tol=TOL).fit(X, y), 0.3)
        peers = (
            min(run_copt(Race(*problem), accelerated) for accelerated in (True, False)),
            run_fista(Race(*problem)),
        )
        ratios.append([seconds / ours for seconds in peers])
        row(name, ours * 1e3, *(f"{'over ' * (seconds > PATIENCE)}{seconds / ours:,.0f}" for seconds in peers))
    row("geometric mean", "", *(f"{geometric_mean(column):,.0f}" for column in np.transpose(ratios)))


def paths():
    print("\nA path of 50 values down to lam_max / 100 at alpha 0.5")
    header("data", "classes", "ms", "in products X'r", "over one path per class", "peak MB", "input MB")
    path = FusedLassoLogistic().path
    simulated, _ = chromatograms(500, 20_000, seed=11, n_classes=4)
    for name, X, y in [*problems(), ("simulated 500 x 20,000", standardise(simulated.X), simulated.y)]:
        seconds, _ = best_time(lambda X=X, y=y: path(X, y))
        product, _ = best_time(lambda X=X, y=y: y.astype(float) @ X, 0.2)
        each = sum(best_time(lambda X=X, y=y == k: path(X, y), 0.3)[0] for k in range(y.max() + 1))
        peak = peak_megabytes(lambda X=X, y=y: path(X, y))
        row(name, y.max() + 1, seconds * 1e3, seconds / product, seconds / each, peak, X.nbytes / 1e6)


if __name__ == "__main__":
    prox_tv1d(np.arange(3.0), 1.0)  # compiles
    with threadpool_limits(1):
        for setting in (0.5, 100), (0.5, 10), (0.02, 100):
            single_fits(*setting)
        paths()
