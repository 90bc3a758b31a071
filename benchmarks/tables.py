"""Default models of peak and element tables over HTTP, on held-out samples. Run: python -m benchmarks.tables"""

import sys
import warnings

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import Descriptors
from sklearn.metrics import r2_score
from sklearn.model_selection import StratifiedGroupKFold

from benchmarks.datasets import PUBLIC_DATA, load_logp
from benchmarks.spectra import pls_predictions
from benchmarks.timing import header, row
from tests.harness.service import temporary_server

SEVEN = "MolWt", "TPSA", "NumHDonors", "NumHAcceptors", "NumRotatableBonds", "NumAromaticRings", "MolMR"


def honey():
    """The six honeys with their labels and samples, and then the syrups."""
    table = pd.read_csv(PUBLIC_DATA / "tables" / "honey_elements.csv")
    X, genuine = np.ascontiguousarray(table.loc[:, "Al":]), (table["class"] == "Honey").to_numpy()
    labels, groups = (table[name].to_numpy(str)[genuine] for name in ("group", "group1"))
    return X[genuine], labels, groups, X[table["class"] == "Syrup"]


def bordeaux():
    table = pd.read_csv(PUBLIC_DATA / "tables" / "bordeaux_peaks.csv")
    return np.ascontiguousarray(table.loc[:, "cpd1":]), table["label"].to_numpy(str), table["id"].to_numpy(str)


def splits(labels, groups, seed=0):
    return StratifiedGroupKFold(5, shuffle=True, random_state=seed).split(labels, labels, groups)


def pls_da(X, labels, groups, train, test):
    """On half-minimum imputation, autoscaled, with the components and the use of logarithms tuned."""
    low = np.nanmin(np.where(X[train] > 0, X[train], np.nan), axis=0) / 2
    X = np.where(np.isnan(X), np.nan_to_num(low, nan=1.0), X)
    classes, codes = np.unique(labels, return_inverse=True)
    Y, candidates = np.eye(len(classes))[codes], []
    for treated in X, np.log(np.fmax(X, np.nan_to_num(low, nan=1.0))):
        most = min(X.shape[1] - 1, 25)
        inner = [(train[a], train[b]) for a, b in splits(labels[train], groups[train])]
        errors = sum(((pls_predictions(treated, 1, Y, a, b, most) - Y[b]) ** 2).sum(axis=(1, 2)) for a, b in inner)
        candidates.append((errors.min(), pls_predictions(treated, 1, Y, train, test, most)[errors.argmin()]))
    return classes[min(candidates, key=lambda candidate: candidate[0])[1].argmax(axis=1)]


def classification(server):
    header("data", "errors", "PLS-DA", "ok", "wrongly ok", "outside")
    for name, (X, labels, groups, *_) in ("honey_elements", honey()), ("bordeaux_peaks", bordeaux()):
        results, truth, pls = [], [], []
        for train, test in splits(labels, groups):
            server.train("table", "auto", {"descriptors": X[train], "labels": labels[train], "groups": groups[train]})
            results += server.ask("table@latest", descriptors=X[test])["results"]
            truth += labels[test].tolist()
            pls += pls_da(X, labels, groups, train, test).tolist()
        wrong, status = np.array([r["estimate"] for r in results]) != truth, np.array([r["status"] for r in results])
        shares = wrong, np.array(pls) != truth, status == "ok", wrong & (status == "ok"), status == "outside_domain"
        row(name, *(f"{share.mean():.3f}" for share in shares))


def syrups(server):
    X, labels, groups, strangers = honey()
    filled = np.where(np.isnan(strangers), np.nanmin(X, axis=0) / 2, strangers)
    header("model", "syrups ok, as they are", "with half-minimum blanks", "of")
    for name, own in ("six honeys", labels), ("identity", ["honey"] * len(X)):
        server.train("honey", "auto", {"descriptors": X, "labels": own, "groups": groups})
        replies = (server.ask("honey@latest", descriptors=rows)["results"] for rows in (strangers, filled))
        row(name, *(sum(r["status"] == "ok" for r in results) for results in replies), len(strangers))


def wild_descriptors(server):
    table = load_logp("physprop").sample(900, random_state=0)
    molecules, y = [Chem.MolFromSmiles(text) for text in table["smiles"]], table["logp"].to_numpy()
    X = np.array([[getattr(Descriptors, name)(molecule) for name in (*SEVEN, "Ipc")] for molecule in molecules])
    coded = X[:, :7].copy()
    coded[5, 2] = -999
    header("descriptors", "card r2", "test r2")
    for name, own in ("seven", X[:, :7]), ("with Ipc", X), ("with one -999", coded):
        card = server.train("logp-table", "auto", {"descriptors": own[:300], "values": y[:300]})
        estimates = [r["estimate"] for r in server.ask("logp-table@latest", descriptors=own[300:])["results"]]
        row(name, card["validation"]["r2"], r2_score(y[300:], estimates))


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # scikit-learn's, about rare classes and exhausted components
    with temporary_server() as server:
        for section in wild_descriptors, syrups, classification:
            if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                section(server)
