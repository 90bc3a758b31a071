"""What the estimators check at their boundary, beyond scikit-learn's checks of arrays."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils.multiclass import check_classification_targets

from chemosolve.arrays import Floats, Ints
from chemosolve.errors import DataError
from chemosolve.validation.folds import assign_folds, splits


def number(name: str, value: Any, *, zero: bool = False, at_most: float = math.inf) -> float:
    """A finite number above 0, or from 0 with `zero`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (is_number and (value >= 0 if zero else value > 0) and value <= at_most):
        lower = "at least 0" if zero else "above 0"
        upper = f" and at most {at_most:g}" if at_most < math.inf else ""
        raise DataError(f"{name} must be a number {lower}{upper}, not {value!r}")
    return float(value)


def numbers(name: str, values: Any, *, at_most: float = math.inf) -> Floats:
    if np.ndim(values) != 1 or len(values) == 0:
        raise DataError(f"{name} must be a list of at least one number, not {values!r}")
    return np.array([number(f"each of {name}", value, at_most=at_most) for value in values])


def count(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise DataError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def encode_classes(y: Any) -> tuple[Any, Ints]:
    if y.dtype.kind not in "biuU":  # these are classes beyond doubt, and the check costs as much as a fit
        check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise DataError(f"y has only one class, {classes[0]}; at least two are needed")
    return classes, codes


def make_splits(cv: Any, X: Any, y: Any, strata: Ints, groups: Any) -> list[tuple[Ints, Ints]]:
    """`cv` is a number of seeded, stratified, grouped folds, or anything that scikit-learn takes."""
    if groups is not None and len(groups) != len(strata):
        raise DataError(f"groups has {len(groups)} entries for {len(strata)} samples")
    if not isinstance(cv, Integral):
        return list(check_cv(cv).split(X, y, groups))
    codes = np.arange(len(strata)) if groups is None else np.unique(groups, return_inverse=True)[1]
    if codes.max() == 0:
        raise DataError("cross-validation needs at least two groups")
    return splits(assign_folds(strata, codes, count("cv", cv, least=2), seed=0))
