"""MSR as scikit-learn estimators."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from chemosolve import parameters
from chemosolve.arrays import Floats
from chemosolve.data.targets import Targets
from chemosolve.errors import DataError
from chemosolve.msr.learner import RATIOS, SPREADS, MsrLearner, ridges
from chemosolve.msr.relevance import centred_relevance, pair_relevance
from chemosolve.msr.solver import MAX_ITER, TOL, solve
from chemosolve.msr.spaces import space_of
from chemosolve.validation.tuning import AsGiven, best_candidate, held_out_losses

_ARRAY = {"accept_sparse": "csr", "dtype": np.float64}
_TUNING_ROWS = 20_000  # plus _TUNING_ROWS_PER_COLUMN for each column
_TUNING_ROWS_PER_COLUMN = 20


class _Base(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        n_components: int | None = None,
        ridge: float | None = None,
        *,
        cv: Any = 5,
        n_jobs: int | None = -1,
        tol: float = TOL,
        max_iter: int = MAX_ITER,
    ) -> None:
        self.n_components, self.ridge, self.cv, self.n_jobs = n_components, ridge, cv, n_jobs
        self.tol, self.max_iter = tol, max_iter

    def transform(self, X: Any) -> Floats:
        """Coordinates in the subspace, shape (n, n_components)."""
        rows = self._checked(X)
        return self.subspace_.projection(rows)

    @property
    def components_(self) -> Floats:
        return self.subspace_.projection.coef

    @property
    def relevance_(self) -> Floats:
        return centred_relevance(self.components_)

    @property
    def pair_relevance_(self) -> Floats:
        return pair_relevance(self.components_)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **_ARRAY)

    def _predict(self, X: Any) -> Floats:
        rows = self._checked(X)
        return self.subspace_.predict(rows)

    def _fit(self, X: Any, y: Any, targets: Targets, groups: Any) -> Self:
        asked = targets.default_axes if self.n_components is None else self.n_components
        n_axes, max_iter = parameters.count("n_components", asked), parameters.count("max_iter", self.max_iter)
        if self.n_components is not None and n_axes > X.shape[1]:
            raise DataError(f"n_components={n_axes} is more than the n_features={X.shape[1]} of X")
        tol, space = parameters.number("tol", self.tol), space_of(X)
        if not space.variance > 0:
            raise DataError("every column is constant, so there is nothing to project")
        if self.ridge is None:
            spread, step = self._cross_validate(X, y, targets, n_axes, groups)
            self.ridge_ = float(ridges(space, targets, RATIOS)[step])
        else:
            spread, self.ridge_ = None, parameters.number("ridge", self.ridge, zero=True)
        self.subspace_ = solve(space, targets, n_axes, self.ridge_, tol=tol, max_iter=max_iter)
        self.subspace_ = self.subspace_ if spread is None else self.subspace_.with_spread(spread)
        self.correlation_, self.n_iter_ = self.subspace_.correlation, self.subspace_.iterations
        if not self.subspace_.converged:
            message = f"MSR stopped after {self.n_iter_} iterations, short of tol={tol:g}; raise max_iter or tol"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _cross_validate(self, X: Any, y: Any, targets: Targets, n_axes: int, groups: Any) -> tuple[float, int]:
        """The spread within classes, and the step of the ridge."""
        strata = np.zeros(len(y), dtype=np.int64) if targets.codes is None else targets.codes
        splits = parameters.make_splits(self.cv, X, y, strata, groups)
        sampled = np.random.default_rng(0).random(len(y)) * len(y) < _TUNING_ROWS + _TUNING_ROWS_PER_COLUMN * X.shape[1]
        splits, learner = [(train[sampled[train]], test[sampled[test]]) for train, test in splits], MsrLearner(n_axes)
        losses = held_out_losses(learner, AsGiven(X, np.ones(len(y))), targets, splits, self.n_jobs)
        line, step = best_candidate(losses, learner.caution)
        return float(SPREADS[line]), step

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class MSR(RegressorMixin, _Base):  # type: ignore[misc]
    """The linear subspace whose distances correlate best with those of numeric targets (Strickert et al. 2010).

    X, dense or sparse, is used as given: standardise columns that differ in unit. Several targets are
    standardised. `predict` reads the targets out of the subspace by least squares (equation 6).

    Parameters
    ----------
    n_components : int or None
        Axes of the subspace; None is one per target.
    ridge : float >= 0 or None
        `ridge * |W|^2` is added to the variance of the distances. 0 is the paper; None cross-validates.
    cv : int or scikit-learn splitter
        An int gives seeded folds that keep the `groups` of `fit` whole.
    n_jobs : int or None
        Threads for the folds, each with one BLAS thread; -1 is one per core.
    tol : float > 0
        The fit ends when a step promises less correlation than this. Falling short raises a
        ConvergenceWarning.
    max_iter : int

    Attributes
    ----------
    components_ : (n_components, features). The axes are uncorrelated, widest first, with total variance 1.
    correlation_ : equation 1 on the training rows, without the ridge
    relevance_ : (features,) the paper's figure 2
    pair_relevance_ : (features, features) the paper's adaptive matrix, built on access
    ridge_, n_iter_
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True, ensure_min_samples=2, **_ARRAY)
        if y.dtype.kind not in "biuf":
            raise DataError("y must hold numbers; use MSRClassifier for classes")
        values = np.asarray(y, dtype=float).reshape(len(y), -1)
        if np.all(values == values[0]):
            raise DataError("y is constant, so there are no distances to match")
        self._flat_target = y.ndim == 1
        return self._fit(X, y, Targets(values), groups)

    def predict(self, X: Any) -> Floats:
        predictions = self._predict(X)
        return predictions[:, 0] if self._flat_target else predictions

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class MSRClassifier(ClassifierMixin, _Base):  # type: ignore[misc]
    """MSR for classes, which are all equally far apart, with linear discriminant analysis in the subspace.

    Parameters and attributes are those of MSR, plus `classes_`. `n_components=None` is one less than the
    number of classes. Cross-validation also calibrates the probabilities; with a given `ridge` they are those
    of the training rows' own scatter, which is too confident when columns are many.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, ensure_min_samples=2, **_ARRAY)
        self.classes_, codes = parameters.encode_classes(y)
        return self._fit(X, y, Targets.of_classes(codes, len(self.classes_)), groups)

    def predict_proba(self, X: Any) -> Floats:
        return self._predict(X)

    def predict(self, X: Any) -> Any:
        likeliest = self._predict(X).argmax(axis=1)
        return self.classes_[likeliest]
