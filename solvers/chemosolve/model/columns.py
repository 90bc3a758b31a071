"""Reading spectra and descriptor tables: arrange the columns, judge the domain, preprocess."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.errors import DataError
from chemosolve.linear import Affine
from chemosolve.model.reading import Reading
from chemosolve.samples import Kind, Samples, listing
from chemosolve.spectra.grid import Grid
from chemosolve.spectra.pipeline import Pipeline
from chemosolve.spectra.stack import Stack
from chemosolve.validation.domain import Domain


@dataclass(frozen=True)
class Table:
    """The columns of a descriptor table."""

    width: int
    names: tuple[str, ...] | None

    @property
    def gaps(self) -> Ints:
        return np.arange(1, self.width)  # no column is the neighbour of another

    def arrange(self, samples: Samples) -> tuple[Floats, dict[int, str], list[str]]:
        if samples.names is None or tuple(samples.names) == self.names:
            return *samples.matrix(self.width, "the model"), []
        if self.names is None:
            raise DataError("names: the model was trained without them, so post the columns as in training, with none")
        given = {name: column for column, name in enumerate(samples.names)}
        if missing := [repr(name) for name in self.names if name not in given]:
            raise DataError(f"names: lacks {listing(missing)}, which the model needs")
        X, faults = samples.matrix(len(given), "names")
        known = set(self.names)
        unused = [name for name in given if name not in known]
        notes = [f"columns that the model does not use were ignored: {listing(unused)}"] if unused else []
        return X.take([given[name] for name in self.names], axis=1), faults, notes


Layout = Grid | Stack | Table


@dataclass(frozen=True)
class ColumnReader:
    layout: Layout
    pipeline: Pipeline
    domain: Domain

    @property
    def kind(self) -> Kind:
        return "descriptors" if isinstance(self.layout, Table) else "spectra"

    @property
    def width(self) -> int:
        return self.layout.width

    @cached_property
    def effort(self) -> float:
        return sum((operation.effort for operation in self.pipeline.operations), 1.0)

    @cached_property
    def _parts(self) -> tuple[Pipeline, Pipeline, Pipeline]:
        return self.pipeline.parts()

    def read(self, samples: Samples, affine: Affine, explain: bool) -> Reading:
        aligning, treating, _ = self._parts
        X, faults, notes = self.layout.arrange(samples)
        X = aligning(X, faults)
        measures = self.domain.components.measure(X)
        X = treating(X, faults)
        # Row by row, so that not even the last bit of a result depends on the rest of the batch.
        outputs = np.matvec(affine.coef, X) + affine.intercept
        remoteness, objections = self.domain.remoteness(measures), self.domain.objections(measures)
        return Reading(outputs, remoteness, faults, objections, [notes] * len(X), features=X)

    def adapt(self, affine: Affine) -> Affine:
        """The pipeline's linear tail is folded into the coefficients, so that no request pays for it."""
        return self._parts[2].before(affine)

    def finish(self, features: Floats) -> Floats:
        """The features that `read` returned, fully preprocessed."""
        return self._parts[2](features, {})
