"""What every domain answers."""

from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from chemosolve.arrays import Floats, Ints
from chemosolve.data.layout import Layout


@dataclass(frozen=True)
class Position:
    """Where rows lie among the training samples."""

    distances: Floats  # (rows,) as a share of the limit
    remoteness: Floats  # (rows, measures) the parts of that distance, with which intervals widen
    objections: dict[int, str]  # for each row whose distance is above 1, the reason
    by_class: Floats | None = None  # (rows, classes) the distance from each, if the domain knows them apart

    def take(self, rows: Ints) -> "Position":
        objections = {new: self.objections[old] for new, old in enumerate(rows.tolist()) if old in self.objections}
        return Position(
            self.distances[rows],
            self.remoteness[rows],
            objections,
            None if self.by_class is None else self.by_class[rows],
        )


class Domain(Protocol):
    n_measures: ClassVar[int]  # of remoteness

    def locate(self, rows: Any, layout: Layout) -> Position:
        """The rows are arranged and corrected."""
