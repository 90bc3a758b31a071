"""What a model's reader makes of samples, before any verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from chemosolve.arrays import Floats
from chemosolve.linear import Affine
from chemosolve.samples import Kind, Samples


@dataclass(frozen=True)
class Reading:
    features: Any  # one row per sample
    remoteness: Floats  # (rows, measures) distances from the training set, with which intervals widen
    faults: dict[int, str]
    objections: dict[int, str]  # rows outside the domain, and why
    notes: Sequence[Sequence[str]]
    extras: dict[str, Sequence[Any]] = field(default_factory=dict)  # more fields of each row's result


class Reader(Protocol):
    @property
    def kind(self) -> Kind: ...

    def read(self, samples: Samples, explain: bool) -> Reading: ...

    def adapt(self, affine: Affine) -> Affine:
        """A map of the training features, as a map of those that `read` returns."""
