"""Default models of spectra over HTTP, on held-out samples. Run: python -m benchmarks.spectra [SECTION ...]"""

import sys
import time
import warnings
from collections import Counter

import numpy as np
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.datasets import CLASSIFICATION_SETS, chromatograms, load_descriptors, load_spectra
from benchmarks.timing import header, row
from tests.harness.service import encode, peak_memory, temporary_server

REPEATS = 2


def snv(X):
    return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)


def treatments(X):
    """The service's default search, written independently: the rows, and the power of the column scaling."""
    return [(X, 0.5), (savgol_filter(snv(X), 11, 2, deriv=1), 1.0), (snv(np.sign(X) * np.sqrt(np.abs(X))), 0.5)]


def pls_predictions(X, power, Y, train, test):
    """scikit-learn's PLS with 1 to 25 components."""
    spread = X[train].std(axis=0)
    X = (X - X[train].mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf) ** power
    pls = PLSRegression(min(25, len(train) - 2), scale=False).fit(X[train], Y[train])
    parts = (X[test] @ pls.x_rotations_).T[:, :, None] * pls.y_loadings_.T[:, None, :]
    return np.cumsum(parts, axis=0) + Y[train].mean(axis=0)


def tuned_pls(X, Y, groups, train, test):
    """The treatment and the components with the least squared error in grouped cross-validation."""
    inner = [
        (train[a], train[b]) for a, b in GroupKFold(7, shuffle=True, random_state=0).split(train, groups=groups[train])
    ]
    candidates = []
    for treated, power in treatments(X):
        errors = [((pls_predictions(treated, power, Y, a, b) - Y[b]) ** 2).sum(axis=(1, 2)) for a, b in inner]
        total = np.sum([error[: min(map(len, errors))] for error in errors], axis=0)
        candidates.append((total.min(), total.argmin(), treated, power))
    _, components, treated, power = min(candidates, key=lambda candidate: candidate[0])
    return pls_predictions(treated, power, Y, train, test)[components]


def pls_da_hits(data, train, test):
    classes, codes = np.unique(data.y, return_inverse=True)
    return tuned_pls(data.X, np.eye(len(classes))[codes], data.groups, train, test).argmax(axis=1) == codes[test]


def grouped_splits(data, splitter):
    for repeat in range(REPEATS):
        yield from splitter(5, shuffle=True, random_state=repeat).split(data.X, data.y, data.groups)


def posted(data, rows):
    truth = (
        {"values": data.y[rows], "target_names": data.target_names} if data.target_names else {"labels": data.y[rows]}
    )
    return {"spectra": data.X[rows], "axis": data.axis, "groups": data.groups[rows], **truth}


def impostors(data, name, rng):
    """Ten each of blanks, noise, and other materials stretched onto this axis and matched in intensity."""
    level, spread, shape = data.X.mean(), data.X.std(axis=1).mean(), (10, data.X.shape[1])
    others = [load_spectra(other).X for other in CLASSIFICATION_SETS if other != name]
    picked = [others[i % len(others)][rng.integers(30)] for i in range(10)]
    stretched = np.array([np.interp(np.linspace(0, 1, shape[1]), np.linspace(0, 1, len(x)), x) for x in picked])
    return np.vstack(
        [
            0.01 * spread * rng.standard_normal(shape),
            level + spread * rng.standard_normal(shape),
            level + spread * snv(stretched),
        ]
    )


def classification(server):
    header(
        "data", "FLLR", "card", "PLS-DA", "ok", "outside", "impostors outside", "confidence", "worst class wrongly ok"
    )
    table = []
    for name in CLASSIFICATION_SETS:
        data, rng = load_spectra(name), np.random.default_rng(0)
        strangers, results, truth, cards, pls, caught = impostors(data, name, rng), [], [], [], [], []
        for train, test in grouped_splits(data, StratifiedGroupKFold):
            cards.append(server.train("held-out", "fllr", posted(data, train)))
            results += server.ask("held-out@latest", spectra=data.X[test])["results"]
            caught += [
                r["status"] == "outside_domain" for r in server.ask("held-out@latest", spectra=strangers)["results"]
            ]
            truth += data.y[test].tolist()
            pls += pls_da_hits(data, train, test).tolist()
        statuses, truth = Counter(r["status"] for r in results), np.array(truth)
        right = np.array([r["estimate"] for r in results]) == truth
        wrongly_ok = np.array([r["status"] == "ok" for r in results]) & ~right
        table.append(
            [
                right.mean(),
                np.mean([card["validation"]["accuracy"] for card in cards]),
                np.mean(pls),
                statuses["ok"] / len(results),
                statuses["outside_domain"] / len(results),
                np.mean(caught),
                np.mean([card["options"]["confidence"] for card in cards]),
                max(wrongly_ok[truth == label].mean() for label in set(truth)),
            ]
        )
        row(name, *(f"{figure:.3f}" for figure in table[-1]))
    row("mean", *(f"{figure:.3f}" for figure in np.mean(table, axis=0)))
    print(f"\nMean distance of the card from held-out accuracy: {np.mean([abs(a - b) for a, b, *_ in table]):.3f}")


def shifted_peaks(server):
    """Peaks with a full width at half maximum of 4.7 points, each shifted with a standard deviation of 9.4."""
    header("seed", "FLLR", "PLS-DA", "lasso", "true peaks under a window, of 5", "share of the weight on them")
    table, train, test = [], np.arange(100), np.arange(100, 600)
    for seed in range(20, 26):
        data, markers = chromatograms(600, 2000, seed, shift=4.7, width=2.0)
        windows = server.train("shifted", "fllr", posted(data, train))["windows"]
        ours = server.ask("shifted@latest", "evaluate", spectra=data.X[test], labels=data.y[test])["validation"]
        lasso = make_pipeline(StandardScaler(), LogisticRegressionCV(l1_ratios=[1], solver="liblinear", random_state=0))
        weight = np.zeros(2000)
        for window in (window for window in windows if window["label"] == "1"):
            weight[int(window["start"]) : int(window["end"]) + 1] = window["coefficient"]
        near = np.abs(data.axis - markers[:, None]) < 25  # peaks are 50 points apart
        table.append(
            [
                ours["accuracy"],
                pls_da_hits(data, train, test).mean(),
                lasso.fit(data.X[train], data.y[train]).score(data.X[test], data.y[test]),
                np.count_nonzero(weight[markers.round().astype(int)]),
                weight[near.any(axis=0)].sum() / (weight.sum() or 1),
            ]
        )
        row(seed, *map(float, table[-1]))
    row("mean", *map(float, np.mean(table, axis=0)))


def regression(server):
    header("data", "target", "MSR RMSE", "PLS RMSE", "ratio", "coverage", "confidence", "ok")
    for name in "gasoline_nir", "corn_nir":
        data, results, truth, pls = load_spectra(name), [], [], []
        for train, test in grouped_splits(data, GroupKFold):
            confidence = server.train("property", "msr", posted(data, train))["options"]["confidence"]
            results += server.ask("property@latest", spectra=data.X[test])["results"]
            truth += data.y[test].tolist()
            pls += np.hstack([tuned_pls(data.X, y[:, None], data.groups, train, test) for y in data.y.T]).tolist()
        for target, y, theirs in zip(data.target_names, np.transpose(truth), np.transpose(pls), strict=True):
            estimate, ends = (
                np.array([r[field][target] if len(data.target_names) > 1 else r[field] for r in results])
                for field in ("estimate", "interval")
            )
            ours, theirs = (float(np.sqrt(np.mean((values - y) ** 2))) for values in (estimate, theirs))
            covered, ok = (
                np.mean((ends[:, 0] <= y) & (y <= ends[:, 1])),
                np.mean([r["status"] == "ok" for r in results]),
            )
            row(name, target, ours, theirs, ours / theirs, float(covered), confidence, float(ok))


def descriptors(server):
    X, y, train, names = load_descriptors()
    card = server.train("table", "msr", {"descriptors": X[train], "names": names, "values": y[train]})
    scores = server.ask("table@latest", "evaluate", descriptors=X[~train], values=y[~train])["validation"]
    header("data", "card RMSE", "test RMSE", "coverage")
    row("descriptors_439x73", card["validation"]["rmse"], scores["rmse"], scores["coverage"])


def speed(server):
    header("data", "classes", "submission to first prediction, s", "peak MB, all processes")
    simulated = [("simulated 500 x 20,000", chromatograms(500, 20_000, 3, n_classes=k)[0]) for k in (2, 3)]
    for name, data in [("herb_bupleurum_raman", load_spectra("herb_bupleurum_raman")), *simulated]:
        body = encode({"model": "timed", "method": "fllr", "data": posted(data, slice(None))})
        with peak_memory(server) as peak:
            start = time.perf_counter()
            version = server.finish(server.post("/v1/jobs", body).json())["version"]
            server.ask(f"timed@{version}", spectra=data.X[:1])
            seconds = time.perf_counter() - start
        row(name, len(set(data.y)), seconds, peak[0])


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # scikit-learn's, about rare classes and exhausted components
    sections = [descriptors, speed, shifted_peaks, regression, classification]
    with temporary_server() as server:
        for section in sections:
            if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                section(server)
