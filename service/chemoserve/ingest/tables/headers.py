"""The lines above a table's samples: groups of headings, the headings, and their units."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.tables import headings
from chemoserve.ingest.tables.blocks import FEWEST_POINTS
from chemoserve.ingest.tables.sheets import Row, ask_decimal, could_be_thousands, to_numbers
from chemosolve.arrays import Floats
from chemosolve.data.cells import read_cell

_MOST_LINES = 4  # beside the headings
_SAMPLED_ROWS = 10
# What stands under the heading of a column of text, on a line of units or of Orange's types and roles.
_NO_NAME = re.compile(r"units?|text|string|discrete|class|meta|ignore|[dsmi]|")
_NUMBERED = re.compile(r"(\D*+)(\d++(?:[.,]\d++)?+)((?:\D*+|\s*+[(\[]?(?:cm\^?-1|1/cm)[)\]]?))")
_FEWEST_NUMBERED = 8
_LOWEST_UNNAMED = 100  # below it, V1 to V60 and C14 to C24 are names


@dataclass(frozen=True)
class Header:
    line: int
    titles: list[str]
    positions: Floats  # on the axis; NaN for a heading that is none
    unit: str | None
    body: list[Row]
    notes: list[str]
    unmeasured: list[int]  # columns that the header itself sets apart from the measurements


def read_header(rows: list[Row], options: ReadingOptions, decimal: str) -> Header:
    line, titles, positions, first, notes = rows[0].line, rows[0].all_texts(), rows[0].numbers, 1, []
    unmeasured: list[int] = []
    while first < min(len(rows) - 1, 1 + _MOST_LINES):
        row, below = rows[first], rows[first + 1 : first + 1 + _SAMPLED_ROWS]
        if _has_headings(row, titles, below, options):
            line, titles = row.line, _joined(titles, row.all_texts())
            positions = to_numbers(titles, decimal)
        elif _has_units(row, titles, below, decimal):
            notes.append(f"line {row.line} was read as the units or types of the columns")
            unmeasured += [column for column, cell in enumerate(row.all_texts()) if cell in ("class", "meta", "ignore")]
        else:
            break
        first += 1
    if grouped := [titles[c] for c in np.flatnonzero(np.isnan(positions)).tolist() if could_be_thousands(titles[c])]:
        # The samples' own decimal marks show what the headings' other mark is.
        if not (options.decimal or any(np.any(row.numbers % 1 > 0) for row in rows[first : first + _SAMPLED_ROWS])):
            raise ask_decimal(grouped[0])
        positions = to_numbers(titles, decimal, stated=True)
    unit = headings.unit_in(titles[0])
    may_be_axis = options.kind in (None, "spectra") and not options.descriptor_columns
    if may_be_axis and np.isfinite(positions).sum() < FEWEST_POINTS and (axis := axis_in_words(titles, options)):
        positions, unit = axis
        named = [titles[column] for column in np.flatnonzero(np.isfinite(positions))]
        notes.append(f"the headings {named[0]} to {named[-1]} were read as an axis")
    return Header(line, titles, positions, unit, rows[first:], notes, unmeasured)


def _numeric_columns(rows: list[Row]) -> set[int]:
    return {column for row in rows for column in np.flatnonzero(np.isfinite(row.numbers)).tolist()}


def _has_headings(row: Row, above: list[str], below: list[Row], options: ReadingOptions) -> bool:
    """Is the line above only one of groups, such as "Details" and "Results"?"""
    if np.isfinite(to_numbers(above)).sum() >= FEWEST_POINTS or np.isfinite(row.numbers[0]):
        return False
    cells, numbers = row.all_texts(), row.numbers[np.isfinite(row.numbers)]
    roles_below, roles_above = (
        headings.describing([cell for cell in line if cell[:1].isalpha()], options) for line in (cells, above)
    )
    is_grouped = "" in above[1:] or len(set(above)) < len(above) or len(above) < len(cells) - 1
    if len(numbers):
        is_axis = len(numbers) >= FEWEST_POINTS and len(set(np.sign(np.diff(numbers)))) == 1
        has_id = "id" in map(headings.usual_role, roles_below)
        return is_axis and is_grouped and (has_id or (not cells[0] and bool(roles_above)))
    if roles_below and (not roles_above or (is_grouped and len(roles_below) > 1)):
        return is_grouped or bool(_numeric_columns(below))
    # Under a heading that spans several columns, the line tells them apart.
    spans = [
        (cells[column - 1], cells[column])
        for column in _numeric_columns(below)
        if 0 < column < len(cells) and (column >= len(above) or above[column] in ("", above[column - 1]))
    ]
    return bool(spans) and all(left != cell and read_cell(cell) is None for left, cell in spans)


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """The lower headings; where they repeat, as "area" does under each compound, with the upper ones."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    groups = headings.filled(group for group, _ in pairs)
    named = [cell for cell in lower if cell]
    repeats = len(set(named)) < len(named)
    return [
        f"{group} {cell}".strip()
        if repeats and cell not in ("", group) and not headings.usual_role(cell)
        else cell or own
        for group, (own, cell) in zip(groups, pairs, strict=True)
    ]


def _has_units(row: Row, titles: list[str], below: list[Row], decimal: str) -> bool:
    """A sample without any number still has a name, or says that nothing was measured or found."""
    if np.isfinite(row.numbers).any() or not (numeric := _numeric_columns(below)):
        return False
    cells = row.all_texts()
    measured = [cell for column, cell in enumerate(cells) if column in numeric]
    worded = [
        (cell, title) for column, (cell, title) in enumerate(zip(cells, titles, strict=False)) if column not in numeric
    ]
    if not all(cell == title or _NO_NAME.fullmatch(headings.plain(cell)) for cell, title in worded):
        return False
    says_nothing = [not headings.plain(cell) or read_cell(cell, decimal) is None for cell in measured]
    if any(cell[:1].isdigit() and not cell.startswith("1/") for cell in measured) or not all(says_nothing):
        return False
    return bool(worded) or any(read_cell(cell, decimal) is None for cell in measured)


def axis_in_words(titles: list[str], options: ReadingOptions) -> tuple[Floats, str | None] | None:
    """Headings such as X1100, band740 or "400 nm": each one's position, and their unit."""
    alike: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    for column, title in enumerate(titles):
        if parts := _NUMBERED.fullmatch(title):
            alike[parts[1], parts[3]][column] = float(parts[2].replace(",", "."))
    axes = []
    for (prefix, suffix), own in alike.items():
        unit = headings.unit_in(suffix.strip(" _()[]")) or headings.unit_in(prefix.strip(" _."))
        if _is_axis(np.array(list(own.values())), unit, options):
            axes.append((own, unit))
    if len(axes) != 1:
        return None
    positions, (own, unit) = np.full(len(titles), np.nan), axes[0]
    positions[list(own)] = list(own.values())
    return positions, unit


def _is_axis(values: Floats, unit: str | None, options: ReadingOptions) -> bool:
    """Numbered compounds, such as PCB101 and PCB118, are not evenly spaced."""
    steps = np.diff(np.sort(values))
    if len(values) < FEWEST_POINTS or not steps.all():
        return False
    if options.kind == "spectra" or (unit is not None and unit.startswith(("nm", "cm", "1/cm"))):
        return True
    usual = np.median(steps)
    is_even = np.mean((steps >= usual / 2) & (steps <= 2 * usual)) > 0.9
    is_position = unit is not None or values.min() >= _LOWEST_UNNAMED or np.any(values % 1)
    return bool(len(values) >= _FEWEST_NUMBERED and is_even and is_position)
