"""Reading structures: features from a frozen vocabulary, the domain, and the nearest training compounds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.linear import Affine
from chemosolve.model.reading import Reading
from chemosolve.model.results import Neighbour
from chemosolve.molecules.description import Description, described
from chemosolve.molecules.library import Library, find
from chemosolve.samples import Kind, Samples, listing
from chemosolve.validation.metrics import per_target

NEIGHBOURS = 5
MEASURES = 4


def nearest(similarity: Floats) -> Ints:
    """The most similar compounds, best first."""
    candidates = np.flatnonzero(
        similarity >= np.partition(similarity, -min(NEIGHBOURS, len(similarity)))[-NEIGHBOURS:][0]
    )
    return candidates[np.argsort(-similarity[candidates], kind="stable")[:NEIGHBOURS]]


def remoteness(molecule: Description, closest: Floats) -> list[float]:
    """Errors grow with the distance from the nearest compounds, and faster in large and polar molecules."""
    distance = 1.0 - float(closest[0] + closest.mean()) / 2
    return [
        distance,
        distance**4,
        distance * molecule.heavy_atoms / 20,
        distance**2 * molecule.heteroatoms / 5,
    ]


@dataclass(frozen=True)
class StructureDomain:
    elements: tuple[str, ...]
    most_atoms: int
    least_similarity: float

    def objection(self, molecule: Description, similarity: float) -> str | None:
        if unseen := sorted(molecule.elements.difference(self.elements)):
            return f"too few training compounds contain {listing(unseen)}"
        if molecule.heavy_atoms > self.most_atoms:
            return f"it has {molecule.heavy_atoms} heavy atoms, and the model's limit is {self.most_atoms}"
        if similarity < self.least_similarity:
            return f"its best similarity to a training compound is {similarity:.2f}, below {self.least_similarity:.2f}"
        return None


@dataclass(frozen=True)
class StructureReader:
    """Its features are the vocabulary's counts, the bulk properties and, with `kernel`, one per compound."""

    vocabulary: Ints
    library: Library
    kernel: bool
    domain: StructureDomain
    ids: tuple[str | None, ...]
    smiles: tuple[str, ...]
    measured: tuple[Any, ...]  # a label, or a value per target
    target_names: tuple[str, ...] | None

    @property
    def kind(self) -> Kind:
        return "smiles"

    @property
    def width(self) -> int:
        return 1000

    @property
    def effort(self) -> float:
        return np.inf

    def adapt(self, affine: Affine) -> Affine:
        return affine

    def read(self, samples: Samples, affine: Affine, explain: bool) -> Reading:
        samples, n = described(samples), len(samples)
        outputs, remote = np.zeros((n, len(affine.coef))), np.zeros((n, MEASURES))
        objections: dict[int, str] = {}
        notes: list[tuple[str, ...]] = [()] * n
        extras: dict[str, Any] = {"smiles": [None] * n, "neighbours": [None] * n}
        for index, molecule in enumerate(samples.rows):
            if index in samples.faults:
                continue
            similarity = self.library.similarity(molecule)
            closest = nearest(similarity)
            outputs[index] = self._apply(affine, molecule, similarity)
            remote[index] = remoteness(molecule, similarity[closest])
            notes[index], extras["smiles"][index] = molecule.notes, molecule.smiles
            if objection := self.domain.objection(molecule, float(similarity[closest[0]])):
                objections[index] = objection
            if explain:
                extras["neighbours"][index] = [self._neighbour(other, float(similarity[other])) for other in closest]
        return Reading(outputs, remote, dict(samples.faults), objections, notes, extras)

    def _apply(self, affine: Affine, molecule: Description, similarity: Floats) -> Floats:
        places, known = find(self.vocabulary, molecule.keys)
        dense = (
            np.concatenate([molecule.bulk, self.library.kernel(molecule, similarity)]) if self.kernel else molecule.bulk
        )
        counted = affine.coef[:, places] @ molecule.values[known]
        return np.asarray(affine.intercept + counted + np.vecdot(affine.coef[:, len(self.vocabulary) :], dense))

    def _neighbour(self, index: int, similarity: float) -> Neighbour:
        measured = self.measured[index]
        measured = measured if self.target_names is None else per_target(measured, self.target_names)
        return Neighbour(self.ids[index], self.smiles[index], round(similarity, 4), measured)
