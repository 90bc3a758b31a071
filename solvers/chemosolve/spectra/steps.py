"""Preprocessing steps as users ask for them. Each learns, from training rows alone, the operation to store."""

from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from chemosolve.arrays import Floats, Ints
from chemosolve.errors import DataError
from chemosolve.records import Record
from chemosolve.spectra import operations
from chemosolve.spectra.operations import Operation, stretches

_DEFAULT_SHIFT = 0.05  # of the axis
_NO_SPREAD = 1e-12  # of the channel's level


class _Step(Record):
    learns: ClassVar[bool] = False  # from the rows, so it must be learned again in every fold
    can_fail: ClassVar[bool] = True  # on single rows
    needs_axis: ClassVar[bool] = True  # it means nothing for a table of descriptors

    def check(self, width: int, gaps: Ints) -> None:
        """That it can work on such an axis."""


class Snv(_Step):
    """Standard normal variate: each spectrum gets mean 0 and standard deviation 1."""

    step: Literal["snv"]

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return operations.StandardNormalVariate()


class Msc(_Step):
    """Multiplicative scatter correction against the mean training spectrum."""

    learns = True
    step: Literal["msc"]

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return operations.ScatterCorrection(X.mean(axis=0))


class TotalArea(_Step):
    """Each row is divided by its sum."""

    needs_axis = False
    step: Literal["total_area"]

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return operations.AreaNormalisation()


class Savgol(_Step):
    """Savitzky-Golay smoothing or derivative, per point, towards higher axis values."""

    can_fail = False
    step: Literal["savgol"]
    window: int = Field(11, ge=3, le=501)
    """Odd number of points."""
    order: int = Field(2, ge=0, le=6)
    derivative: int = Field(0, ge=0, le=3)

    @model_validator(mode="after")
    def _is_a_filter(self) -> Self:
        if self.window % 2 == 0 or not self.derivative <= self.order < self.window:
            raise ValueError("savgol needs an odd window, and derivative <= order < window")
        return self

    def check(self, width: int, gaps: Ints) -> None:
        _require_points(self.step, self.window, width, gaps)

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        from scipy.signal import savgol_filter  # slow to import, and serving does without it

        weights = savgol_filter(np.eye(self.window), self.window, self.order, self.derivative, axis=0)
        return operations.Filter(weights, gaps)


class Baseline(_Step):
    """Subtracts a Whittaker baseline, estimated by pybaselines."""

    step: Literal["baseline"]
    method: operations.BaselineMethod = "arpls"
    lam: float = Field(1e5, gt=0, le=1e12)
    """Stiffness of the baseline."""

    def check(self, width: int, gaps: Ints) -> None:
        _require_points(self.step, 5, width, gaps)

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return operations.BaselineRemoval(self.method, self.lam, gaps)


class Log(_Step):
    """The logarithm to base 10."""

    needs_axis = False
    step: Literal["log"]
    offset: float = Field(0.0, ge=0)
    """Added first, for data that hold zeros."""

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return operations.Logarithm(self.offset)


class Sqrt(_Step):
    """The square root. Noise below zero keeps its sign."""

    can_fail = needs_axis = False
    step: Literal["sqrt"]

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return operations.SquareRoot()


class Scale(_Step):
    """Each channel is centred, and divided by its standard deviation (`autoscale`) or its root (`pareto`)."""

    learns, can_fail, needs_axis = True, False, False
    step: Literal["autoscale", "pareto"]

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        means = X.mean(axis=0)
        centred = X - means
        spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / max(len(X) - 1, 1))
        varies = spread > _NO_SPREAD * np.abs(means)
        divisor = spread if self.step == "autoscale" else np.sqrt(spread)
        return operations.Scaling(means, np.divide(1.0, divisor, out=np.zeros_like(means), where=varies))


class Align(_Step):
    """Each trace is shifted by whole points to match a reference made from the training rows."""

    learns, can_fail = True, False
    step: Literal["align"]
    max_shift: int | None = Field(None, ge=1)
    """In points; 5% of the axis by default."""

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        reach = min(self.max_shift or max(1, round(_DEFAULT_SHIFT * X.shape[1])), X.shape[1] - 1)
        # The mean of shifted traces is blurred, so one real trace brings them together first.
        typical = X[np.argsort(X.sum(axis=1), kind="stable")[len(X) // 2]]
        first = operations.Alignment(typical, reach, gaps)
        centre = int(np.median(first.shifts(X)))
        return operations.Alignment(first.shifted(X, first.shifts(X) - centre).mean(axis=0), reach, gaps)


Step = Annotated[Snv | Msc | TotalArea | Savgol | Baseline | Log | Sqrt | Scale | Align, Field(discriminator="step")]


def shortest_stretch(width: int, gaps: Ints) -> int:
    return min(int(stretch.stop - stretch.start) for stretch in stretches(width, gaps))


def _require_points(step: str, needed: int, width: int, gaps: Ints) -> None:
    if (shortest := shortest_stretch(width, gaps)) < needed:
        raise DataError(
            f"preprocessing: {step} needs {needed} points in a row, but a stretch of the axis has {shortest}"
        )
