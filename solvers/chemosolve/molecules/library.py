"""The training compounds, indexed so that one molecule is compared with all of them at once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from chemosolve.arrays import Bools, Floats, Ints
from chemosolve.kernels import matern
from chemosolve.molecules.description import BULK_UNITS, Description
from chemosolve.stored import stored


def find(vocabulary: Ints, keys: Ints) -> tuple[Ints, Bools]:
    """The places of the keys that the sorted vocabulary holds, and which keys those are."""
    places = np.minimum(np.searchsorted(vocabulary, keys), len(vocabulary) - 1)
    known = vocabulary[places] == keys
    return places[known], known


def by_feature(keys: Sequence[Ints], values: Floats | None = None) -> tuple[Ints, Any]:
    """The sorted vocabulary of all the molecules' keys, and a sparse (features, molecules) matrix."""
    from scipy import sparse  # slow to import, and predicting does without it

    vocabulary, features = np.unique(np.concatenate(keys), return_inverse=True)
    molecules = np.repeat(np.arange(len(keys), dtype=np.int32), [len(own) for own in keys])
    entries = np.ones(len(features), dtype=np.float32) if values is None else values
    shape = len(vocabulary), len(keys)
    return vocabulary, sparse.csr_array((entries, (features.astype(np.int32), molecules)), shape=shape)


@stored("set_index")
class SetIndex:
    """For each key, the molecules that have it."""

    vocabulary: Ints
    starts: Ints
    molecules: Ints

    @classmethod
    def of(cls, sets: Sequence[Ints]) -> "SetIndex":
        vocabulary, matrix = by_feature(sets)
        return cls(vocabulary, matrix.indptr, matrix.indices)

    @cached_property
    def _sizes(self) -> Floats:
        return np.bincount(self.molecules).astype(np.float32)  # no set is empty

    def tanimoto(self, keys: Ints) -> Floats:
        places = find(self.vocabulary, keys)[0]
        spans = zip(self.starts[places].tolist(), self.starts[places + 1].tolist(), strict=True)
        holders = np.concatenate([self.molecules[:0], *(self.molecules[a:b] for a, b in spans)], dtype=np.intp)
        shared = np.bincount(holders, minlength=len(self._sizes)).astype(np.float32)
        return np.asarray(shared / (self._sizes + (len(keys) - shared)))


@stored("library")
class Library:
    environments: SetIndex
    polar_patterns: SetIndex
    bulk: Floats  # (properties, molecules)
    root_sizes: Floats
    bulk_units: Floats
    # The variance of each part of the kernel, on the scale of the weighted counts.
    environment_variance: float = 0.37  # per heavy atom
    polar_variance: float = 4.2
    bulk_variance: float = 12.0
    bulk_range: float = 4.0

    @classmethod
    def of(cls, molecules: Sequence[Description]) -> "Library":
        units = np.array(list(BULK_UNITS.values()))
        return cls(
            SetIndex.of([molecule.environments for molecule in molecules]),
            SetIndex.of([molecule.polar_pattern for molecule in molecules]),
            np.array([molecule.bulk / units for molecule in molecules], dtype=np.float32).T.copy(),
            np.sqrt([molecule.heavy_atoms for molecule in molecules], dtype=np.float32),
            units,
        )

    def similarity(self, molecule: Description) -> Floats:
        """Tanimoto similarity of the atom environments to each compound."""
        return self.environments.tanimoto(molecule.environments)

    def kernel(self, molecule: Description, similarity: Floats) -> Floats:
        """What counts cannot express: shared environments, a shared polar pattern, and like bulk (Matern 3/2)."""
        difference = self.bulk - (molecule.bulk / self.bulk_units).astype(np.float32)[:, None]
        distance = np.sqrt(np.einsum("ij,ij->j", difference, difference), dtype=float) / self.bulk_range
        return np.asarray(
            self.bulk_variance * matern(distance)
            + self.polar_variance * self.polar_patterns.tanimoto(molecule.polar_pattern)
            + self.environment_variance * molecule.heavy_atoms**0.5 * self.root_sizes * similarity
        )
