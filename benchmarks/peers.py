"""Independent solvers of the same problems, which tests check against and benchmarks race."""

import warnings
from contextlib import suppress

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import logsumexp


def fllr_objective(X, y, coef, intercept, lam, alpha, weights=1.0, gaps=()):
    """Equation 3 of the FLLR paper. `y` counts classes from 0, and `coef` has one row or one per class."""
    scores = X @ coef.T + intercept
    if len(coef) == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    losses = logsumexp(scores - scores[np.arange(len(y)), y, None], axis=1)
    jumps = np.delete(np.diff(coef), np.asarray(gaps, dtype=int) - 1, axis=1)
    return np.sum(weights * losses) + lam * (alpha * np.abs(coef).sum() + (1 - alpha) * np.abs(jumps).sum())


def fllr_clarabel(X, y, lam, alpha, weights=None, gaps=(), ridge=0.0, smoothing=0.0, shape=None):
    """The optimal objective, by cvxpy and an interior-point method. With `shape`, traces are fused as well."""
    import cvxpy as cp

    (n, p), n_classes = X.shape, y.max() + 1
    weights = np.ones(n) if weights is None else weights
    coef = cp.Variable((p, 1 if n_classes == 2 else n_classes))
    scores = X @ coef + np.ones((n, 1)) @ cp.Variable((1, coef.shape[1]))
    wanted = (1 - smoothing) * np.eye(n_classes)[y] + smoothing / n_classes
    if n_classes == 2:
        losses = cp.logistic(against := cp.multiply(1 - 2 * y, scores[:, 0])) - smoothing / 2 * against
    else:
        losses = cp.log_sum_exp(scores, axis=1) - cp.sum(cp.multiply(wanted, scores), axis=1)
    penalty = alpha * cp.sum(cp.abs(coef))
    points = p if shape is None else shape[1]
    along = np.flatnonzero(~np.isin(np.arange(p) % points, [0, *gaps]))
    for after, step in (along, 1), (np.arange(points, p), points):
        if len(after):
            penalty += (1 - alpha) * cp.sum(cp.abs(coef[after] - coef[after - step]))
    if ridge:
        penalty += ridge / 2 * cp.sum_squares(coef)
    # Whether Clarabel meets its own tolerance depends on the processor's rounding. If not, it takes shorter steps.
    # The objective at any point bounds the optimum from above, so the least one is the best reference.
    objective, reached = weights @ losses + lam * penalty, []
    for step_fraction in 0.99, 0.9, 0.7:
        problem = cp.Problem(cp.Minimize(objective))
        with warnings.catch_warnings(), suppress(cp.SolverError):
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            problem.solve(solver=cp.CLARABEL, max_step_fraction=step_fraction)
            reached.append(float(objective.value))
        if problem.status == cp.OPTIMAL:
            break
    return min(reached)


def distance_correlation(points, targets):
    """Equation 1 of the MSR paper, from both full matrices."""
    return np.corrcoef(cdist(points, points).ravel(), cdist(targets, targets).ravel())[0, 1]


def msr_dense_bfgs(X, targets, n_axes, seed):
    """The MSR paper's method, vectorised: BFGS on N x N matrices from a random start, until an iteration
    gains less than 1e-8. Returns the weights and their correlation."""
    wanted = cdist(targets, targets)
    wanted -= wanted.mean()
    wanted /= np.linalg.norm(wanted)

    def negative_correlation(flat):
        points = X @ flat.reshape(-1, n_axes)
        distances = cdist(points, points)
        centred = distances - distances.mean()
        b, d = np.vdot(wanted, centred), np.vdot(centred, centred)
        distances[distances == 0] = np.inf
        pulls = (wanted - b / d * centred) / distances
        gradient = 2 * X.T @ (pulls.sum(axis=1)[:, None] * points - pulls @ points)
        return -b / np.sqrt(d), -gradient.ravel() / np.sqrt(d)

    last = [np.inf]

    def stop_when_flat(intermediate_result):
        gain, last[0] = last[0] - intermediate_result.fun, intermediate_result.fun
        if gain < 1e-8:
            raise StopIteration

    start = np.random.default_rng(seed).standard_normal(X.shape[1] * n_axes)
    result = minimize(
        negative_correlation, start, jac=True, method="BFGS", callback=stop_when_flat, options={"gtol": 0}
    )
    return result.x.reshape(-1, n_axes), -result.fun
