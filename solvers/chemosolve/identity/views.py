"""The views in which samples are compared. Only those of tables learn from the rows; long spectra are normalised."""

from collections.abc import Sequence

from chemosolve.arrays import Floats, Ints
from chemosolve.preprocessing.base import BaseStep, longest_stretch
from chemosolve.preprocessing.concentrations import TableLog
from chemosolve.preprocessing.normalisation import Snv
from chemosolve.preprocessing.pipeline import Pipeline
from chemosolve.preprocessing.pointwise import Sqrt
from chemosolve.preprocessing.smoothing import Gaussian

_SNV, _SQRT = Snv(step="snv"), Sqrt(step="sqrt")
_OF_TABLES = TableLog(step="log_wide"), TableLog(step="log_amounts"), TableLog(step="log_ratios")
_FEWEST_POINTS = 24  # in the longest stretch, for smoothing to leave something
_LARGE = 2_000_000  # values; beyond it, there is no choosing
# Whether the square root is taken, the width of the smoothing, and the derivative.
_FIXED = (True, 4, 0), (True, 12, 1), (False, 4, 2), (False, 12, 0), (False, 1, 1)
_CANDIDATES = tuple((root, width, order) for width in (1, 4, 12) for root in (False, True) for order in range(3 - root))


def identity_views(X: Floats, gaps: Ints, n_traces: int, several_classes: bool) -> list[Pipeline]:
    """`n_traces` is 0 for descriptors. Several classes get more views than are kept, since they can choose."""
    if not n_traces:
        return [Pipeline().learn_more([step], X, gaps)[0] for step in _OF_TABLES]
    chosen = _FIXED[:2] if n_traces > 1 else _CANDIDATES if several_classes and X.size <= _LARGE else _FIXED
    views: Sequence[Sequence[BaseStep]] = [
        [*[_SQRT] * root, Gaussian(width=width, derivative=order), _SNV] for root, width, order in chosen
    ]
    if longest_stretch(X.shape[1], gaps) < _FEWEST_POINTS:
        views = [[], [_SQRT]]
    return [Pipeline().learn_more(steps, X[:1], gaps)[0] for steps in views]
