"""A model as a plain dict of arrays, numbers and strings, with check samples that guard its answers.

The names in `_TYPES` and their fields are the stored format. Changing one needs a new FORMAT and a migration.
"""

from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np

from chemosolve.errors import StoredModelError
from chemosolve.model.exhibits import Exhibits
from chemosolve.model.fitted import Model
from chemosolve.molecules.description import Describer, described, in_this_process
from chemosolve.samples import Samples

FORMAT = 1
_CHECK_TOLERANCE = 1e-5  # relative; above what another processor's rounding makes

_TYPES = {
    name: f"chemosolve.{module}"
    for module, names in {
        "linear": "Affine",
        "samples": "Samples",
        "model.exhibits": "Exhibits TuningCurve",
        "model.fitted": "Model",
        "model.columns": "ColumnReader Table",
        "model.structures": "StructureReader StructureDomain",
        "model.verdicts": "ClassRule ValueRule",
        "molecules.library": "Library SetIndex",
        "spectra.grid": "Grid",
        "spectra.kernel": "Similarities Whitening",
        "spectra.pipeline": "Pipeline",
        "spectra.stack": "Stack",
        "spectra.operations": "StandardNormalVariate ScatterCorrection AreaNormalisation Logarithm SquareRoot "
        "Scaling Filter BaselineRemoval Alignment",
        "validation.domain": "Components Domain",
    }.items()
    for name in names.split()
}


def to_plain(model: Model, checks: Samples, exhibits: Exhibits) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "model": encode(model),
        "checks": encode(checks),
        "answers": _answers(model, checks),
        "exhibits": encode(exhibits),
    }


def from_plain(stored: dict[str, Any], describer: Describer = in_this_process) -> Model:
    """Refuses a model that no longer gives its check samples the answers that it gave when it was made."""
    if stored["format"] > FORMAT:
        raise StoredModelError(f"it is in format {stored['format']}, from a newer release; this one reads {FORMAT}")
    model: Model = decode(stored["model"])
    then, now = stored["answers"], _answers(model, described(decode(stored["checks"]), describer))
    scale = np.abs(then).max(axis=0)
    scale[len(model.scores.intercept) :] = 10.0  # remoteness is of order 1, and a root of rounding near 0
    if not np.all(np.abs(now - then) <= _CHECK_TOLERANCE * scale):
        raise StoredModelError(
            "its check samples no longer give their stored results, so a library that it depends on has "
            "changed; restore the library versions on its card, or train it again"
        )
    return model


def _answers(model: Model, checks: Samples) -> Any:
    reading = model.reader.read(checks, model.reader.adapt(model.scores), explain=False)
    return np.hstack([reading.outputs, reading.remoteness])


def encode(value: Any) -> Any:
    if is_dataclass(value):
        assert type(value).__name__ in _TYPES
        return {"type": type(value).__name__} | {f.name: encode(getattr(value, f.name)) for f in fields(value)}
    if isinstance(value, tuple | list):
        return [encode(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def decode(value: Any) -> Any:
    if isinstance(value, dict) and "type" in value:
        parts = {name: decode(part) for name, part in value.items() if name != "type"}
        return getattr(import_module(_TYPES[value["type"]]), value["type"])(**parts)
    return tuple(map(decode, value)) if isinstance(value, list) else value
