"""What the card says about where a model looks: FLLR's windows and MSR's relevance."""

from collections.abc import Callable, Sequence

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.model.card import PairRelevance, Relevance, Window
from chemosolve.model.windows import windows_of
from chemosolve.msr.relevance import relevance, strongest_pairs
from chemosolve.spectra.grid import Grid
from chemosolve.spectra.stack import Stack

_PAIRS = 20


def windows(
    layout: Grid | Stack, classes: Sequence[str], X: Floats, coef: Floats, fold_coefs: Sequence[Floats]
) -> list[Window]:
    """Along the axis. Of two classes, each window is listed under the one that it speaks for."""
    found = []
    for code, row in enumerate(coef):
        for run in windows_of(layout, row):
            value = float(row[run[0]])
            agreeing = [bool(np.any(other[code, run] * value > 0)) for other in fold_coefs]
            flipped = len(classes) == 2 and value < 0
            found.append(
                Window(
                    label=classes[1 - code if flipped else code],
                    **layout.extent(run),
                    points=len(run),
                    coefficient=-value if flipped else value,
                    influence=abs(value) * float(X[:, run].sum(axis=1).std()),
                    selection_frequency=float(np.mean(agreeing)),
                )
            )
    return sorted(found, key=lambda window: (window.start, window.traces or [], window.label))


def relevances(weights: Floats, name: Callable[[int], str], most: int | None) -> dict[str, object]:
    """Single attributes and pairs of them, the most relevant first."""
    profile = relevance(weights)
    order = np.argsort(-profile, kind="stable")[:most].tolist()
    return {
        "relevance": [Relevance(name=name(index), relevance=float(profile[index])) for index in order],
        "pair_relevance": [
            PairRelevance(names=[name(g), name(k)], relevance=entry) for g, k, entry in strongest_pairs(weights, _PAIRS)
        ],
    }
