"""Whether a card's figures are honest: seeded simulations, each set against fresh samples with a known truth."""

import sys

import numpy as np
from scipy.stats import kstest

from benchmarks.timing import header, row
from chemosolve.data.samples import Samples
from chemosolve.training.options import Options
from chemosolve.training.train import train

FRESH = 2000
UNEVEN = [20] * 3 + [1] * 27
QUICK = {"preprocessing": [], "kernel": False}


def table(rng, sizes, classes, signal=1.0):
    """Five descriptors of samples with so many rows each. The rows of one sample share nearly all their noise."""
    sample = np.repeat(np.arange(len(sizes)), sizes)
    X, truth = rng.standard_normal((len(sizes), 5)), {}
    if classes:
        y = rng.permutation(len(sizes)) % 2
        X[:, 0] += 2.5 * signal * y
        truth["labels"] = y[sample].astype(str).tolist()
    else:
        truth["values"] = (signal * X[:, :1] + 0.3 * rng.standard_normal((len(sizes), 1)))[sample]
    rows = X[sample] + 0.02 * rng.standard_normal((len(sample), 5))
    return Samples("descriptors", rows, groups=sample.astype(str).tolist(), **truth)


def card_and_truth(seed, sizes, classes):
    """The card's validation, and what the served model then does: its error, and how often its promise holds."""
    rng = np.random.default_rng(seed)
    trained = train(table(rng, sizes, classes), "msr", Options(**QUICK))
    fresh = table(rng, [1] * FRESH, classes)
    results = trained.model.predict(fresh).results
    if classes:
        wrong = np.array([result.estimate for result in results]) != fresh.labels
        return trained.card.validation, 1 - wrong.mean(), np.mean(wrong & [r.status == "ok" for r in results])
    truth, (low, high) = fresh.values[:, 0], np.transpose([result.interval for result in results])
    rmse = np.sqrt(np.mean(([result.estimate for result in results] - truth) ** 2))
    return trained.card.validation, rmse, np.mean((low <= truth) & (truth <= high))


def honesty(sets, sizes, classes):
    """How often the figure's interval holds the truth; the card's and the true promise; and the error of their gap."""
    held, stated, true = [], [], []
    for seed in range(sets):
        card, figure, promise = card_and_truth(seed, sizes, classes)
        low, high = card.accuracy_interval if classes else card.rmse_interval
        held.append(low <= figure <= high)
        stated.append(np.mean(list(card.wrongly_ok.values())) if classes else card.coverage)
        true.append(promise)
    return np.mean(held), np.mean(stated), np.mean(true), np.std(np.subtract(stated, true)) / np.sqrt(sets)


def null_p_values(sets, classes, permutations=9):
    options = Options(**QUICK, ridge=0.1, permutations=permutations)
    cards = (
        train(table(np.random.default_rng(seed), [1] * 24, classes, 0), "msr", options).card for seed in range(sets)
    )
    return np.array([card.validation.permutation_test.p_value for card in cards])


if __name__ == "__main__":
    sets = int(sys.argv[1]) if sys.argv[1:] else 200
    header("samples", "figure", "its interval holds", "promise", "card", "fresh samples", "standard error")
    for name, sizes in ("3 of 20 rows, 27 of one", UNEVEN), ("60 of one row", [1] * 60):
        for classes, figure, promise in (True, "accuracy", "wrongly_ok"), (False, "rmse", "coverage"):
            held, *rest = honesty(sets, sizes, classes)
            row(name, figure, held, promise, *rest)
    header("noise", "p up to 0.1", "p up to 0.5", "Kolmogorov-Smirnov p")
    for classes in True, False:
        p = null_p_values(sets, classes)
        spread = p - np.random.default_rng(0).uniform(0, 0.1, sets)  # p moves in steps of 0.1
        row("classes" if classes else "numbers", np.mean(p <= 0.1), np.mean(p <= 0.5), kstest(spread, "uniform").pvalue)
