import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.cross_decomposition import PLSRegression

from chemosolve.training.baselines import pls_path
from chemosolve.validation.conformal import upper_limit
from chemosolve.validation.folds import assign_folds
from chemosolve.validation.metrics import class_figures, classes_beat_chance, rmse_interval, roc_curve, value_figures
from chemosolve.validation.replicates import by_first_appearance, join, plain_replicates


@given(st.integers(0, 10**6), st.integers(3, 60), st.integers(2, 8), st.booleans())
def test_folds_keep_groups_whole_and_none_is_empty(seed, n, n_folds, singles):
    rng = np.random.default_rng(seed)
    strata, groups = rng.integers(3, size=n), by_first_appearance(range(n) if singles else rng.integers(n, size=n))
    folds = assign_folds(strata, groups, n_folds, seed)
    assert len(set(zip(groups, folds, strict=True))) == groups.max() + 1
    assert set(folds) == set(range(min(n_folds, groups.max() + 1)))
    for stratum in set(strata) if singles else ():
        assert np.ptp(np.bincount(folds[strata == stratum], minlength=folds.max() + 1)) <= 1


def test_groups_are_joined_through_each_other():
    assert join([np.array([0, 0, 1, 2, 3]), np.array([0, 1, 1, 2, 3])]).tolist() == [0, 0, 0, 1, 2]


def test_replicates_are_found_and_tight_classes_are_not_taken_for_them():
    rng = np.random.default_rng(0)
    samples = np.repeat(np.arange(20), rng.integers(1, 6, 20))
    X = rng.standard_normal((20, 50))[samples] + 0.1 * rng.standard_normal((len(samples), 50))
    np.testing.assert_array_equal(plain_replicates(X, samples % 2), samples)
    np.testing.assert_array_equal(plain_replicates(X, samples), np.arange(len(samples)))


@pytest.mark.parametrize(("n", "replicates", "confidence"), [(9, 1, 0.9), (19, 1, 0.95), (30, 3, 0.9)])
def test_conformal_limits_cover_new_groups_as_stated(n, replicates, confidence):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(n), replicates)
    limits = [upper_limit(rng.random(n)[groups], groups, confidence) for _ in range(3000)]
    assert confidence - 0.005 <= np.mean(limits) <= confidence + 1 / (n + 1)  # a uniform score's coverage


def test_replicates_do_not_count_as_evidence():
    assert upper_limit(np.arange(30.0), np.repeat(np.arange(10), 3), 0.95) == np.inf


def test_figures_equal_those_of_scikit_learn_and_scipy():
    rng = np.random.default_rng(0)
    truth, estimate = rng.integers(3, size=(2, 90))
    figures = class_figures(truth, estimate, np.arange(90), ["a", "b", "c"])
    assert figures.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, estimate))
    assert [list(row.values()) for row in figures.confusion_matrix.values()] == metrics.confusion_matrix(
        truth, estimate
    ).tolist()
    assert figures.classes["b"].specificity == pytest.approx(metrics.recall_score(truth != 1, estimate != 1))
    exact = binomtest(int(np.sum(truth == estimate)), 90).proportion_ci()
    assert figures.accuracy_interval == pytest.approx(list(exact))
    y, guess = rng.standard_normal((2, 50, 1))
    assert value_figures(y, guess, np.arange(len(y)), None).r2 == pytest.approx(metrics.r2_score(y, guess))


def test_guessing_seldom_beats_chance_and_the_majority_class_never():
    rng, truth = np.random.default_rng(0), np.repeat([0, 1], [45, 15])
    assert np.mean([classes_beat_chance(truth, rng.permutation(truth), np.arange(60)) for _ in range(1000)]) < 0.02
    assert not classes_beat_chance(truth, 0 * truth, np.arange(60))
    assert classes_beat_chance(truth, truth, np.arange(60))


@pytest.mark.parametrize("n_targets", [1, 3])
def test_the_pls_baseline_equals_scikit_learns(n_targets):
    rng = np.random.default_rng(0)
    X, Y = rng.standard_normal((30, 50)), rng.standard_normal((30, n_targets))
    theirs = PLSRegression(4, scale=False, tol=1e-20, max_iter=10**4).fit(X, Y)
    np.testing.assert_allclose(list(pls_path(X, Y))[4](X), theirs.predict(X), atol=1e-7)


@pytest.mark.parametrize(("samples", "replicates", "tails"), [(15, 1, 1000), (15, 4, 1000), (300, 1, 6)])
def test_the_interval_of_an_rmse_holds_the_true_one(samples, replicates, tails):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(samples), replicates)
    ends = np.array([rmse_interval(rng.standard_t(tails, samples)[groups] ** 2, groups) for _ in range(1000)])
    true = np.sqrt(tails / (tails - 2))
    assert 0.92 <= np.mean((ends[:, 0] <= true) & (true <= ends[:, 1])) <= 0.98


def test_the_roc_curve_is_scikit_learns_also_with_ties():
    rng = np.random.default_rng(0)
    members = rng.random(200) < 0.3
    scores = (members + rng.standard_normal(200)).round(1)
    expected = metrics.roc_curve(members, scores, drop_intermediate=False)[:2]
    assert np.allclose(roc_curve(members, scores), expected)


def test_equal_true_values_have_no_r2():
    assert value_figures(np.full((3, 1), 10.7), np.full((3, 1), 10.0), np.arange(3), None).r2 is None
