"""The layout of a descriptor table."""

from typing import Any

import numpy as np

from chemosolve.arrays import Floats, Ints
from chemosolve.data.layout import Columns, largest_parts
from chemosolve.data.samples import Samples, listing
from chemosolve.errors import DataError
from chemosolve.stored import stored


@stored("descriptors")
class Descriptors(Columns):
    """The columns of a descriptor table."""

    kind = "descriptors"
    n_columns: int
    names: tuple[str, ...] | None

    @property
    def posted_shape(self) -> tuple[int, ...]:
        return (self.n_columns,)

    def name(self, channel: int) -> str:
        return self.names[channel] if self.names else str(channel)

    @property
    def gaps(self) -> Ints:
        return np.arange(1, self.width)  # no column is the neighbour of another

    def describe(self, channels: Ints, parts: Floats) -> str:
        names = [
            self.names[column] if self.names else f"column {column + 1}" for column in channels[largest_parts(parts)]
        ]
        return f"in {listing(names)}"

    def facts(self) -> dict[str, Any]:
        return {"columns": self.width, "names": self.names and list(self.names)}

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
