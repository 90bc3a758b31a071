"""Telling what a grid holds: traces, or a table with its samples in rows or in columns."""

from dataclasses import replace

import numpy as np

from chemoserve import budget
from chemoserve.errors import AmbiguousError, Question
from chemoserve.ingest.documents import Document, ReadingOptions
from chemoserve.ingest.tables import extraction, headings, vocabulary
from chemoserve.ingest.tables.bare_numbers import read_one_column, rejoined
from chemoserve.ingest.tables.blocks import FEWEST_POINTS
from chemoserve.ingest.tables.extraction import counts_up, first_column, is_monotonic
from chemoserve.ingest.tables.long_form import read_long_form
from chemoserve.ingest.tables.points import smoothness
from chemoserve.ingest.tables.sheets import Row, Sheet
from chemoserve.ingest.tables.single_exports import without_calibrations, without_settings
from chemoserve.ingest.tables.traces import find_traces
from chemosolve.arrays import Floats
from chemosolve.errors import DataError

_SURELY_AN_AXIS = 3  # times as many rows as columns; fewer sorted numbers may just be a sorted descriptor
_SUMMARIES = ("total", "sum", "mean", "average", "stdev")
_PLACES = ("id", "X", "Y")  # as the first two columns of a map are called, once it is a table
_FEWEST_UNDER_ID = 30  # points; fewer whole numbers under a heading such as "Sample" are lab numbers
_ROUGH = 0.4  # correlation between neighbouring lines, below which they are no curve
_SURELY_SMOOTH = 0.9


@np.errstate(over="ignore", invalid="ignore")  # numbers too large to be measured are refused later, by name
def interpret(sheet: Sheet, options: ReadingOptions) -> Document:
    if not sheet.rows:
        raise DataError("is empty")
    may_be_traces = options.orientation != "rows" and options.kind in (None, "spectra")
    if may_be_traces:
        sheet = rejoined(sheet, options)
        for read in read_one_column, read_long_form, find_traces:
            if document := read(sheet, options):
                return document
    rows, remarks = _without_margins(sheet.rows)
    budget.spend(budget.ROWS, np.isnan(rows[0].numbers).sum())  # headings in words
    across = options.orientation == "columns" or (options.orientation is None and _is_in_columns(rows, options))
    table = (extraction.in_columns if across else extraction.in_rows)(rows, options, sheet.decimal)
    if table.names and not (options.kind or options.orientation or across) and _are_points(rows, table.names):
        raise AmbiguousError(
            "its lines look like the points of spectra, but some positions, names or labels are not like those around "
            "them; mend these or, if each line is a sample, set `kind` to descriptors",
            Question("kind", ("descriptors",)),
        )
    is_unnamed = table.axis is None and table.names is None and len(table.fields) <= 1 and len(table.rows[0]) > 1
    if is_unnamed and not (options.kind or options.orientation) and len(table.rows) > 20 > 4 * len(table.rows[0]):
        raise _ask_orientation()  # so many short lines without headings may be the points of one spectrum
    if across and table.axis is not None and len(table.faults) > max(2, len(table.rows) / 2):
        raise DataError(f"most of its columns cannot be read as spectra; {table.faults[min(table.faults)].reason}")
    if table.axis is not None and not across and _is_map(rows):
        table = replace(table, fields={title: cells for title, cells in table.fields.items() if title not in _PLACES})
    if across and table.axis is not None and len(table.rows) == 1:
        table = without_settings(table, [row.text(0) for row in rows[: first_column(rows)[0]]], options)
    notes = table.notes + [f"line {row.line} was left out as a remark or total" for row in remarks]
    table = replace(table, notes=notes)
    return table if across else without_calibrations(table, options)


def _without_margins(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The table without the narrow titles above it; and the sentences and totals below it."""
    usual = np.median([len(row.numbers) for row in rows[len(rows) // 2 :]])
    first, last = next(index for index, row in enumerate(rows) if len(row.numbers) > usual / 2), len(rows)
    while usual > 1 and last > first + 1 and _is_remark(rows[last - 1]):
        last -= 1
    return rows[first:last], rows[last:]


def _is_remark(row: Row) -> bool:
    title = row.text(0)
    return headings.plain(title) in _SUMMARIES or (len(row.numbers) == 1 and len(title.split()) > 2)


def _is_in_columns(rows: list[Row], options: ReadingOptions) -> bool:
    titles, (start, column), along_top = rows[0].all_texts(), first_column(rows), rows[0].numbers[1:]
    if headings.describing([titles[1 + index] for index in np.flatnonzero(np.isnan(along_top))], options):
        return False
    below_corner = [row.text(0) for row in rows[1:4]]
    if headings.named(below_corner, options) or {"label", "group"} & set(map(headings.usual_role, below_corner)):
        return True
    if options.kind in ("descriptors", "smiles") or not is_monotonic(column[np.isfinite(column)]):
        return False
    if start > 1 or (start == 1 and headings.names_axis(titles[0])):
        return True
    is_id = headings.usual_role(titles[0]) == "id" or headings.is_counter(titles[0]) or headings.is_numbering(titles[0])
    if is_monotonic(along_top):
        if start == 1 and (is_id or counts_up(column) != counts_up(along_top)):
            return counts_up(along_top) and not counts_up(column) and not is_id
        if start == 0 and not is_monotonic(rows[0].numbers):
            return True
        if start == 1 and _is_series(column, along_top):
            return False
        raise _ask_orientation()
    if options.kind == "spectra" or start == 0:
        return True
    if headings.numbers_samples(titles[0]) and headings.plain(titles[0]) != "sample" and not np.any(column % 1):
        # Such a heading, and "Sample" above all, may also be the title of the line of ids.
        if not _are_curves(column, rows[1:]):
            return False
        if abs(column[1] - column[0]) == 1:
            raise _ask_orientation()
    if counts_up(column) or (is_id and _are_lab_numbers(column, rows[1:])):
        return False
    steps, has_no_corner = (
        np.abs(np.diff(column[np.isfinite(column)])),
        not titles[0] or len(titles) < len(rows[1].numbers),
    )
    is_even = steps.max() < 1.5 * steps.min()
    if is_even and (has_no_corner or len(column) >= _SURELY_AN_AXIS * len(titles) or np.any(column % 1)):
        return True
    raise _ask_orientation()


def _are_points(rows: list[Row], names: list[str]) -> bool:
    """Are the descriptors just a signal and its axis, which leads the table or runs on under one name?"""
    titles, roles = rows[0].all_texts(), set(map(vocabulary.role, names[:_FEWEST_UNDER_ID]))
    if not roles <= {"axis", "raw", "result", "peak"} or roles == {"axis"} or len(rows) <= FEWEST_POINTS:
        return False
    is_scanned = any(vocabulary.role(name) == "axis" and not vocabulary.is_time(name, None) for name in names)
    if vocabulary.role(titles[0]) == "axis":
        return len(names) == 1 and titles[0] not in names
    return is_scanned and FEWEST_POINTS * len({row.text(0) for row in rows[1:]}) <= len(rows)


def _is_map(rows: list[Row]) -> bool:
    """Do two coordinates, which are neither ids nor values to learn, stand before each spectrum?"""
    if rows[0].texts([0, 1]) not in (["", ""], ["X", "Y"]) or not np.isfinite(rows[0].numbers[2:]).all():
        return False
    places = np.array([np.resize(row.numbers[:2], 2) for row in rows[1:]])
    return bool(np.isfinite(places).all()) and all(len(np.unique(along)) < len(along) for along in places.T)


def _is_series(column: Floats, along_top: Floats) -> bool:
    """Are these a few times of measurement, beside a much longer axis?"""
    steps, may_be_ids = np.abs(np.diff(column)), np.all(np.diff(along_top) == 1)
    is_even = np.ptp(steps) <= 1e-3 * steps.max()
    return len(along_top) >= _SURELY_AN_AXIS * len(column) and bool(column[0] == 0 and not (is_even and may_be_ids))


def _are_curves(column: Floats, body: list[Row]) -> bool:
    """Do the numbers at both ends of the lines run smoothly, along even steps?"""
    if len(body) < _FEWEST_UNDER_ID or np.ptp(np.diff(column)) or counts_up(column):
        return False
    ends = np.array([row.numbers[[1, -1]] for row in body if len(row.numbers) > 1]).reshape(-1, 2)
    return all(np.isfinite(along).all() and smoothness(along) > _SURELY_SMOOTH for along in ends.T)


def _are_lab_numbers(column: Floats, body: list[Row]) -> bool:
    beside = np.array([row.numbers[1] for row in body if len(row.numbers) > 1])
    is_short_list = len(body) < _FEWEST_UNDER_ID and len(body[0].numbers) == 2
    return not np.any(column % 1) and (is_short_list or smoothness(beside) < _ROUGH)


def _ask_orientation() -> AmbiguousError:
    return AmbiguousError(
        "it is not clear whether the samples are its rows or its columns; say which in `orientation`",
        Question("orientation", ("rows", "columns")),
    )
