"""What default models catch, over HTTP and beside DD-SIMCA. Run: python -m benchmarks.identity [SECTION ...]"""

import sys
import warnings
from itertools import product

import numpy as np
from scipy.stats import binom, chi2
from sklearn.decomposition import PCA
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from benchmarks.datasets import CLASSIFICATION_SETS, ORIGIN_SETS, load_spectra
from benchmarks.spectra import posted, snv, treatments
from benchmarks.timing import header, row
from tests.harness.service import temporary_server

SIMCA_SETTINGS = list(product(range(2), (2, 3, 5, 10)))  # SNV or its derivative; components


def dd_simca(train, new, n_components):
    """Each new row's full distance over its critical value at 95% (Pomerantsev and Rodionova 2014)."""
    pca = PCA(max(1, min(n_components, len(train) - 2)), svd_solver="full").fit(train)

    def distances(X):
        scores = pca.transform(X)
        return np.array(
            [(scores**2 / pca.explained_variance_).sum(axis=1), ((X - pca.inverse_transform(scores)) ** 2).sum(axis=1)]
        )

    own = distances(train)
    freedom = np.clip(np.round(2 * own.mean(axis=1) ** 2 / own.var(axis=1)), 1, 250)
    return freedom / own.mean(axis=1) @ distances(new) / chi2.ppf(0.95, freedom.sum())


def simca_distances(data, train):
    """(settings, rows): the distance of every row from the nearest class."""
    views = snv(data.X), treatments(data.X)[1][0]
    classes = [train[data.y[train] == label] for label in set(data.y[train])]
    return np.array(
        [
            np.min([dd_simca(views[view][own], views[view], count) for own in classes], axis=0)
            for view, count in SIMCA_SETTINGS
        ]
    )


def simca_caught(runs, false_alarms):
    """For each setting, the share of strangers beyond the limit that refuses so many of the held-out members."""
    limits = np.quantile(np.hstack([members for members, _ in runs]), 1 - false_alarms, axis=1)
    return np.mean([(strangers > limits[:, None]).mean(axis=1) for _, strangers in runs], axis=0)


def statuses(server, X):
    return np.array([result["status"] for result in server.ask("identity@latest", spectra=X)["results"]])


def impostors(data, name, rng):
    """Ten each of blanks, noise, and other materials stretched onto this axis and matched in intensity."""
    level, spread, shape = data.X.mean(), data.X.std(axis=1).mean(), (10, data.X.shape[1])
    others = [
        load_spectra(other).X for other in CLASSIFICATION_SETS if other[:8] != name[:8] and "bupleurum" not in other
    ]
    picked = [others[i % len(others)][rng.integers(30)] for i in range(10)]
    stretched = np.array([np.interp(np.linspace(0, 1, shape[1]), np.linspace(0, 1, len(x)), x) for x in picked])
    noise = rng.standard_normal((2, *shape))
    return np.vstack([0.01 * spread * noise[0], level + spread * noise[1], level + spread * snv(stretched)])


def strangers(server):
    """Each class is left out in turn, and so is a fifth of the others. The card is that of a model of all classes."""
    header(
        "data",
        "strangers outside",
        "DD-SIMCA",
        "ok",
        "card's ok",
        "false alarms",
        "worst class",
        "its p",
        "impostors outside",
    )
    table, rivals = [], []
    for name in sorted(ORIGIN_SETS):
        data = load_spectra(name)
        folds = list(StratifiedGroupKFold(5, shuffle=True, random_state=7).split(data.X, data.y, data.groups))
        card = server.train("identity", "auto", posted(data, slice(None)))["validation"]["strangers"]
        refused = np.mean(statuses(server, impostors(data, name, np.random.default_rng(0))) == "outside_domain")
        found, alarms, tested, runs = [], [], [], []
        for turn, label in enumerate(np.unique(data.y)):
            train, test = (rows[data.y[rows] != label] for rows in folds[turn % 5])
            server.train("identity", "auto", posted(data, train))
            found.append(statuses(server, data.X[data.y == label]))
            alarms, tested = [*alarms, *(statuses(server, data.X[test]) == "outside_domain")], [*tested, *test]
            runs.append(((distances := simca_distances(data, train))[:, test], distances[:, data.y == label]))
        by_class = [
            (np.mean(alarms, where=own), len(set(data.groups[tested][own])))
            for own in data.y[tested] == np.unique(data.y)[:, None]
            if own.any()
        ]
        p, worst = min((binom.sf(round(share * n) - 1, n, 0.05), share) for share, n in by_class)
        outside, ok = (np.mean([np.mean(own == status) for own in found]) for status in ("outside_domain", "ok"))
        table.append([outside, ok, card["overall"], np.mean(alarms), worst, p, refused])
        rivals.append(runs)
        print(name, np.round(table[-1], 3), file=sys.stderr, flush=True)
    caught = np.array([simca_caught(runs, np.mean(table, axis=0)[3]) for runs in rivals])
    table = np.insert(
        table, 1, caught[:, caught.mean(axis=0).argmax()], axis=1
    )  # the setting that does best over all sets
    for name, figures in zip([*sorted(ORIGIN_SETS), "mean"], [*table, table.mean(axis=0)], strict=True):
        row(name, *(f"{figure:.3f}" for figure in figures))
    print(f"\nWith the best setting for each set, DD-SIMCA catches {caught.max(axis=1).mean():.3f}.")
    print(f"The card is {np.abs(table[:, 2] - table[:, 3]).mean():.3f} from the share that was ok, on average.")


def one_class(server):
    header(
        "genuine",
        "others",
        "genuine that conform",
        "others refused",
        "DD-SIMCA at the same false alarms",
        "its best setting",
    )
    for name, genuine, others in (
        ("milk_coconut_nir", "coconut0", [f"coconut{share}" for share in range(10, 101, 10)]),
        ("oregano_nir", "Oregano", ["Non_Or"]),
        ("strawberry_ftir", None, None),
    ):
        data, conforming, refused, runs = load_spectra(name), [], [], []
        genuine = genuine or next(label for label in set(data.y) if "non" not in label.lower())
        own, foreign = np.flatnonzero(data.y == genuine), np.isin(data.y, others or list(set(data.y) - {genuine}))
        for train, test in GroupKFold(10, shuffle=True, random_state=0).split(own, groups=data.groups[own]):
            server.train("identity", "auto", posted(data, own[train]))
            results = server.ask("identity@latest", spectra=data.X, claims=[genuine] * len(data.X))["results"]
            conforms = np.array([result["conforms"] is True for result in results])
            conforming, refused = [*conforming, *conforms[own[test]]], [*refused, *~conforms[foreign]]
            runs.append(((distances := simca_distances(data, own[train]))[:, own[test]], distances[:, foreign]))
        caught = simca_caught(runs, 1 - np.mean(conforming))
        row(
            f"{name}: {genuine}",
            int(foreign.sum()),
            np.mean(conforming),
            np.mean(refused),
            caught[SIMCA_SETTINGS.index((0, 5))],
            caught.max(),
        )


def other_instrument(server):
    server.train("identity", "auto", posted(load_spectra("tablets_inst1", 'set == "calibrate"'), slice(None)))
    header("test tablets on", "outside", "ok")
    for name in "tablets_inst1", "tablets_inst2":
        found = statuses(server, load_spectra(name, 'set == "test"').X)
        row(name, np.mean(found == "outside_domain"), np.mean(found == "ok"))


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # scikit-learn's, about rare classes
    with temporary_server() as server:
        for section in other_instrument, one_class, strangers:
            if section.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                section(server)
