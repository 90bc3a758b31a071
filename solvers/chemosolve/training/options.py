"""What a user may fix about a fit. Whatever is left out is chosen by cross-validation."""

from typing import Annotated

from pydantic import Field

from chemosolve.model.card import Fusion
from chemosolve.preprocessing.steps import Step
from chemosolve.schema import Record

Region = Annotated[list[float], Field(min_length=2, max_length=2)]


class Options(Record):
    lam: float | None = Field(None, ge=1e-30, le=1e30)
    """FLLR: strength of the penalty, on the preprocessed spectra."""
    alpha: float | None = Field(None, ge=1e-6, le=1)
    """FLLR: the penalty's share on sparsity; the rest is on fusion."""
    smoothing: float | None = Field(None, ge=0, le=0.5)
    """FLLR: share of each label that is spread over all classes. By default 0.15; 0, the paper, if `lam` is given."""
    fuse: Fusion | None = None
    """FLLR in two dimensions: `along` each trace only, or in `both` directions. By default they are compared."""
    n_components: int | None = Field(None, ge=1, le=100)
    """MSR: axes of the subspace. By default one per target, or one less than the number of classes."""
    ridge: float | None = Field(None, ge=0, le=1e60)
    """MSR: regularisation, on the preprocessed columns; 0 is the paper's method."""
    kernel: bool | None = None
    """Structures and descriptors: whether similarity to the training samples is used beside the features."""
    preprocessing: list[Step] | None = Field(None, max_length=12)
    """Steps in order; `[]` for none. By default a few treatments are compared."""
    exclude: list[Region] = Field([], max_length=100)
    """Regions of the axis to leave out, each as its two ends."""
    challenges: list[Annotated[str, Field(max_length=500)]] = Field([], max_length=100)
    """Labels of known adulterants or look-alikes. Their rows are never learned; the card says how many would pass."""
    confidence: float | None = Field(None, ge=0.5, le=0.9999)
    """Of verdicts, intervals and the domain. By default 0.95, or what the samples support."""
    permutations: int = Field(0, ge=0, le=1000)
    """Repeat the whole validation this often with shuffled targets, for a p-value."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Of the folds."""
    skip_bad_samples: bool = False
    """Leave out training rows that cannot be used, and list them on the card, instead of refusing."""
