"""Blends over views, and the odds at which a class is reported."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from sklearn.linear_model import Ridge

from chemosolve.data.samples import Samples
from chemosolve.linear import Affine
from chemosolve.msr.ridges import RidgePath
from chemosolve.preprocessing.smoothing import Gaussian
from chemosolve.training.methods import msr_blend
from chemosolve.validation.conformal import LEAST_ODDS, least_odds
from tests.synthetic import AXIS, MARKER, assert_reported, fit, herbs, origins, predict

X, LABELS = origins(40)
NEW, NEW_LABELS = origins(40, seed=5)


@pytest.fixture(scope="module")
def blend():
    return fit(X, "auto", axis=AXIS, labels=LABELS)


@given(st.integers(0, 10**6), st.sampled_from([3, 30]))
def test_leaving_a_group_out_in_closed_form_equals_refitting(seed, columns):
    rng = np.random.default_rng(seed)
    rows, Y, groups = rng.standard_normal((12, columns)), rng.standard_normal((12, 2)), rng.integers(6, size=12)
    path = RidgePath(rows)
    for group in set(groups):
        own, ridge = groups == group, Ridge(path.ridges[5])
        expected = ridge.fit(rows[~own], Y[~own]).predict(rows[own])
        np.testing.assert_allclose(path.left_out(Y, groups)[5, own], expected, atol=1e-7)


@given(st.integers(0, 10**6), st.sampled_from([1, 4, 12]), st.integers(0, 2), st.booleans())
def test_smoothing_folds_into_coefficients_and_stays_within_its_stretch(seed, width, derivative, with_gap):
    rng = np.random.default_rng(seed)
    rows, gaps = rng.standard_normal((3, 83)), np.array([31] * with_gap, dtype=int)
    smoothing = Gaussian(width=width, derivative=derivative).learn(rows, gaps)
    affine = Affine(rng.standard_normal((2, smoothing(rows).shape[1])), np.ones(2))
    np.testing.assert_allclose(smoothing.before(affine)(rows), affine(smoothing(rows)), atol=1e-9)
    if not derivative:
        expected = [gaussian_filter1d(own, width, mode="nearest", truncate=3) for own in np.split(rows, gaps, axis=1)]
        np.testing.assert_allclose(smoothing(rows), np.hstack(expected)[:, smoothing.sources(np.arange(83))], atol=1e-9)


def test_the_default_blends_both_methods_and_still_explains_itself(blend):
    card = blend.card
    assert {member.method for member in card.members} == {"fllr", "msr"}
    assert sum(member.weight for member in card.members) == pytest.approx(1)
    assert len(card.windows) <= 12
    assert abs((card.windows[0].start + card.windows[0].end) / 2 - MARKER) < 30
    assert abs(float(card.relevance[0].name) - MARKER) < 30
    results = blend.model.predict(Samples("spectra", NEW), project=True, explain=True).results
    assert_reported(results, NEW_LABELS)
    assert all(result.windows and len(result.coordinates) == 1 for result in results)


def test_folded_members_give_the_sum_of_the_members(blend):
    expected = sum(member.scores(member.treatment(NEW, {})) for member in blend.model.members)
    np.testing.assert_allclose(blend.model.predict(Samples("spectra", NEW)).scores, expected, atol=1e-7)
    assert predict(blend, NEW) == [predict(blend, row[None])[0] for row in NEW]


@pytest.mark.parametrize(
    ("method", "options", "methods"),
    [
        ("auto", {"lam": 0.5}, ["fllr"]),
        ("auto", {"ridge": 0.1}, ["msr"]),
        ("auto", {"preprocessing": []}, ["fllr"]),
        ("fllr", {"alpha": 0.2}, ["fllr"] * 3),
    ],
)
def test_what_is_given_decides_the_members(method, options, methods):
    assert [member.method for member in fit(X[:16, ::5], method, options, labels=LABELS[:16]).card.members] == methods


@pytest.mark.parametrize("tuning_rows", [2000, 30])
def test_numbers_are_blended_also_when_tuned_on_a_sample(monkeypatch, tuning_rows):
    monkeypatch.setattr(msr_blend, "_TUNING_ROWS", tuning_rows)
    strengths = np.random.default_rng(0).uniform(0.3, 1, 160)
    rows, values = herbs(strengths), np.column_stack([strengths, 5 + np.sqrt(strengths)])
    trained = fit(rows[:80], "auto", values=values[:80], target_names=["a", "b"])
    estimates = [list(result.estimate.values()) for result in predict(trained, rows[80:])]
    assert len(trained.card.members) > 1
    assert np.abs(estimates - values[80:]).mean() < 0.005


def test_a_few_mislabelled_samples_do_not_silence_the_rest():
    labels = [*LABELS[1:5], *LABELS[4:]]
    assert_reported(predict(fit(X, "auto", labels=labels), NEW), NEW_LABELS)


@given(st.integers(0, 10**6))
def test_the_odds_keep_each_large_class_within_its_confidence(seed):
    rng, codes = np.random.default_rng(seed), np.repeat([0, 1, 2], [60, 25, 3])
    scores, rows = 2 * np.eye(3)[codes] + 2 * rng.standard_normal((88, 3)), np.ones(88, dtype=bool)
    odds = least_odds(scores, codes, np.arange(88), rows, 0.95, rows)
    wrongly_ok = (scores.argmax(axis=1) != codes) & (np.diff(np.sort(scores))[:, -1] >= np.log(odds))
    assert odds >= LEAST_ODDS
    assert wrongly_ok.sum() <= 3 and wrongly_ok[:60].sum() <= 3 and wrongly_ok[60:85].sum() <= 1
