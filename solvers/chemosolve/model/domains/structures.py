"""The domain of structures: their elements, their size, and their similarity to the training compounds."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.data.layout import Layout
from chemosolve.data.samples import listing
from chemosolve.model.compounds import Compared
from chemosolve.model.domains.domain import Position
from chemosolve.molecules.description import Description
from chemosolve.stored import stored


@stored("structure_domain")
class StructureDomain:
    n_measures: ClassVar[int] = 4
    elements: tuple[str, ...]
    most_atoms: int
    least_similarity: float

    def locate(self, rows: Sequence[Compared | None], layout: Layout) -> Position:
        return self.position([(row.molecule, row.similarity[row.nearest]) if row else None for row in rows])

    def position(self, rows: Sequence[tuple[Description, Floats] | None]) -> Position:
        """Each molecule comes with its best similarities, in falling order."""
        position = Position(np.zeros(len(rows)), np.zeros((len(rows), self.n_measures)), {})
        for index, row in enumerate(rows):
            if row is not None:
                position.remoteness[index] = _remoteness(*row)
                position.distances[index], objection = self._distance(row[0], float(row[1][0]))
                if objection:
                    position.objections[index] = objection
        return position

    def _distance(self, molecule: Description, similarity: float) -> tuple[float, str | None]:
        atoms, least = molecule.heavy_atoms, self.least_similarity
        distance = max((1 - similarity) / max(1 - least, 1e-9), atoms / self.most_atoms)
        if unseen := sorted(molecule.elements.difference(self.elements)):
            return max(distance, 1.0 + len(unseen)), f"too few training compounds contain {listing(unseen)}"
        if atoms > self.most_atoms:
            return distance, f"it has {atoms} heavy atoms, and the model's limit is {self.most_atoms}"
        if similarity < least:
            return distance, f"its best similarity to a training compound is {similarity:.2f}, below {least:.2f}"
        return distance, None


def _remoteness(molecule: Description, closest: Floats) -> list[float]:
    """Errors grow with the distance from the nearest compounds, and faster in large and polar molecules."""
    distance = 1.0 - float(closest[0] + closest.mean()) / 2
    return [distance, distance**4, distance * molecule.heavy_atoms / 20, distance**2 * molecule.heteroatoms / 5]
