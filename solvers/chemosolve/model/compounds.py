"""The layout and the treatment of structures: each is compared with the training compounds, and counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.data.layout import Layout
from chemosolve.data.samples import Samples
from chemosolve.linear import Affine
from chemosolve.model.results import Neighbour
from chemosolve.molecules.description import Description
from chemosolve.molecules.library import Library, find
from chemosolve.stored import stored
from chemosolve.validation.metrics import per_target

NEIGHBOURS = 5


def nearest(similarity: Floats) -> Ints:
    """The most similar compounds, best first."""
    least = np.partition(similarity, -min(NEIGHBOURS, len(similarity)))[-NEIGHBOURS:][0]
    candidates = np.flatnonzero(similarity >= least)
    return candidates[np.argsort(-similarity[candidates], kind="stable")[:NEIGHBOURS]]


@dataclass(frozen=True)
class Compared:
    molecule: Description
    library: Library
    similarity: Floats  # to each of its compounds
    nearest: Ints


@stored("compounds")
class Compounds(Layout):
    kind, effort, width, block_rows = "smiles", np.inf, 1000, 64
    library: Library
    ids: tuple[str | None, ...]
    smiles: tuple[str, ...]
    measured: tuple[Any, ...]  # a label, or a value per target
    target_names: tuple[str, ...] | None

    def arrange(self, samples: Samples) -> tuple[list[Compared | None], dict[int, str], list[str]]:
        """The samples have been described."""
        rows = [None if index in samples.faults else self._compare(row) for index, row in enumerate(samples.rows)]
        return rows, dict(samples.faults), []

    def details(self, rows: Sequence[Compared | None], explain: bool) -> dict[str, list[Any]]:
        details: dict[str, list[Any]] = {"smiles": [row and row.molecule.smiles for row in rows]}
        return details | ({"neighbours": [row and self._neighbours(row) for row in rows]} if explain else {})

    def _compare(self, molecule: Description) -> Compared:
        return Compared(molecule, self.library, similarity := self.library.similarity(molecule), nearest(similarity))

    def _neighbours(self, row: Compared) -> list[Neighbour]:
        names = self.target_names
        return [
            Neighbour(
                self.ids[index],
                self.smiles[index],
                round(float(row.similarity[index]), 4),
                self.measured[index] if names is None else per_target(self.measured[index], names),
            )
            for index in row.nearest
        ]


@stored("structure_features")
class StructureFeatures:
    """The vocabulary's counts, the bulk properties and, with `kernel`, one more for each training compound."""

    effort = 0.0
    vocabulary: Ints
    family_weights: Floats
    kernel: bool

    def folded(self, affine: Affine) -> tuple[Self, Affine]:
        return self, affine

    def apply(self, rows: Sequence[Compared | None], affine: Affine, faults: dict[int, str]) -> Floats:
        outputs = np.zeros((len(rows), len(affine.coef)))
        for index, row in enumerate(rows):
            if row is not None:
                molecule, library = row.molecule, row.library
                places, known = find(self.vocabulary, molecule.keys)
                dense = molecule.bulk / library.bulk_units
                if self.kernel:
                    dense = np.concatenate([dense, library.kernel(molecule, row.similarity)])
                counted = affine.coef[:, places] @ molecule.weighted_counts(self.family_weights)[known]
                outputs[index] = affine.intercept + counted + np.vecdot(affine.coef[:, len(self.vocabulary) :], dense)
        return outputs
