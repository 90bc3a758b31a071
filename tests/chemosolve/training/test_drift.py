import numpy as np
import pytest

from benchmarks.datasets import drifted, gc_ms_runs, images, unequal_peaks
from chemosolve.data.grid import Grid
from chemosolve.data.samples import Samples
from chemosolve.data.stack import Stack
from chemosolve.stored import decode, encode
from chemosolve.training.inputs.drift import find_chromatograms
from tests.synthetic import fit, origins, predict

DATA = unequal_peaks(70, seed=1, shift=0.05, effect=1.5)
LABELS = DATA.y.astype(str).tolist()
DRIFT = np.where(DATA.y, 0.004, -0.004)
SCATTER = np.random.default_rng(0).normal(0, 0.002, 70)
ONE_MODEL = {"lam": 0.05, "alpha": 0.5}


def is_warped(X, **fields):
    samples = Samples("spectra", X, **fields)
    layout = Stack.learn(samples, []) if samples.shape else Grid.learn(samples, X.shape[1], [])
    return (found := find_chromatograms(X, layout)) is not None and found.alignable


def said(trained, words):
    return any(words in note for note in trained.card.notes)


@pytest.fixture(scope="module")
def confounded():
    return fit(drifted(DATA.X, SCATTER + DRIFT)[:40], "auto", labels=LABELS[:40])


def test_the_traces_and_their_axis_decide_on_warping():
    few, points = DATA.X[:12, :600] + np.linspace(0, 8, 600), np.arange(600.0)  # like bands on a background
    assert is_warped(DATA.X[:12])
    assert is_warped(unequal_peaks(12, seed=0, shift=0, p=1000).X)  # crowded
    assert is_warped(drifted(few, 5 * SCATTER[:12]))
    assert is_warped(few, axis=points, axis_unit="min")
    assert not is_warped(few)
    assert not is_warped(drifted(few, 5 * SCATTER[:12]), axis=points, axis_unit="cm-1")
    assert not is_warped(origins(12)[0])
    assert not is_warped(np.random.default_rng(0).normal(size=(12, 500)), axis=np.arange(500.0), axis_unit="min")
    assert not is_warped(images(12, (100, 100), seed=0)[0].X, shape=(100, 100))


def test_drift_that_is_reversed_after_training_changes_no_verdict(confounded):
    results = predict(confounded, drifted(DATA.X, SCATTER - DRIFT)[40:])
    assert [result.estimate for result in results] == LABELS[40:]
    assert np.mean([result.status == "ok" for result in results]) >= 0.75


def test_the_card_tells_of_the_warp_and_of_drift_that_is_confounded(confounded):
    assert confounded.card.options.preprocessing[0].step == "warp"
    assert said(confounded, "is warped") and said(confounded, "confounded with the class")
    mixed = fit(drifted(DATA.X, SCATTER)[:30], options=ONE_MODEL, labels=LABELS[:30])
    assert said(mixed, "is warped") and not said(mixed, "confounded")


def test_a_run_that_cannot_be_aligned_is_outside_the_domain(confounded):
    noise = np.random.default_rng(0).normal(size=2000)
    for result in predict(confounded, np.array([np.roll(DATA.X[50], 250), DATA.X[51, ::-1], noise])):
        assert result.status == "outside_domain" and result.distance > 1
        assert "could not be aligned" in result.notes[0]


def test_a_stored_model_warps_as_it_did(confounded):
    samples = Samples("spectra", drifted(DATA.X[40:44], 0.01))
    assert decode(encode(confounded.model)).predict(samples).results == confounded.model.predict(samples).results


@pytest.mark.parametrize("steps", [["pareto"], ["sqrt", "warp", "pool", "pareto"]])
def test_given_steps_are_the_only_ones(steps):
    options = {"preprocessing": [{"step": step} for step in steps], **ONE_MODEL}
    trained = fit(drifted(DATA.X, SCATTER)[:20], options=options, labels=LABELS[:20])
    assert [step.step for step in trained.card.options.preprocessing] == steps
    assert said(trained, "is warped") == ("warp" in steps)


def test_runs_in_two_dimensions_are_warped():
    data, _ = gc_ms_runs(16, (10, 300), seed=0)
    runs = drifted(data.X.reshape(16, 10, 300), 0, np.linspace(-8, 8, 16))
    fields = {"shape": (10, 300), "trace_axis": np.arange(50.0, 60), "trace_unit": "m/z"}
    trained = fit(runs.reshape(16, -1), options=ONE_MODEL, labels=LABELS[:16], **fields)
    here, later = (trained.model.corrections(own.reshape(2, -1), {}) for own in (runs[7:9], drifted(runs[7:9], 0, 5)))
    assert np.linalg.norm(later - here) < 0.1 * np.linalg.norm(here)
