"""Learning the applicability domain, with limits from rows that its components never saw."""

from collections.abc import Callable

import numpy as np
from sklearn.utils.extmath import randomized_svd

from chemosolve import parallel
from chemosolve.arrays import Floats, Ints
from chemosolve.model.domains.components import LEVEL, RESIDUAL, SCORE_DISTANCE, SPREAD, ComponentDomain, Components
from chemosolve.model.domains.domain import Position
from chemosolve.preprocessing.normalisation import standard_normal_variate
from chemosolve.preprocessing.scaling import Scaling
from chemosolve.validation.folds import splits

_MOST_COMPONENTS = 10
_EXPLAINED = 0.99
_QUANTILE = 0.99
_MARGIN = 1.5  # on squared distances; the largest of a few samples is otherwise passed too often
_OWN_MARGIN = 1.05
_MOST_UNEXPLAINED, _USUAL = 0.7, 0.97
_GROSS = 5.0  # times the ninth decile: such a training row does not get to set the limit
_GROSS_DESCRIPTORS = np.inf  # rare functional groups give tables long, genuine tails
_FLOOR = 1e-9  # per column, for a residual that is only rounding
_INTENSITY_MARGIN = 0.5  # of the training range, on each side
_LEAST_SPREAD_MARGIN = np.log(1.25)


def learn_domain(
    seen: Callable[[Ints], Floats], folds: Ints, *, spectra: bool, intensity_matters: bool
) -> tuple[ComponentDomain, Position]:
    """`seen(train)` gives every row as the domain sees it, with any alignment learned from `train` alone."""

    def measure(split: tuple[Ints, Ints]) -> Floats:
        X = seen(split[0])
        return _components(X[split[0]], spectra).measure(X[split[1]])

    measures = np.empty((len(folds), 4))
    with parallel.threads() as run:
        for (_, test), found in zip(splits(folds), run(measure, splits(folds)), strict=True):
            measures[test] = found
    components = _components(X := seen(np.arange(len(folds))), spectra)

    def usual_limit(values: Floats) -> float:
        values = np.maximum(values, _FLOOR * len(components.centre))
        sound = values[values <= (_GROSS if spectra else _GROSS_DESCRIPTORS) * np.quantile(values, 0.9)]
        return float(np.quantile(sound, _QUANTILE, method="higher"))

    lowest, highest = np.full(4, -np.inf), np.full(4, np.inf)
    highest[:SPREAD] = [_MARGIN * usual_limit(values) for values in measures.T[:SPREAD]]
    # A component that is mostly noise was fitted to the training rows, so they score far higher on it than new ones.
    own = _OWN_MARGIN * usual_limit(components.measure(X)[:, SCORE_DISTANCE])
    highest[SCORE_DISTANCE] = max(highest[SCORE_DISTANCE], own)
    if spectra:
        # A normalised spectrum that shares nothing with the components leaves a residual of 1 per point.
        # However varied the training set, the limit stays below that unless its own samples go so far.
        usual = np.quantile(measures[:, RESIDUAL], _USUAL, method="higher")
        highest[RESIDUAL] = min(highest[RESIDUAL], max(_MOST_UNEXPLAINED * len(components.centre), usual))
    if spectra and intensity_matters:
        # SNV is blind to what such a model is not: a spectrum in another unit, or a diluted one.
        spread, level = measures[:, SPREAD], measures[:, LEVEL]
        if spread.min() > 0:
            factor = np.exp(max(_INTENSITY_MARGIN * np.ptp(np.log(spread)), _LEAST_SPREAD_MARGIN))
            lowest[SPREAD], highest[SPREAD] = spread.min() / factor, spread.max() * factor
        margin = _INTENSITY_MARGIN * max(np.ptp(level), np.median(spread))
        lowest[LEVEL], highest[LEVEL] = level.min() - margin, level.max() + margin
    return (domain := ComponentDomain(components, lowest, highest)), domain.position(measures)


def _components(X: Floats, spectra: bool) -> Components:
    scaling = None
    if spectra:
        X = standard_normal_variate(X)[0]
    else:
        spread = X.std(axis=0)
        # A column that was constant keeps its own unit, so that a change in it still counts.
        scaling = Scaling(X.mean(axis=0), 1 / np.where(spread > 1e-12 * np.abs(X).max(axis=0), spread, 1.0))
        X = scaling(X)
    centre = X.mean(axis=0)
    X -= centre
    total = float(np.vdot(X, X))
    most = min(_MOST_COMPONENTS, max(1, len(X) // 3), X.shape[1])
    _, singular, loadings = randomized_svd(X, most, n_iter=3, random_state=0)
    variances = singular**2
    kept = (np.cumsum(variances) - variances < _EXPLAINED * total) & (variances > _FLOOR)
    return Components(scaling, centre, np.ascontiguousarray(loadings[kept]), len(X) / variances[kept])
