"""Results as tensors. What a result leaves null is an empty string, or NaN."""

from typing import Any

import numpy as np

from chemosolve.model.model import Model
from chemosolve.model.predictions import Predictions

TensorType = tuple[str, list[int]]  # datatype and shape, in which -1 is the number of rows


def offered(model: Model) -> dict[str, TensorType]:
    """`classes` and `targets` name the columns of the others."""
    offers = {
        name: ("BYTES", [-1]) if isinstance(output, list) else ("FP64", [-1, *output.shape[1:]])
        for name, output in model.empty_outputs.items()
    }
    return offers | {model.decision.names_are: ("BYTES", [len(model.decision.names)])}


def contents(found: Predictions) -> dict[str, tuple[list[int], Any]]:
    """The shape of each, and its items in row-major order."""
    return {
        name: ([len(own)], [text or "" for text in own]) if isinstance(own, list) else (list(own.shape), np.ravel(own))
        for name, own in (found.outputs() | {found.decision.names_are: [*found.decision.shown_names]}).items()
    }
