"""Results as tensors. What a result leaves null is an empty string, or NaN."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chemosolve.model.fitted import Model
from chemosolve.model.results import Result
from chemosolve.model.verdicts import ClassRule

Layout = tuple[str, list[int]]  # datatype and shape, in which -1 is the number of rows
_TEXT: Layout = "BYTES", [-1]


def offered(model: Model) -> dict[str, Layout]:
    """`classes` and `targets` name the columns of the others."""
    if isinstance(model.rule, ClassRule):
        k = len(model.rule.classes)
        own = {"label": _TEXT, "estimate": _TEXT, "probabilities": ("FP64", [-1, k]), "classes": ("BYTES", [k])}
    else:
        k = len(model.rule.names)
        values = "FP64", [-1, k]
        own = {"value": values, "estimate": values, "interval": ("FP64", [-1, k, 2]), "targets": ("BYTES", [k])}
    own |= {"status": _TEXT, "notes": _TEXT, "error": _TEXT}
    if model.reader.kind == "smiles":
        own["smiles"] = _TEXT
    if model.projection is not None:
        own["coordinates"] = "FP64", [-1, len(model.projection.coef)]
    return own


def content(name: str, layout: Layout, model: Model, results: Sequence[Result]) -> tuple[list[int], Any]:
    """The shape, and the items in row-major order."""
    datatype, shape = layout
    if name in ("classes", "targets"):
        return shape, sorted(model.rule.classes) if isinstance(model.rule, ClassRule) else list(model.rule.names)
    shape, entries = [len(results), *shape[1:]], [getattr(result, name) for result in results]
    if datatype == "BYTES":
        return shape, ["; ".join(entry) if name == "notes" else entry or "" for entry in entries]
    values = np.full(shape, np.nan)
    for row, entry in enumerate(entries):
        if entry is not None:
            values[row] = list(entry.values()) if isinstance(entry, dict) else entry
    return shape, values.ravel()
