"""The logarithm and the square root, which tame large values."""

from typing import Literal

import numpy as np
from pydantic import Field

from chemosolve.arrays import Floats, Ints
from chemosolve.preprocessing.base import BaseStep, Operation
from chemosolve.stored import stored


@stored("log")
class Logarithm(Operation):
    failure = "log: a value is zero or negative"
    offset: float

    def __call__(self, X: Floats) -> Floats:
        return np.asarray(np.log10(X + self.offset))


class Log(BaseStep):
    """The logarithm to base 10."""

    needs_axis = False
    step: Literal["log"]
    offset: float = Field(0.0, ge=0)
    """Added first, for data that hold zeros."""

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return Logarithm(self.offset)


@stored("sqrt")
class SquareRoot(Operation):
    def __call__(self, X: Floats) -> Floats:
        return np.asarray(np.copysign(np.sqrt(np.abs(X)), X))


class Sqrt(BaseStep):
    """The square root. Noise below zero keeps its sign."""

    can_fail = needs_axis = False
    step: Literal["sqrt"]

    def learn(self, X: Floats, gaps: Ints) -> Operation:
        return SquareRoot()
