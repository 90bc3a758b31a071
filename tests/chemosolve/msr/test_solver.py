import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning

from benchmarks.datasets import standardise
from benchmarks.peers import distance_correlation, msr_dense_bfgs
from chemosolve import MSR, MSRClassifier
from chemosolve.data.targets import Targets
from chemosolve.msr import spaces
from chemosolve.msr.objective import by_pairs, by_sweep, can_sweep, correlation
from chemosolve.msr.relevance import strongest_pairs


def make_targets(kind, n, rng):
    if kind == "classes":
        return Targets.of_classes(np.arange(n) % 3, 3)
    values = rng.standard_normal((n, 3 if kind == "vectors" else 1))
    return Targets(standardise(np.round(2 * values) if kind == "tied" else values))


def regression_problem(n, p, seed=0, n_targets=1):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p)) + 0.5 * rng.standard_normal((n, 1))
    y = X @ rng.standard_normal((p, n_targets)) / np.sqrt(p)
    return X, np.squeeze(y + 0.2 * y**2 + 0.3 * rng.standard_normal(y.shape))


KINDS = ["numbers", "tied", "vectors", "classes"]


@given(
    st.integers(0, 10**6),
    st.sampled_from([4, 17, 300, 600]),
    st.integers(1, 3),
    st.sampled_from(KINDS),
    st.booleans(),
)
def test_correlation_equals_the_dense_one(seed, n, n_axes, kind, tied_points):
    rng = np.random.default_rng(seed)
    targets, points = make_targets(kind, n, rng), rng.standard_normal((n_axes, n))
    points = np.round(points) if tied_points else points
    assume(np.ptp(points, axis=1).any() and np.ptp(targets.values))
    points -= points.mean(axis=1, keepdims=True)
    dense = distance_correlation(points.T, targets.values)
    by_loop = correlation(points, by_pairs(targets, n)(points))
    assert by_loop[0] == pytest.approx(dense, abs=1e-11)
    if can_sweep(targets, n_axes):
        swept = correlation(points, by_sweep(targets)(points))
        assert swept[0] == pytest.approx(dense, abs=1e-11)
        np.testing.assert_allclose(swept[1], by_loop[1], atol=1e-11)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_axes", [1, 2, 3])
def test_gradient_equals_finite_differences_of_the_dense_correlation(kind, n_axes):
    rng = np.random.default_rng(1)
    targets, points = make_targets(kind, 15, rng), rng.standard_normal((n_axes, 15))
    points -= points.mean(axis=1, keepdims=True)
    summation = by_sweep(targets) if can_sweep(targets, n_axes) else by_pairs(targets, 15)
    differences = [
        distance_correlation((points + step).T, targets.values)
        - distance_correlation((points - step).T, targets.values)
        for step in 1e-6 * np.eye(points.size).reshape(-1, *points.shape)
    ]
    np.testing.assert_allclose(
        correlation(points, summation(points))[1].ravel(), np.array(differences) / 2e-6, atol=1e-8
    )


@pytest.mark.parametrize("kind", KINDS)
def test_single_precision_and_blocks_stay_close(kind):
    rng = np.random.default_rng(2)
    targets = make_targets(kind, 2500, rng)
    points = standardise(targets.values[:, [0, -1]] + 0.5 * rng.standard_normal((2500, 2))).T.copy()
    dense = distance_correlation(points.T, targets.values)
    assert correlation(points, by_pairs(targets, 2500)(points))[0] == pytest.approx(dense, abs=1e-6)
    assert correlation(points, by_pairs(targets, 512)(points))[0] == pytest.approx(dense, abs=3e-3)


@pytest.mark.parametrize(("n_axes", "n_targets"), [(1, 1), (2, 2), (1, 2), (2, 3)])
def test_the_fit_reaches_the_papers_optimum(n_axes, n_targets):
    X, y = regression_problem(120, 6, n_targets=n_targets)
    targets = standardise(y.reshape(120, -1))
    model = MSR(n_axes, ridge=0.0).fit(X, y)
    assert model.correlation_ == pytest.approx(distance_correlation(model.transform(X), targets), abs=1e-10)
    assert model.correlation_ >= max(msr_dense_bfgs(X, targets, n_axes, seed)[1] for seed in range(3)) - 1e-6


@pytest.mark.parametrize("shape", [(60, 5), (25, 40)], ids=["tall", "wide"])
def test_ridge_is_added_to_the_variance_of_the_distances(shape):
    X, y = regression_problem(*shape, n_targets=2)
    wanted = cdist(standardise(y), standardise(y)).ravel()

    def penalised(weights):
        (_, covariance), (_, variance) = np.cov(wanted, cdist(X @ weights.T, X @ weights.T).ravel(), bias=True)
        return covariance / np.sqrt(wanted.var() * (variance + 0.3 * np.sum(weights**2)))

    weights = MSR(2, ridge=0.3, tol=1e-13).fit(X, y).components_
    for step in 1e-5 * np.random.default_rng(0).standard_normal((10, *weights.shape)):
        assert abs(penalised(weights + step) - penalised(weights - step)) < 1e-9


def test_the_read_out_is_equation_6_and_the_relevance_figure_2():
    X, y = regression_problem(80, 5)
    model = MSR(ridge=0.1).fit(X, y)
    points, weights = model.transform(X)[:, 0], model.components_[0]
    np.testing.assert_allclose(model.predict(X), np.polyval(np.polyfit(points, y, 1), points))
    np.testing.assert_allclose(model.relevance_, np.abs(weights - weights.mean()))


def test_pair_relevance_is_the_metric_of_equation_4():
    X, y = regression_problem(80, 30, n_targets=2)
    model = MSR(ridge=0.1).fit(X, y)
    metric, difference = model.pair_relevance_, X[0] - X[1]
    assert difference @ metric @ difference == pytest.approx(np.sum(np.diff(model.transform(X[:2]), axis=0) ** 2))
    largest = np.sort(np.abs(metric[np.triu_indices(30, 1)]))[::-1][:8]
    np.testing.assert_allclose([abs(metric[g, k]) for g, k, _ in strongest_pairs(model.components_, 8)], largest)


def test_axes_have_a_fixed_order_and_sign():
    X, y = regression_problem(150, 8, n_targets=3)
    shuffled = np.random.default_rng(0).permutation(150)
    points = MSR(3, ridge=0.01).fit(X, y).transform(X)
    np.testing.assert_allclose(MSR(3, ridge=0.01).fit(X[shuffled], y[shuffled]).transform(X), points, atol=1e-6)
    covariance = np.cov(points.T, bias=True)
    np.testing.assert_allclose(covariance, np.diag(np.sort(np.diag(covariance))[::-1]), atol=1e-10)
    assert np.corrcoef(MSR().fit(X, -y[:, 0]).transform(X)[:, 0], -y[:, 0])[0, 1] > 0


@pytest.mark.parametrize("shape", [(90, 20), (30, 70)], ids=["tall", "wide"])
@pytest.mark.parametrize("ridge", [0.0, 0.05])
@pytest.mark.parametrize("largest_gram", [3000, 5], ids=["direct", "iterative"])
def test_sparse_equals_dense(shape, ridge, largest_gram, monkeypatch):
    monkeypatch.setattr(spaces, "_LARGEST_SPARSE_GRAM", largest_gram)
    X, y = regression_problem(*shape, n_targets=2)
    X[X < 0.8] = 0
    from_sparse = MSR(ridge=ridge).fit(sparse.csr_array(X), y)
    np.testing.assert_allclose(from_sparse.components_, MSR(ridge=ridge).fit(X, y).components_, atol=1e-5)


def test_constant_duplicated_and_rescaled_columns_change_nothing():
    X, y = regression_problem(100, 4)
    padded = np.column_stack([X * [1e-8, 1, 1e9, 1], np.full(100, 0.1), X[:, 1], X[:, 1] - X[:, 3]])
    model = MSR(ridge=0.0).fit(padded, y)
    np.testing.assert_allclose(model.predict(padded), MSR(ridge=0.0).fit(X, y).predict(X), atol=1e-6)
    assert model.relevance_[4] == 0
    assert model.components_[0, 1] == pytest.approx(model.components_[0, 5])


def test_cross_validation_regularises_noisy_wide_data():
    X, y = regression_problem(700, 100)
    y = y + np.random.default_rng(1).standard_normal(700)
    default, paper = (MSR(ridge=ridge).fit(X[:95], y[:95]).score(X[95:], y[95:]) for ridge in (None, 0.0))
    assert default > 0 > paper


def test_classes_are_told_apart_with_probabilities():
    rng = np.random.default_rng(0)
    y = np.array(["a", "b", "c"])[np.arange(600) % 3]
    X = rng.standard_normal((600, 10)) + 3 * np.eye(10)[np.arange(600) % 3]
    model = MSRClassifier().fit(X[:300], y[:300])
    assert model.transform(X).shape == (600, 2)
    assert model.score(X[300:], y[300:]) > 0.93
    assert model.predict_proba(X[300:]).max(axis=1).mean() == pytest.approx(model.score(X[300:], y[300:]), abs=0.04)


@given(
    seed=st.integers(0, 10**6),
    n=st.sampled_from([4, 5, 12, 50]),
    p=st.sampled_from([1, 2, 7, 80]),
    n_axes=st.integers(1, 3),
    kind=st.sampled_from(KINDS),
    exponent=st.integers(-8, 9),
    ridge=st.sampled_from([0.0, 1e-3, 1.0, None]),
    quirks=st.sets(st.sampled_from(["ties", "twins", "separable"])),
)
def test_awkward_data_fit_and_report_their_true_correlation(seed, n, p, n_axes, kind, exponent, ridge, quirks):
    rng = np.random.default_rng(seed)
    targets, X = make_targets(kind, n, rng), rng.standard_normal((n, p))
    if "ties" in quirks:
        X = np.round(X)
    if "separable" in quirks:
        X[:, 0] = targets.values[:, 0]
    if "twins" in quirks:
        X[-1], X[:, -1] = X[0], X[:, 0]
    assume(np.ptp(X, axis=0).any() and np.ptp(targets.values))
    X *= 10.0**exponent
    estimator = MSR if targets.codes is None else MSRClassifier
    model = estimator(min(n_axes, p), ridge and ridge * 100.0**exponent, n_jobs=1)
    points = model.fit(X, targets.values if targets.codes is None else targets.codes).transform(X)
    assert model.correlation_ == pytest.approx(distance_correlation(points, targets.values), abs=1e-4)
    assert np.all(np.isfinite(model.predict(X)))


@pytest.mark.parametrize("n_axes", [1, 2])
def test_memory_is_far_below_one_distance_matrix(n_axes):
    X, y = regression_problem(6000, 5)
    MSR(n_axes, ridge=0.0).fit(X[:1600], y[:1600])
    tracemalloc.start()
    MSR(n_axes, ridge=0.0).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 / 4


def test_running_out_of_iterations_is_said():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        MSR(2, ridge=0.0, max_iter=2).fit(*regression_problem(100, 10))
