"""Retention drift and shifting peaks, with default options. Run: python -m benchmarks.drift [SECTION ...]"""

import sys
import warnings
from collections import defaultdict
from itertools import islice

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold

from benchmarks.datasets import drifted, load_spectra, unequal_peaks
from benchmarks.timing import header, row
from chemoserve import Client
from tests.harness.service import temporary_server

TRAIN, TEST = slice(100), slice(100, None)
UNWARPED = {"preprocessing": [{"step": "pareto"}]}
COLUMNS = "runs", "accuracy", "ok", "wrongly ok", "outside the domain"


def verdicts(client, ref, X, y):
    results = client.predict(ref, spectra=X).results
    right = np.array([one.estimate for one in results]) == y.astype(str)
    status = np.array([one.status for one in results])
    return np.column_stack([right, status == "ok", (status == "ok") & ~right, status == "outside_domain"])


def train(client, X, y, **fields):
    return client.train("runs", spectra=X, labels=y.astype(str), **fields).ref


def summarise(found):
    for name, parts in found.items():
        row(name, sum(map(len, parts)), *np.vstack(parts).mean(axis=0).tolist())


def simulated(client):
    """In training the classes drift in opposite directions, or not at all; afterwards each drifts the other way."""
    found = defaultdict(list)
    for seed in range(10, 12):
        data, rng = unequal_peaks(300, seed, shift=0.1), np.random.default_rng(seed)
        drift, scatter = np.where(data.y, 0.003, -0.003), rng.normal(0, 0.002, 300)
        later = drifted(data.X, scatter - drift, rng.normal(0, 1, 300))[TEST]
        confounded = drifted(data.X, scatter + drift, rng.normal(0, 1, 300))
        for name, X, options in (
            ("confounded, then reversed", confounded, {}),
            ("the same, with Pareto scaling alone", confounded, UNWARPED),
            ("steady, then drifting", data.X, {}),
        ):
            ref = train(client, X[TRAIN], data.y[TRAIN], options=options)
            found[name].append(verdicts(client, ref, later, data.y[TEST]))
        crowded = unequal_peaks(300, seed, shift=0.1, p=1200).X
        ref = train(client, drifted(crowded, 0, (scatter + drift) / 0.003)[TRAIN], data.y[TRAIN])
        later = drifted(crowded, 0, (scatter - drift) / 0.003)[TEST]
        found["crowded peaks, a delay of one point reversed"].append(verdicts(client, ref, later, data.y[TEST]))
    header("simulated drift", *COLUMNS)
    summarise(found)


def held_out(data, n_folds, seed):
    return StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed).split(data.X, data.y, data.groups)


def merlot(client):
    """Its real drift is confounded with the class already. Class A, which has three runs, is left out."""
    data, found = load_spectra("merlot_gcms_tic"), defaultdict(list)
    data = type(data)(data.X[kept := data.y != "A"], data.axis, data.y[kept], data.groups[kept])
    X, y, drift = data.X, data.y, np.where(data.y == "B", 0.003, -0.003)
    for known, new in held_out(data, 3, 0):
        ref = train(client, X[known], y[known], groups=data.groups[known])
        for name, stretch in ("as measured", 0), ("compressed by 0.15%", -0.0015), ("stretched by 0.15%", 0.0015):
            found[name].append(verdicts(client, ref, drifted(X[new], stretch), y[new]))
    for known, new in held_out(data, 3, 0):
        ref = train(client, drifted(X, drift)[known], y[known], groups=data.groups[known])
        found["0.3% added by class, then reversed"].append(verdicts(client, ref, drifted(X, -drift)[new], y[new]))
    header("merlot_gcms_tic", *COLUMNS)
    summarise(found)


def steady(client):
    """Its runs were aligned by their authors, and its axis has no unit, so nothing shows that it could drift."""
    data, found = load_spectra("oliveoil_hplc"), defaultdict(list)
    for known, new in islice(held_out(data, 3, 0), 1):
        for unit in None, "s":
            ref = train(client, data.X[known], data.y[known], axis=data.axis, axis_unit=unit)
            for stretch in 0, 0.005, 0.02:
                name = f"{'in seconds' if unit else 'no unit'}, stretched by {stretch:.1%}"
                found[name].append(verdicts(client, ref, drifted(data.X[new], stretch), data.y[new]))
    header("oliveoil_hplc", *COLUMNS)
    summarise(dict(sorted(found.items())))


def pls_da(X, y):
    """Its accuracy, with the components and the scaling chosen by cross-validation."""
    grid = {"n_components": range(1, 9), "scale": [False, True]}
    search = GridSearchCV(PLSRegression(), grid, cv=StratifiedKFold(5)).fit(X[TRAIN], y[TRAIN])
    return float(np.mean((search.predict(X[TEST]) > 0.5) == y[TEST]))


def shifting(client):
    header("peaks that shift by twice their width, seed", "accuracy", "PLS-DA", "ok", "wrongly ok")
    found = []
    for seed in range(10, 16):
        data = unequal_peaks(500, seed)
        ref = train(client, data.X[TRAIN], data.y[TRAIN])
        right, ok, wrong, _ = verdicts(client, ref, data.X[TEST], data.y[TEST]).mean(axis=0).tolist()
        found.append((right, pls_da(data.X, data.y), ok, wrong))
        row(seed, *found[-1])
    row("mean", *np.mean(found, axis=0).tolist())


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # scikit-learn's
    with temporary_server() as server, Client(server.url, server.key) as client:
        for section in simulated, merlot, steady, shifting:
            if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                section(client)
