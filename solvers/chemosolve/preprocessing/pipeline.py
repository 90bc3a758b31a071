"""A sequence of preprocessing operations, run the same way in training and in serving."""

from collections.abc import Sequence

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.linear import Affine
from chemosolve.preprocessing.base import BaseStep, LinearOperation, Operation
from chemosolve.stored import stored


@stored("pipeline")
class Pipeline:
    operations: tuple[Operation, ...] = ()

    def learn_more(self, steps: Sequence[BaseStep], X: Floats, gaps: Ints) -> tuple["Pipeline", Floats]:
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

    def noted(self, X: Floats, faults: dict[int, str], notes: Sequence[list[str]]) -> Floats:
        """The treated rows. What the operations say of each is added to its `notes`."""
        for operation in self.operations:
            for row, note in operation.notes(X).items():
                notes[row].append(note)
            X = Pipeline((operation,))(X, faults)
        return X

    @property
    def normalises(self) -> bool:
        return any(operation.normalises for operation in self.operations)

    def sources(self, width: int) -> Ints:
        """For each treated column, the given column at its centre."""
        channels: Ints = np.arange(width)
        for operation in self.operations:
            channels = operation.sources(channels)
        return channels

    @property
    def effort(self) -> float:
        return sum(operation.effort for operation in self.operations)

    def folded(self, affine: Affine) -> tuple["Pipeline", Affine]:
        """The same map with the linear operations at the end folded into `affine`, so that no request pays for them."""
        head = list(self.operations)
        while head and isinstance(last := head[-1], LinearOperation):
            affine = last.before(affine)
            head.pop()
        return Pipeline(tuple(head)), affine

    def apply(self, rows: Floats, affine: Affine, faults: dict[int, str]) -> Floats:
        # Row by row, so that not even the last bit of a result depends on the rest of the batch.
        return np.asarray(np.matvec(affine.coef, self(rows, faults)) + affine.intercept)
