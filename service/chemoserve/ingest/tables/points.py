"""Two columns as a trace: its blank ends, its repeated positions, and whether it is a curve or a list of peaks."""

import re

import numpy as np

from chemoserve.errors import AmbiguousError, Question
from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.tables import vocabulary
from chemoserve.ingest.tables.blocks import FEWEST_POINTS
from chemoserve.ingest.tables.sheets import Row, ask_decimal, could_be_thousands
from chemosolve.arrays import Floats
from chemosolve.errors import DataError

_BLANKED = re.compile(r"#?(nan|n[./]?a\.?)|[+-]?inf(inity)?|null|-+|\*+|-?1[.,]#\w+", re.IGNORECASE)
_FEWEST_TO_JUDGE = 20  # points, below which a smooth course or even steps may be chance
_FEWEST_IN_CYCLES = 100
_SMOOTH = 0.7  # correlation between neighbouring intensities
_JUMP = 1.9  # ratio of neighbouring steps


def measured_span(body: list[Row], x: Floats, y: Floats, column: int) -> slice:
    """Without the points that were blanked at either end. A last line that is just short may have been cut off."""
    present = np.flatnonzero(np.isfinite(y))
    if len(present) < FEWEST_POINTS:
        raise not_a_point(body[int(np.isnan(y).argmax())], column)
    span = slice(int(present[0]), int(present[-1]) + 1)
    may_be_empty = span.start > 0 or span.stop < len(body) - 1
    for index in *range(span.start), *range(span.stop, len(body)):
        cell = body[index].text(column)
        if not (_BLANKED.fullmatch(cell) if cell else may_be_empty or np.isnan(x[index])):
            raise not_a_point(body[index], column)
    return span


def not_a_point(row: Row, column: int = 0) -> DataError:
    if could_be_thousands(cell := row.text(column)) and np.isnan(row.numbers[column]):
        return ask_decimal(cell)
    return DataError(f"line {row.line}: is not a position and an intensity, like those around it")


def merge_repeats(body: list[Row], x: Floats, y: Floats, notes: list[str]) -> tuple[Floats, Floats]:
    """Where the ranges of a stitched spectrum meet or overlap, a position gets the mean of its intensities."""
    _, firsts, places, counts = np.unique(x, return_index=True, return_inverse=True, return_counts=True)
    if len(firsts) == len(x):
        return x, y
    second = np.setdiff1d(np.arange(len(x)), firsts)[0]
    if 5 * len(firsts) < 4 * len(x):
        raise DataError(f"line {body[second].line}: the position {x[second]:g} appears a second time")
    notes.append("where a position appears more than once, the mean of its intensities was used")
    order = np.argsort(firsts)
    return x[firsts[order]], (np.bincount(places, y) / counts)[order]


def smoothness(y: Floats) -> float:
    """About the correlation between neighbours: near 1 along a curve, and near 0 for unrelated numbers."""
    y = y[np.isfinite(y)]
    if len(y) < FEWEST_POINTS or y.min() == y.max():
        return 1.0
    y = y / np.abs(y).max()
    return float(1 - np.mean(np.diff(y) ** 2) / (2 * y.var()))


def is_regular(x: Floats) -> bool:
    """Could a scan have these positions, given that they may be rounded and a few may be missing?"""
    steps = np.diff(np.unique(x))
    if len(steps) < 2:
        return True
    ratios = np.maximum(steps[1:], steps[:-1]) / np.minimum(steps[1:], steps[:-1])
    if np.mean(ratios > (_JUMP if len(x) >= _FEWEST_TO_JUDGE else 1.25)) <= 0.25:
        return True
    if len(x) >= _FEWEST_IN_CYCLES and np.percentile(steps, 95) <= 3 * np.percentile(steps, 5):
        return True  # a detector that goes round scans of unequal length
    last_digit = next((10.0**-n for n in range(7) if np.allclose(x, x.round(n), rtol=0, atol=1e-9)), 0.0)
    return bool(np.ptp(steps) <= 1.001 * last_digit or np.mean(np.isclose(steps, steps.min())) >= 0.6)


def is_peak_list(x: Floats, y: Floats, unit: str | None, heading: str, options: ReadingOptions) -> bool:
    """Uneven steps alone do not make a list of peaks: a curve's positions may be rounded, or thinned out."""
    if options.trace_kind or options.bin_width:
        return options.trace_kind != "curve"
    role = vocabulary.role(heading)
    if role == "peak" and (len(x) < _FEWEST_TO_JUDGE or not is_regular(x)):
        return True
    if (unit or options.axis_unit or "").casefold() == "m/z":
        steps = np.diff(np.unique(x))
        return not is_regular(x) or bool(len(steps) and np.median(steps) > 0.9 and np.ptp(steps) > 0.01)
    is_smooth = len(x) >= _FEWEST_TO_JUDGE and smoothness(y) > _SMOOTH
    if role == "result" or is_smooth or is_regular(x):
        return False
    raise AmbiguousError(
        "its positions are unevenly spaced, and nothing says whether it is a curve or a list of peaks; "
        "say which in `trace_kind`",
        Question("trace_kind", ("curve", "peaks")),
    )
