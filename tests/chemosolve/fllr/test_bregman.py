import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning

from benchmarks.datasets import images, standardise
from benchmarks.peers import fllr_clarabel
from chemosolve import FusedLassoLogistic, FusedLassoLogisticCV


def blotches(seed, shape, n=30, n_classes=2):
    rng, y = np.random.default_rng(seed), np.arange(n) % n_classes
    X = np.cumsum(rng.standard_normal((n, *shape)), axis=2) / 3 + rng.standard_normal((n, *shape))
    X[:, : 1 + shape[0] // 2, : 1 + shape[1] // 3] += y[:, None, None] / 2
    return X.reshape(n, -1), y


def fitted(X, y, ratio, weights=None, **options):
    model = FusedLassoLogistic(**options)
    return model.set_params(lam=ratio * model.path(X, y, lams=1).lams[0]).fit(X, y, weights)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(("alpha", "ratio"), [(0.02, 0.2), (0.5, 0.01), (1.0, 0.1)])
@pytest.mark.parametrize(("shape", "n", "gaps"), [((6, 9), 30, []), ((10, 5), 24, [2]), ((3, 4), 60, [])])
def test_the_objective_matches_clarabel(n_classes, alpha, ratio, shape, n, gaps):
    X, y = blotches(n_classes, shape, n, n_classes)
    weights = np.random.default_rng(0).uniform(0.2, 3, n) if gaps else None
    model = fitted(X, y, ratio, weights, alpha=alpha, shape=shape, gaps=gaps)
    optimum = fllr_clarabel(X, y, model.lam, alpha, weights, gaps, shape=shape)
    assert model.objective_ == pytest.approx(optimum, rel=2e-6)
    assert model.dual_gap_ <= 1e-6


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 6), st.integers(1, 6), st.integers(-6, 6), st.sampled_from([0.0, 0.15]))
def test_the_gap_bounds_the_error_at_any_shape_and_scale(seed, traces, points, exponent, smoothing):
    X, y = blotches(seed, (traces, points), 16)
    model = fitted(X * 10.0**exponent + 3, y, 0.1, shape=(traces, points), smoothing=smoothing, tol=1e-3)
    optimum = fllr_clarabel(X, y, model.lam / 10.0**exponent, 0.5, smoothing=smoothing, shape=(traces, points))
    assert -1e-6 <= 1 - optimum / model.objective_ <= model.dual_gap_ + 1e-6


@pytest.mark.parametrize("shape", [(1, 80), (80, 1)])
def test_a_single_row_or_column_agrees_with_the_interval_solver(shape):
    X, y = blotches(0, (1, 80))
    intervals = fitted(X, y, 0.1, tol=1e-9)
    bregman = FusedLassoLogistic(intervals.lam, shape=shape, tol=1e-8).fit(X, y)
    assert bregman.objective_ == pytest.approx(intervals.objective_, rel=1e-7)
    assert bregman.coef_ == pytest.approx(intervals.coef_, abs=1e-3)
    assert np.array_equal(bregman.coef_ == 0, intervals.coef_ == 0)


def test_along_is_the_interval_solver_with_a_gap_between_traces():
    X, y = blotches(1, (4, 15))
    model = fitted(X, y, 0.1, shape=(4, 15), fuse="along")
    assert model.objective_ == pytest.approx(fllr_clarabel(X, y, model.lam, 0.5, gaps=[15, 30, 45]), rel=1e-6)


def test_zeros_and_plateaus_are_exact():
    data, _ = images(60, (20, 40), seed=0)
    coef = fitted(standardise(data.X), data.y, 0.4, shape=(20, 40), alpha=0.2).coef_
    assert 0.3 < np.mean(coef == 0) < 1
    assert len(np.unique(coef)) < np.count_nonzero(coef) / 3


def test_a_warm_started_path_reaches_what_cold_fits_do():
    X, y = blotches(2, (6, 9), n_classes=3)
    path = FusedLassoLogistic(shape=(6, 9)).path(X, y, lams=6)
    cold = FusedLassoLogistic(path.lams[3], shape=(6, 9)).fit(X, y)
    assert not path.coefs[0].any() and max(path.dual_gaps) <= 1e-6
    assert X @ path.coefs[3].T + path.intercepts[3] == pytest.approx(cold.decision_function(X), abs=0.02)


def test_cross_validation_finds_a_model_that_predicts():
    X, y = blotches(3, (6, 9), n=240)
    assert FusedLassoLogisticCV(shape=(6, 9)).fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.65


def test_a_wrong_shape_is_named_and_so_is_a_fit_that_stops_short():
    X, y = blotches(0, (6, 9))
    with pytest.raises(ValueError, match="shape"):
        FusedLassoLogistic(shape=(6, 8)).fit(X, y)
    with pytest.warns(ConvergenceWarning):
        FusedLassoLogistic(0.01, shape=(6, 9), max_iter=1).fit(X, y)
