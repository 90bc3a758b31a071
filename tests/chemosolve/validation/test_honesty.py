"""A card's figures against fresh samples. benchmarks/calibration.py runs the same at length."""

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.calibration import UNEVEN, null_p_values
from chemosolve.model.decisions.classes import Classes
from chemosolve.validation.conformal import upper_limit
from chemosolve.validation.metrics import class_figures, share_interval
from tests.synthetic import fit, predict


def test_an_interval_of_a_share_is_clopper_and_pearsons():
    np.testing.assert_allclose(share_interval(17 / 20, 20), binomtest(17, 20).proportion_ci())


def test_accuracy_intervals_cover_with_uneven_replicates():
    rng, groups, held = np.random.default_rng(0), np.repeat(np.arange(30), UNEVEN), []
    for accuracy in rng.uniform(0.6, 0.99, 400):
        wrong = (rng.random(30) > accuracy)[groups]
        low, high = class_figures(groups % 2, (groups + wrong) % 2, groups, "ab").accuracy_interval
        held.append(low <= accuracy <= high)
    assert np.mean(held) >= 0.95


def test_a_limit_set_without_some_rows_does_not_depend_on_them():
    scores, among = np.arange(40.0), np.arange(40) < 35
    assert upper_limit(scores, np.arange(40), 0.9, among) < 35 < upper_limit(scores, np.arange(40), 0.9)


def test_the_cards_coverage_can_fall_short():
    """Nineteen samples set the interval to their largest error, which covers them all but not each other."""
    table = np.random.default_rng(0).standard_normal((19, 3))
    card = fit(table[:, :2], "msr", {"kernel": False}, "descriptors", values=table @ [[1], [1], [0.2]]).card
    assert card.validation.coverage < 1


def test_p_values_of_noise_are_not_small():
    assert 0.35 < null_p_values(16, classes=True, permutations=3).mean() < 0.85


@pytest.mark.parametrize(
    ("probabilities", "status"),
    [
        ([0.23, 0.2, 0.2, 0.2, 0.17], "inconclusive"),
        ([0.46, 0.14, 0.14, 0.13, 0.13], "inconclusive"),
        ([0.6, 0.24, 0.16, 0, 0], "inconclusive"),
        ([0.8, 0.2, 0, 0, 0], "ok"),
    ],
)
def test_ruling_out_the_rivals_is_not_enough(probabilities, status):
    decision = Classes(tuple("abcde"), np.full(5, 0.25), 3.0, 0.95, informative=True)
    assert bool(decision.doubts(np.array([probabilities]))) == (status == "inconclusive")


def test_a_value_beyond_the_training_values_by_more_than_the_error_is_not_ok():
    table = np.random.default_rng(0).uniform(0, 1, (80, 3))
    values = table[:, :1] + 0.01 * np.random.default_rng(1).standard_normal((80, 1))
    trained = fit(table, "msr", {"kernel": False}, "descriptors", values=values)
    inside, beyond = predict(trained, np.array([[0.97, 0.5, 0.5], [1.08, 0.5, 0.5]]))
    assert (inside.status, beyond.status, beyond.value) == ("ok", "outside_domain", None)
