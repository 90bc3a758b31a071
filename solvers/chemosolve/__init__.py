"""Multivariate subspace regression and fused lasso logistic regression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chemosolve.fllr.estimators import FusedLassoLogistic, FusedLassoLogisticCV
    from chemosolve.msr.estimators import MSR, MSRClassifier

__all__ = ["MSR", "FusedLassoLogistic", "FusedLassoLogisticCV", "MSRClassifier"]


def __getattr__(name: str) -> Any:
    # On first use, so that serving a fitted model imports neither scikit-learn nor Numba.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    method = "msr" if name.startswith("MSR") else "fllr"
    return getattr(import_module(f"chemosolve.{method}.estimators"), name)


def __dir__() -> list[str]:
    return __all__
