"""Workbooks as the same kind of grid as delimited text."""

import io
import re
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree import ElementTree

from chemoserve import budget
from chemoserve.compression import unzip
from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.tables.sheets import (
    SAMPLED_CHARACTERS,
    SAMPLED_LINES,
    Row,
    Sheet,
    decimal_mark,
    to_numbers,
    without_empty_end,
)
from chemosolve.data.samples import listing
from chemosolve.errors import DataError

_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*+(?<!/)>""")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read(content: bytes, options: ReadingOptions, limit: int) -> Sheet:
    from python_calamine import CalamineWorkbook

    if content.startswith(b"PK"):
        _check_extent(unzip(content, limit))
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        sheets = {
            name: sheet
            for name in book.sheet_names
            if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height
        }
        if len(sheets) > 1 and options.sheet not in sheets:
            raise DataError(f"has the sheets {listing(list(sheets))}; name one in `sheet`")
        chosen = sheets.get(options.sheet or "") or next(iter(sheets.values()), None)
        if chosen is not None:
            budget.spend(budget.LINES, chosen.height)
            budget.spend(budget.VALUES, budget.TEXT_CELL * chosen.height * chosen.width)
        grid = [] if chosen is None else chosen.to_python(skip_empty_area=True)
        first_line = 1 + (chosen.start[0] if chosen and chosen.start else 0)
    typed = [cell for row in grid[:SAMPLED_LINES] for cell in row[:SAMPLED_CHARACTERS] if isinstance(cell, str)]
    decimal, rows = options.decimal or decimal_mark(typed), []
    for number, values in enumerate(grid, start=first_line):
        own = without_empty_end([_as_typed(value, decimal) for value in values])
        if own:
            rows.append(Row(number, to_numbers(own, decimal), _all_of(own)))
    return Sheet(rows, decimal)


def _all_of(cells: list[str]) -> Callable[[int], Sequence[str]]:
    return lambda _: cells


def _as_typed(value: Any, decimal: str) -> str:
    return repr(value).removesuffix(".0").replace(".", decimal) if isinstance(value, float) else str(value)


def _check_extent(members: dict[str, bytes]) -> None:
    """The library holds every cell between the first that is filled and the last, however few those are."""
    for name, xml in members.items():
        if name == "content.xml":
            _check_ods_extent(xml)
        elif cells := _FILLED_CELL.findall(xml):
            letters = max({column.upper() for column, _ in cells}, key=lambda column: (len(column), column))
            width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
            _check_cells(max(int(row) for _, row in cells), width)


def _check_ods_extent(xml: bytes) -> None:
    height = width = rows = 0
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag == f"{_ODS}table-row":
            columns, rows = 0, rows + int(element.get(f"{_ODS}number-rows-repeated", 1))
            for cell in element:
                columns += int(cell.get(f"{_ODS}number-columns-repeated", 1))
                if len(cell) or any("value" in name for name in cell.attrib):
                    height, width = rows, max(width, columns)
            element.clear()
        elif element.tag == f"{_ODS}table":
            _check_cells(height, width)
            height = width = rows = 0


def _check_cells(height: int, width: int) -> None:
    subject = f"a sheet whose cells reach row {height:,} and column {width:,}"
    budget.check(budget.VALUES, height * width, subject)
