import hashlib

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import chemosolve
from chemosolve import MSR, FusedLassoLogistic, FusedLassoLogisticCV, IdentityCheck, MSRClassifier
from chemosolve.data.samples import Samples
from chemosolve.training.training_set import TrainingSet
from chemosolve.validation.folds import assign_folds
from chemosolve.validation.nested import inner_splits
from tests.synthetic import AXIS, fit, origins, predict

ESTIMATORS = [FusedLassoLogistic(), FusedLassoLogisticCV(), MSR(), MSRClassifier()]
y = np.arange(60) % 3
X = np.random.default_rng(0).standard_normal((60, 8)) + 2.0 * y[:, None]


def test_the_exports_are_pinned():
    assert dir(chemosolve) == ["FusedLassoLogistic", "FusedLassoLogisticCV", "IdentityCheck", "MSR", "MSRClassifier"]


@parametrize_with_checks([*ESTIMATORS, IdentityCheck(cv=3)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_inputs_are_untouched_and_fits_repeat(estimator):
    given = X.copy()
    first, second = (clone(estimator).fit(given, y).predict(given) for _ in range(2))
    np.testing.assert_array_equal(given, X)
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (FusedLassoLogistic(), {"lam": [0.5, 1e4]}),
        (FusedLassoLogisticCV(), {"lams": [[0.5], [1e4]]}),
        (MSR(), {"ridge": [0.1, 1.0]}),
        (MSRClassifier(), {"n_components": [1, 2]}),
    ],
    ids=repr,
)
def test_grid_search_over_a_pipeline_of_data_frames(estimator, grid):
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    pipeline = make_pipeline(StandardScaler(), estimator).set_output(transform="pandas")
    grid = {f"{pipeline.steps[1][0]}__{name}": values for name, values in grid.items()}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(frame, pd.Series(y))
    assert search.best_score_ > 0.9
    assert list(search.best_estimator_[-1].feature_names_in_) == list("abcdefgh")


@pytest.mark.parametrize(
    ("estimator", "arguments", "cause"),
    [
        (FusedLassoLogistic(lam=0), (X, y), "lam must be a number above 0"),
        (FusedLassoLogistic(lam=np.nan), (X, y), "lam must be"),
        (FusedLassoLogistic(alpha=1.5), (X, y), "alpha must be a number above 0 and at most 1"),
        (FusedLassoLogistic(gaps=[8]), (X, y), "gaps must list channel indices from 1 to 7"),
        (FusedLassoLogistic(), (X, 0 * y), "only one class"),
        (FusedLassoLogistic(), (X, y, -np.ones(60)), "sample_weight"),
        (FusedLassoLogistic(), (X, y, 1.0 * (y > 0)), "weights of class 0"),
        (FusedLassoLogistic(), (X * np.nan, y), "NaN"),
        (FusedLassoLogistic(), (X * 1e200, y), "too large"),
        (FusedLassoLogisticCV(alphas=[]), (X, y), "alphas must be a list"),
        (FusedLassoLogisticCV(), (X, y, None, np.zeros(60)), "two groups"),
        (MSR(), (X, np.ones(60)), "y is constant"),
        (MSR(), (0 * X, y), "every column is constant"),
        (MSR(), (X * 1e200, y), "too large"),
        (MSR(), (X, np.array(["a", "b"] * 30)), "MSRClassifier"),
        (MSR(), (X, y, [1, 2]), "groups has 2 entries"),
        (MSR(ridge=-1), (X, y), "ridge must be a number at least 0"),
        (MSR(n_components=9), (X, y), "n_components=9"),
        (MSRClassifier(n_components=1.5), (X, y), "whole number"),
    ],
)
def test_bad_input_is_a_value_error_that_names_the_cause(estimator, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        estimator.fit(*arguments)


def test_an_estimator_reproduces_a_served_model():
    X, labels = origins(24, axis=AXIS[::5])
    X += np.random.default_rng(0).normal(0, 0.15, X.shape)
    served = fit(X, options={"preprocessing": []}, labels=labels)
    known = TrainingSet.of(Samples("spectra", X, labels=labels), range(24), [hashlib.sha256(row).digest() for row in X])
    splits = inner_splits(assign_folds(known.targets.strata, known.groups, 8, seed=0), np.arange(24))
    estimator = FusedLassoLogisticCV(smoothing=0.15, calibrate=True, cv=list(splits.values()))
    estimator.fit(X[known.rows], np.array(labels)[known.rows])
    assert (estimator.alpha_, estimator.sharpening_) == (served.card.options.alpha, served.card.sharpening)
    probabilities = [list(result.probabilities.values()) for result in predict(served, X)]
    np.testing.assert_allclose(estimator.predict_proba(X), probabilities, atol=1e-3)
