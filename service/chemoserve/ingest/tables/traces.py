"""Traces in text, under any vendor's header."""

import re
from collections import Counter
from itertools import groupby, pairwise

import numpy as np

from chemoserve.ingest.documents import ReadingOptions, Trace, Traces
from chemoserve.ingest.tables import headings
from chemoserve.ingest.tables.sheets import Row
from chemosolve.arrays import Floats
from chemosolve.errors import DataError

FEWEST_POINTS = 3
_FEWEST_IN_SECTION = 10
_HEADER_LINES = 12
_DECLARED_POINTS = re.compile(r"(ofpoints|npoints|datapoints)$")


def _is_point(row: Row) -> bool:
    return 2 <= len(row.numbers) <= 3 and not np.isnan(row.numbers[0] + row.numbers[-1])


def find_traces(rows: list[Row], options: ReadingOptions) -> Traces | None:
    """The one rule for every vendor's export: a trace is a run of lines with a position and an intensity."""
    runs = [
        [index for index, _ in run] for is_point, run in groupby(enumerate(rows), lambda e: _is_point(e[1])) if is_point
    ]
    longest = max(map(len, runs), default=0)
    if longest < FEWEST_POINTS or (longest < _FEWEST_IN_SECTION and 2 * longest < len(rows) - _HEADER_LINES):
        return None
    runs = [run for run in runs if len(run) >= min(longest, _FEWEST_IN_SECTION)]
    traces = []
    for run in runs:
        header = rows[max(0, run[0] - _HEADER_LINES) : run[0]]
        if (trace := _trace(header, rows[run[0] : run[-1] + 1], options)) is None:
            return None
        # A number at the start of the next line, or data that go on after it, mean that the line is damaged.
        for neighbour, beyond in (run[-1] + 1, run[-1] + 2), (run[0] - 1, run[0] - 2):
            if 0 <= neighbour < len(rows):
                goes_on = 0 <= beyond < len(rows) and _is_point(rows[beyond]) and _continues(trace.x, rows[beyond])
                if goes_on or _continues(trace.x, rows[neighbour]):
                    raise DataError(
                        f"line {rows[neighbour].line}: is not a position and an intensity, like those around it"
                    )
        traces.append(trace)
    return Traces(traces, channels=True)


def _continues(x: Floats, row: Row) -> bool:
    """Is the row's first cell about where the next point would be, at either end?"""
    reach = 3.5 * np.median(np.abs(np.diff(x)))
    return bool(x.min() - reach < row.numbers[0] < x.min() or x.max() < row.numbers[0] < x.max() + reach)


def _trace(header: list[Row], body: list[Row], options: ReadingOptions) -> Trace | None:
    """None if the lines are rather a narrow table."""
    width = Counter(len(row.numbers) for row in body).most_common(1)[0][0]
    titles = header[-1].all_texts() if header and len(header[-1].numbers) == width else [""] * width
    columns = [column for column in range(width) if width == 2 or not headings.is_counter(titles[column])]
    if len(columns) != 2 or any(
        headings.describes(titles[column], options)
        for column in columns
        if titles[column].lower() not in ("y", "value")
    ):
        return None
    if odd := next((row for row in body if len(row.numbers) != width), None):
        raise DataError(f"line {odd.line}: has {len(odd.numbers)} cells, but the lines around it have {width}")
    if len(header) > 1 and _is_damaged_point(*header[-2:]):
        raise DataError(f"line {header[-1].line}: is not a position and an intensity, like those after it")
    if headings.names_axis(titles[columns[1]]) and not headings.names_axis(titles[columns[0]]):
        columns.reverse()
    x, y = np.array([row.numbers for row in body])[:, columns].T
    if len(np.unique(x)) < len(x):
        first = np.setdiff1d(np.arange(len(x)), np.unique(x, return_index=True)[1])[0]
        raise DataError(f"line {body[first].line}: the position {x[first]:g} appears a second time")
    for row in header:
        if len(row.numbers) == 2 and _DECLARED_POINTS.search(headings.plain(row.text(0))) and row.numbers[1] > len(x):
            raise DataError(f"line {row.line}: declares {row.numbers[1]:g} points, but {len(x)} follow")
    unit = headings.unit_in(titles[columns[0]])
    steps = np.abs(np.diff(np.sort(x)))
    jagged = np.mean([max(a, b) > 1.9 * min(a, b) for a, b in pairwise(steps.tolist())]) > 0.25
    return Trace(x, y, unit, peaks=bool(jagged) and unit not in ("min", "minutes", "s", "sec", "seconds"))


def _is_damaged_point(above: Row, row: Row) -> bool:
    """Is the row between the headings and the data, with an intensity but no position?"""
    under_headings = np.isnan(above.numbers).all() and headings.names_axis(above.text(0))
    return bool(under_headings and len(row.numbers) == len(above.numbers) > 1 and np.isfinite(row.numbers[-1]))
