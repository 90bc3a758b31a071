"""A step is what a user asks for. From training rows alone it learns an operation, which a model stores.

Every operation treats each row by itself, and leaves its input alone. A row that it cannot treat comes back with a
value that is not finite, and `failure` says why.
"""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import ClassVar

from chemosolve.arrays import Floats, Ints
from chemosolve.errors import DataError
from chemosolve.linear import Affine
from chemosolve.schema import Record


class Operation(ABC):
    failure: ClassVar[str] = ""
    normalises: ClassVar[bool] = False  # its result does not depend on the intensity of the row
    effort: ClassVar[float] = 0.0  # beyond what reading the row takes, in multiples of that

    @abstractmethod
    def __call__(self, X: Floats) -> Floats: ...

    def sources(self, channels: Ints) -> Ints:
        """Of the places of its input's columns, those of its output's."""
        return channels

    def notes(self, X: Floats) -> dict[int, str]:
        """Of a correction: what the results of some of these rows should say that it did to them."""
        return {}


class LinearOperation(Operation):
    @abstractmethod
    def before(self, affine: Affine) -> Affine:
        """One map that does this operation and then `affine`."""


class BaseStep(Record):
    learns: ClassVar[bool] = False  # from the rows, so it must be learned again in every fold
    can_fail: ClassVar[bool] = True  # on single rows
    corrects: ClassVar[bool] = False  # it makes rows comparable, so the domain judges them after it
    needs_axis: ClassVar[bool] = True  # it means nothing for a table of descriptors

    def check(self, width: int, gaps: Ints) -> None:
        """That it can work on such an axis."""

    @abstractmethod
    def learn(self, X: Floats, gaps: Ints) -> Operation: ...


def stretches(width: int, gaps: Ints) -> list[slice]:
    return [slice(start, end) for start, end in pairwise([0, *gaps.tolist(), width])]


def shortest_stretch(width: int, gaps: Ints) -> int:
    return min(int(stretch.stop - stretch.start) for stretch in stretches(width, gaps))


def longest_stretch(width: int, gaps: Ints) -> int:
    return max(int(stretch.stop - stretch.start) for stretch in stretches(width, gaps))


def require_points(step: str, needed: int, width: int, gaps: Ints) -> None:
    if (shortest := shortest_stretch(width, gaps)) < needed:
        raise DataError(
            f"preprocessing: {step} needs {needed} points in a row, but a stretch of the axis has {shortest}"
        )
