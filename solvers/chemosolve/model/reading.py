"""What a model's reader makes of samples, before any verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from chemosolve.arrays import Floats
from chemosolve.linear import Affine
from chemosolve.samples import Kind, Samples


@dataclass(frozen=True)
class Reading:
    outputs: Floats  # (rows, outputs) of the map that was given
    remoteness: Floats  # (rows, measures) distances from the training set, with which intervals widen
    faults: dict[int, str]
    objections: dict[int, str]  # rows outside the domain, and why
    notes: Sequence[Sequence[str]]
    extras: dict[str, Sequence[Any]] = field(default_factory=dict)  # more fields of each row's result
    features: Floats | None = None  # what the map was applied to, where that is an array


class Reader(Protocol):
    @property
    def kind(self) -> Kind: ...

    @property
    def width(self) -> int:
        """Numbers that it holds for each row."""

    @property
    def effort(self) -> float:
        """Roughly, its time per byte of input over that of a plain dot product."""

    def read(self, samples: Samples, affine: Affine, explain: bool) -> Reading:
        """Apply a map that `adapt` returned."""

    def adapt(self, affine: Affine) -> Affine:
        """A map of the training features, in the form that is cheapest to apply."""
