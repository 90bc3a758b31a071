"""A model as a plain dict of arrays, numbers and strings, with check samples that guard its answers.

The names in `_TYPES` and their fields are the stored format. Changing one needs a new FORMAT and a migration.
"""

from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np

from chemosolve.errors import StoredModelError
from chemosolve.model.fitted import Model
from chemosolve.samples import Samples

FORMAT = 1
_CHECK_TOLERANCE = 1e-6

_TYPES = {
    name: f"chemosolve.{module}"
    for module, names in {
        "linear": "Affine",
        "samples": "Samples",
        "model.fitted": "Model",
        "model.columns": "ColumnReader Table",
        "model.structures": "StructureReader StructureDomain Library",
        "model.verdicts": "ClassRule ValueRule",
        "molecules.encoding": "Vocabulary Encoded Counts",
        "spectra.grid": "Grid",
        "spectra.pipeline": "Pipeline",
        "spectra.operations": "StandardNormalVariate ScatterCorrection AreaNormalisation Logarithm SquareRoot "
        "Scaling Filter BaselineRemoval Alignment",
        "validation.domain": "Components Domain",
    }.items()
    for name in names.split()
}


def to_plain(model: Model, checks: Samples) -> dict[str, Any]:
    return {"format": FORMAT, "model": _encode(model), "checks": _encode(checks), "answers": _answers(model, checks)}


def from_plain(stored: dict[str, Any]) -> Model:
    """Refuses a model that no longer gives its check samples the answers that it gave when it was made."""
    if stored["format"] > FORMAT:
        raise StoredModelError(f"it is in format {stored['format']}, from a newer release; this one reads {FORMAT}")
    model: Model = _decode(stored["model"])
    then, now = stored["answers"], _answers(model, _decode(stored["checks"]))
    scale = np.abs(then).max(axis=0)
    scale[len(model.scores.intercept) :] = 100.0  # remoteness is of order 1, and a root of rounding near 0
    if not np.all(np.abs(now - then) <= _CHECK_TOLERANCE * scale):
        raise StoredModelError(
            "its check samples no longer give their stored results, so a library that it depends on has "
            "changed; restore the library versions on its card, or train it again"
        )
    return model


def _answers(model: Model, checks: Samples) -> Any:
    reading = model.reader.read(checks, explain=False)
    scores = model.reader.adapt(model.scores).row_by_row(reading.features)
    return np.hstack([scores, reading.remoteness])


def _encode(value: Any) -> Any:
    if is_dataclass(value):
        assert type(value).__name__ in _TYPES
        return {"type": type(value).__name__} | {f.name: _encode(getattr(value, f.name)) for f in fields(value)}
    if isinstance(value, tuple | list):
        return [_encode(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any) -> Any:
    if isinstance(value, dict) and "type" in value:
        parts = {name: _decode(part) for name, part in value.items() if name != "type"}
        return getattr(import_module(_TYPES[value["type"]]), value["type"])(**parts)
    return tuple(map(_decode, value)) if isinstance(value, list) else value
