"""What training needs from each kind of input: spectra, descriptor tables, structures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from chemosolve.arrays import Floats, Ints
from chemosolve.linear import Affine
from chemosolve.model.reading import Reader
from chemosolve.training.nested import Entrant
from chemosolve.training.split import Split, View
from chemosolve.training.study import Study


@dataclass(frozen=True)
class Vetting:
    """The reader to serve with, and its out-of-fold view of the training rows."""

    reader: Reader
    remoteness: Floats
    objections: dict[int, str]


class Source(Protocol):
    study: Study
    faults: Mapping[int, str]  # of the posted rows that were left out
    views: Sequence[View]
    n_folds: int
    tuning_rows: int  # with more, the candidates are compared on a sample
    ridge_ratios: Sequence[float]
    scaffolds: Ints | None

    def baselines(self) -> dict[str, Entrant]: ...

    def vet(self, view: View, final: Split, folds: Ints) -> Vetting: ...

    def served(self, view: View, affine: Affine) -> Affine:
        """A map fitted on the final split, as one of the reader's features."""

    def attributes(self, final: Split, projection: Affine) -> tuple[Floats, Callable[[int], str]]:
        """The weights of a served projection on attributes of comparable scale, and a way to name each."""

    def options(self, view: View) -> dict[str, Any]:
        """For the card: the options that this view stands for."""

    def mean_spectra(self) -> Floats | None:
        """For the exhibits."""

    def facts(self) -> dict[str, Any]:
        """For the card: what the data were."""
