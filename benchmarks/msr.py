"""MSR beside the paper's method and least squares, on one thread. Run: python -m benchmarks.msr"""

import time

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits

from benchmarks.datasets import load_descriptors
from benchmarks.peers import distance_correlation, msr_dense_bfgs
from benchmarks.timing import best_time, header, peak_megabytes, row
from chemosolve import MSR, MSRClassifier
from chemosolve.data.targets import Targets
from chemosolve.msr.objective import PairSums, by_pairs, by_sweep, correlation


def descriptors():
    X, y, train, _ = load_descriptors()
    return (X - X[train].mean(axis=0)) / np.where(X[train].std(axis=0) > 0, X[train].std(axis=0), 1), y, train


def terciles(y):
    return np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))


def against_the_paper():
    X, y, train = descriptors()
    X, y = X[train], y[train]
    header(
        "descriptors_439x73",
        "ms",
        "r",
        "dense BFGS, median ms",
        "times as long",
        "its r, worst to best of 10",
    )
    for name, model, fitted, targets in (
        ("logP, one axis", MSR(1, ridge=0.0), y, y[:, None]),
        ("terciles, two axes", MSRClassifier(2, ridge=0.0), terciles(y), np.eye(3)[terciles(y)]),
    ):
        ours, _ = best_time(lambda model=model, fitted=fitted: model.fit(X, fitted))
        times, reached = [], []
        for seed in range(10):
            start = time.perf_counter()
            reached.append(msr_dense_bfgs(X, targets, model.n_components, seed)[1])
            times.append(time.perf_counter() - start)
        theirs, spread = float(np.median(times)), f"{min(reached):.8f} to {max(reached):.8f}"
        row(name, ours * 1e3, f"{model.correlation_:.8f}", theirs * 1e3, theirs / ours, spread)


def at_scale():
    header("simulated", "axes", "target", "s", "times lstsq", "peak MB", "input MB")
    rng = np.random.default_rng(5)
    for n, p, n_axes in (1_000_000, 73, 1), (14_000, 200, 2), (200_000, 50, 2):
        X = rng.standard_normal((n, p))
        X[:, 1:] += 0.7 * X[:, :-1]
        signals = X @ rng.standard_normal((p, 2)) / np.sqrt(p)
        Y = signals + 0.2 * signals**2 + 0.4 * rng.standard_normal((n, 2))
        baseline, _ = best_time(lambda X=X, Y=Y: np.linalg.lstsq(X, Y[:, 0]))
        cases = [
            ("a number", MSR, Y[:, 0]),
            ("3 classes", MSRClassifier, terciles(Y[:, 0])),
            ("2 numbers", MSR, Y),
        ]
        for name, estimator, y in cases[: n_axes + 1]:

            def fit(model=estimator(n_axes, ridge=0.0), X=X, y=y):  # noqa: B008
                return model.fit(X, y)

            peak, (seconds, _) = peak_megabytes(fit), best_time(fit)
            row(f"{n:,} x {p}", n_axes, name, seconds, seconds / baseline, peak, X.nbytes / 1e6)


def blocks_or_directions():
    """Two ways to estimate the correlation on two axes in less than quadratic time."""
    rng, n, count = np.random.default_rng(0), 200_000, 32
    y = rng.standard_normal((n, 1))
    points = np.array([y[:, 0] + 0.5 * rng.standard_normal(n), 0.4 * rng.standard_normal(n)])
    points -= points.mean(axis=1, keepdims=True)
    sweep, angles = by_sweep(Targets(y)), np.pi * np.arange(count) / count

    def by_directions(points):
        """A length is pi / 2 times its mean absolute projection."""
        lines = np.column_stack([np.cos(angles), np.sin(angles)])
        sums = [sweep(line[None] @ points) for line in lines]
        pulls = (
            np.pi / 2 / count * lines.T @ np.vstack([getattr(one, name) for one in sums])
            for name in ("pull", "target_pull")
        )
        return PairSums(*pulls, n * points, sums[0].target_mean, sums[0].target_square_mean)

    header("200,000 rows, two axes", "s per evaluation", "error in r")
    exact = None
    for name, summation in (
        ("all pairs", by_pairs(Targets(y), n)),
        ("32 fixed directions", by_directions),
        ("blocks of 4,096", by_pairs(Targets(y), 4096)),
        ("blocks of 512", by_pairs(Targets(y), 512)),
    ):
        seconds, sums = best_time(lambda summation=summation: summation(points))
        exact = exact or correlation(points, sums)[0]
        row(name, seconds, f"{abs(correlation(points, sums)[0] - exact):.0e}")


def experiments():
    X, y, train = descriptors()
    header("logP", "train r2", "test r2", "test RMSE")
    for name, model in (
        ("least squares", LinearRegression()),
        ("MSR, ridge 0", MSR(ridge=0.0)),
        ("MSR", MSR()),
    ):
        predicted = model.fit(X[train], y[train]).predict(X)
        fits = (f"{np.corrcoef(predicted[rows], y[rows])[0, 1] ** 2:.4f}" for rows in (train, ~train))
        row(name, *fits, float(np.sqrt(np.mean((predicted - y)[~train] ** 2))))
    header("logP terciles, two axes", "train r", "train accuracy", "test accuracy")
    classes = terciles(y)
    for name, model in (
        ("least squares (LDA)", LinearDiscriminantAnalysis()),
        ("MSR, ridge 0", MSRClassifier(ridge=0.0)),
        ("MSR", MSRClassifier()),
    ):
        r = distance_correlation(model.fit_transform(X[train], classes[train]), np.eye(3)[classes[train]])
        row(name, float(r), *(float(model.score(X[rows], classes[rows])) for rows in (train, ~train)))


if __name__ == "__main__":
    with threadpool_limits(1):
        against_the_paper()
        at_scale()
        blocks_or_directions()
        experiments()
