"""Subtracting a baseline."""

import warnings
from typing import Literal, get_args

import numpy as np
from pydantic import Field

from chemosolve.arrays import Floats, Ints
from chemosolve.errors import DataError
from chemosolve.preprocessing.base import BaseStep, Operation, require_points, stretches
from chemosolve.stored import stored

BaselineMethod = Literal["arpls", "asls", "airpls"]


@stored("baseline")
class BaselineRemoval(Operation):
    failure, effort = "baseline: no baseline could be fitted", np.inf
    method: str
    lam: float
    gaps: Ints

    def __post_init__(self) -> None:
        if self.method not in get_args(BaselineMethod):  # it may come from an imported model
            raise DataError(f"baseline: there is no method {self.method!r}")

    def __call__(self, X: Floats) -> Floats:
        from pybaselines import Baseline  # slow to import, and few models need it
        from pybaselines.utils import ParameterWarning

        warnings.filterwarnings("ignore", category=ParameterWarning)  # it warns when a fit is already exact
        corrected = X.copy()
        for stretch in stretches(X.shape[1], self.gaps):
            estimate = getattr(Baseline(np.arange(stretch.stop - stretch.start), check_finite=False), self.method)
            for row in corrected[:, stretch]:
                try:
                    row -= estimate(row, lam=self.lam)[0]
                except np.linalg.LinAlgError:
                    row[:] = np.nan
        return corrected


class Baseline(BaseStep):
    """Subtracts a Whittaker baseline, estimated by pybaselines."""

    step: Literal["baseline"]
    method: BaselineMethod = "arpls"
    lam: float = Field(1e5, gt=0, le=1e12)
    """Stiffness of the baseline."""

    def check(self, width: int, gaps: Ints) -> None:
        require_points(self.step, 5, width, gaps)

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return BaselineRemoval(self.method, self.lam, gaps)
