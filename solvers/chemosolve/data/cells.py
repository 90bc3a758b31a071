"""Cells of a descriptor table that hold no number: not measured, or below a limit.

Both are NaN. That of a cell below a limit carries the limit in its spare bits, as R's NA carries its mark. So the rows
stay one array, and the cell survives whatever copies, reorders, stores or hashes them.
"""

import re
import unicodedata
from functools import lru_cache

import numpy as np

from chemosolve.arrays import Floats

UNSTATED = np.inf  # the limit of "<LOD"
_BELOW = 0x7FFC0000  # the upper half of such a NaN; the lower half is the limit in single precision
_LONGEST = 40  # characters
_NOT_MEASURED = re.compile(r"[-\u2013\u2014]*|#?n[./]?[am]\.?|nan|null|not(measured|analy[sz]ed)")
_BELOW_UNSTATED = re.compile(
    r"(<|<=|≤|below|b)(l?lo[dq]|m?[dqr]l|l[dq])|lo[dq]|<|n[./]?[dq]\.?|b\.d\.(l\.?)?|notdetected"
)
_BELOW_STATED = re.compile(r"(?:<|<=|≤)([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)")
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def below(limit: float = UNSTATED) -> float:
    return float(np.uint64(_BELOW << 32 | int(np.float32(limit).view(np.uint32))).view(np.float64))


def limits(X: Floats) -> Floats:
    """That of each cell which is below one, and NaN for all others."""
    bits = np.ascontiguousarray(X, dtype=np.float64).view(np.uint64)
    found, marked = np.full(X.shape, np.nan), bits >> 32 == _BELOW
    found[marked] = bits[marked].astype(np.uint32).view(np.float32)
    return found


def read_cell(text: str, decimal: str = ".") -> float | None:
    """The NaN that a lab's way of writing stands for, if it is one. A limit may have either decimal mark."""
    return _read(text, decimal) if len(text) <= _LONGEST else None


@lru_cache(maxsize=1024)
def _read(text: str, decimal: str) -> float | None:
    text = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    if _NOT_MEASURED.fullmatch(text):
        return np.nan
    if _BELOW_UNSTATED.fullmatch(text):
        return below()
    if not (stated := _BELOW_STATED.fullmatch(text)):
        return None
    if decimal not in stated[1] and _COULD_BE_THOUSANDS.fullmatch(stated[1]):
        return None
    limit = float(stated[1].replace(",", "."))
    return below(limit) if abs(limit) <= float(np.finfo(np.float32).max) else None


def describe_cell(limit: float) -> str:
    return "has no value" if np.isnan(limit) else "is below the limit" if limit == UNSTATED else f"is below {limit:g}"
