"""A sequence of preprocessing operations, run the same way in training and in serving."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.linear import Affine
from chemosolve.spectra.operations import Alignment, LinearOperation, Operation
from chemosolve.spectra.steps import Step


@dataclass(frozen=True)
class Pipeline:
    operations: tuple[Operation, ...] = ()

    def learn_more(self, steps: Sequence[Step], X: Floats, gaps: Ints) -> tuple["Pipeline", Floats]:
        """Add `steps`, learned from the rows that the operations so far gave. Also returns the treated rows."""
        operations = self.operations
        for step in steps:
            operations += (step.learn(X, gaps),)
            X = Pipeline(operations[-1:])(X, {})
        return Pipeline(operations), X

    def __call__(self, X: Floats, faults: dict[int, str]) -> Floats:
        """Rows that cannot be treated become zeros, and are added to `faults`."""
        for operation in self.operations:
            if not operation.failure:
                X = operation(X)
                continue
            with np.errstate(divide="ignore", invalid="ignore"):
                X = operation(X)
                failed = ~np.isfinite(X.sum(axis=1))
            for row in failed.nonzero()[0].tolist():
                faults.setdefault(row, operation.failure)
                X[row] = 0.0
        return X

    @property
    def normalises(self) -> bool:
        return any(operation.normalises for operation in self.operations)

    def parts(self) -> tuple["Pipeline", "Pipeline", "Pipeline"]:
        """Up to the last alignment, where the domain is judged; from there on; and the linear tail."""
        aligned = tail = 0
        for count, operation in enumerate(self.operations, start=1):
            aligned = count if isinstance(operation, Alignment) else aligned
            tail = tail if isinstance(operation, LinearOperation) else count
        return (
            Pipeline(self.operations[:aligned]),
            Pipeline(self.operations[aligned:tail]),
            Pipeline(self.operations[tail:]),
        )

    def before(self, affine: Affine) -> Affine:
        """For a linear pipeline: one map that does it and then `affine`."""
        for operation in reversed(self.operations):
            assert isinstance(operation, LinearOperation)
            affine = operation.before(affine)
        return affine
