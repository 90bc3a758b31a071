"""Text whose numbers do not stand in columns of their own: intensities alone, or numbers cut in two at a comma."""

from dataclasses import replace

import numpy as np

from chemoserve.errors import AmbiguousError, Question
from chemoserve.ingest.documents import ReadingOptions, Trace, Traces
from chemoserve.ingest.tables import statements, vocabulary
from chemoserve.ingest.tables.blocks import FEWEST_POINTS, Block
from chemoserve.ingest.tables.sheets import Row, Sheet
from chemosolve.errors import DataError

_LONGEST_HEADER = 100  # lines
_ASP_HEADER = 6  # numbers: the count, the first and the last wavenumber, and three settings
_NO_AXIS = "holds intensities without an axis; export it with a column of positions, such as wavelengths or times"


def read_one_column(sheet: Sheet, options: ReadingOptions) -> Traces | None:
    """The axis has to come from the header. None if the sheet is something else."""
    rows, start = sheet.rows, len(sheet.rows)
    while start and len(rows[start - 1].numbers) == 1 and np.isfinite(rows[start - 1].numbers[0]):
        start -= 1
    if len(rows) - start < max(FEWEST_POINTS, start / 10) or start > _LONGEST_HEADER:
        return None
    if sum(len(row.numbers) > 1 and np.isfinite(row.numbers[0]) for row in rows[:start]) >= FEWEST_POINTS:
        return None  # a trace, whose last points are blank
    block, y = Block(rows[:start], rows[start:], []), np.array([row.numbers[0] for row in rows[start:]])
    if not start and y[0] == len(y) - _ASP_HEADER >= FEWEST_POINTS and y[1] != y[2]:
        return Traces([Trace(np.linspace(y[1], y[2], len(y) - _ASP_HEADER), y[_ASP_HEADER:], "cm-1")])
    first = statements.number(block, sheet.decimal, "firstx", "xstart", "startx", "xfirst")
    last = statements.number(block, sheet.decimal, "lastx", "xend", "endx", "xlast")
    if abs(last - first) > 0 and statements.number(block, sheet.decimal, *statements.COUNTS) >= len(y):
        statements.check_count(block, sheet.decimal)
        unit, intensity_unit = statements.axis_unit(block, 0, sheet.decimal), statements.intensity_unit(block)
        return Traces([Trace(np.linspace(first, last, len(y)), y, unit, intensity_unit=intensity_unit)])
    title = rows[0].text(0)
    is_descriptor = start == 1 and len(title.split()) <= 3 and vocabulary.role(title) not in ("raw", "result")
    if start and options.kind is None and (is_descriptor or len(rows[start - 1].numbers) > 1 == start):
        return None
    raise DataError(_NO_AXIS)


def rejoined(sheet: Sheet, options: ReadingOptions) -> Sheet:
    """700,25,0,113 is a position and an intensity, if commas are both the separator and the decimal mark."""
    rows = sheet.rows
    start = next((index for index, row in enumerate(rows[:_LONGEST_HEADER]) if len(row.numbers) == 4), len(rows))
    body = rows[start:]
    if len(body) < FEWEST_POINTS or not all(_is_cut(row) for row in body):
        return sheet
    has_two_headings = start > 0 and len(rows[start - 1].numbers) == 2
    if not (has_two_headings or options.decimal == ","):
        if options.decimal is None and any(len(cell := row.text(3)) > 1 and cell[0] == "0" for row in body):
            raise AmbiguousError(
                "its commas may be decimal marks as well as separators; say which mark is the `decimal` one",
                Question("decimal", (",", ".")),
            )
        return sheet
    return replace(sheet, rows=rows[:start] + [_joined(row) for row in body])


def _is_cut(row: Row) -> bool:
    if len(row.numbers) != 4 or np.isnan(row.numbers).any():
        return False
    cells = row.all_texts()
    return all(cell.removeprefix("-").isdigit() for cell in cells[::2]) and all(map(str.isdigit, cells[1::2]))


def _joined(row: Row) -> Row:
    cells = ["{}.{}".format(*row.texts(pair)) for pair in ((0, 1), (2, 3))]
    return replace(row, numbers=np.array([float(cell) for cell in cells]), cells=lambda _: cells)
