"""The runs of numbers in an export, each with what the lines above it say."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from chemoserve import budget
from chemoserve.ingest.tables import headings, vocabulary
from chemoserve.ingest.tables.sheets import Row
from chemosolve.arrays import Floats

FEWEST_POINTS = 3
_FEWEST_IN_SECTION = 10
_USUAL_HEADER, _LONGEST_HEADER = 12, 100  # lines
_NARROW = 3  # columns
_LINES_PER_BLOCK = 100  # that take as long to read
_STATEMENT = re.compile(r"([^=:\t]{1,40})[=:\t][=:\t ]*+([^\t]*+)")
_SECTION = re.compile(r"\[([^\[\]]{1,200})\]")


@dataclass(frozen=True)
class Block:
    header: list[Row]
    body: list[Row]
    after: list[Row]  # the two lines that follow
    before: Row | None = None  # a line of numbers that only one line parts from the body

    @cached_property
    def width(self) -> int:
        return Counter(len(row.numbers) for row in self.body if len(row.numbers) > 1).most_common(1)[0][0]

    def column(self, index: int) -> Floats:
        return np.array([row.numbers[index] if index < len(row.numbers) else np.nan for row in self.body])

    def columns(self, indices: list[int]) -> Floats:
        """Of the shape (columns, lines)."""
        width = max(indices) + 1
        budget.check(budget.VALUES, width * len(self.body))  # short lines are filled up
        values = np.full((len(self.body), width), np.nan)
        for line, row in zip(values, self.body, strict=True):
            line[: len(row.numbers)] = row.numbers[:width]
        return values.T[indices]

    @cached_property
    def _statements(self) -> dict[str, str]:
        lines = ("\t".join(row.texts(range(min(len(row.numbers), 2)))) for row in self.header)
        return {headings.plain(found[1]): found[2].strip() for found in map(_STATEMENT.match, lines) if found}

    def stated(self, *keys: str) -> str | None:
        """The value in a line of the header such as "X Units: nm", whose key is then "xunits"."""
        return next(filter(None, map(self._statements.get, keys)), None)

    @property
    def section(self) -> str | None:
        """The last line of the header that is a name in square brackets."""
        lone = (row.text(0) for row in reversed(self.header) if len(row.numbers) == 1)
        return next((found[1] for found in map(_SECTION.fullmatch, lone) if found), None)


def find_blocks(rows: list[Row]) -> list[Block]:
    """Beside traces, short runs are part of the header, and wide ones are reports such as a table of peaks."""
    spans = [_trimmed(rows, *span) for span in _runs(rows)]
    longest = max((end - start for start, end in spans), default=0)
    if longest < FEWEST_POINTS or (longest < _FEWEST_IN_SECTION and 2 * longest < len(rows) - _USUAL_HEADER):
        return []
    blocks, previous = list[Block](), 0
    for start, end in spans:
        if end - start >= min(longest, _FEWEST_IN_SECTION):
            budget.spend(budget.LINES, _LINES_PER_BLOCK * bool(blocks))
            before = rows[start - 2] if start > 1 and _is_point(rows[start - 2]) else None
            header = rows[max(previous, start - _LONGEST_HEADER) : start]
            blocks.append(Block(header, rows[start:end], rows[end : end + 2], before))
            previous = end
    return [block for block in blocks if block.width <= _NARROW] or blocks


def _is_point(row: Row) -> bool:
    numbers = row.numbers
    return len(numbers) > 1 and not (math.isnan(numbers[0]) or (math.isnan(numbers[1]) and math.isnan(numbers[-1])))


def _runs(rows: list[Row]) -> list[tuple[int, int]]:
    """Of lines that begin with a number, or with the empty cells of a trace that ended before those beside it."""
    runs, start = [], 0
    for index, row in enumerate(rows):
        if math.isnan(row.numbers[0]) and (index - start < FEWEST_POINTS or row.text(0) or _count(row) < 2):
            runs.append((start, index))
            start = index + 1
    return [(start, end) for start, end in (*runs, (start, len(rows))) if end - start >= FEWEST_POINTS]


def _count(row: Row) -> int:
    return int(np.isfinite(row.numbers).sum())


def _trimmed(rows: list[Row], start: int, end: int) -> tuple[int, int]:
    """Without the lines of a header or a footer that happen to begin with a number."""
    points = [index for index in range(start, end) if _is_point(rows[index])]
    if len(points) < 2:
        return start, start
    usual = _count(rows[points[len(points) // 2]])
    first, last = next(index for index in points if _count(rows[index]) == usual), points[-1]
    x = np.array([rows[index].numbers[0] for index in points if index >= first])
    reach = reach_of(x)
    while first > start and 0 < abs(rows[first - 1].numbers[0] - rows[first].numbers[0]) <= reach:
        first -= 1
    while last + 1 < end and (
        math.isnan(position := rows[last + 1].numbers[0]) or 0 < abs(position - rows[last].numbers[0]) <= reach
    ):
        last += 1
        reach = math.inf if math.isnan(position) else reach
    while last + 1 < end and math.isnan(rows[last].numbers[0]):
        last += 1
    return first, last + 1


def reach_of(x: Floats) -> float:
    """How far beyond the end of an axis its next point may be."""
    return 3.5 * float(np.median(np.abs(np.diff(x)))) if len(x) > 1 else 0.0


@dataclass(frozen=True)
class Heads:
    """Each list has a cell for each column of the block, or more if the last columns are empty."""

    titles: list[str]
    units: list[str]
    above: list[list[str]]  # the other lines that run along the columns
    is_plain: bool  # the titles stand as they were typed, and there is no line of units


def heads_of(block: Block) -> Heads:
    width, lines, corner = block.width, list(block.header), ""
    if width > 2 and lines and len(lines[-1].numbers) == 1 and vocabulary.role(lines[-1].text(0)) == "axis":
        corner = lines.pop().text(0)  # the axis is named on a line of its own
    aligned: list[list[str]] = []
    is_plain = not corner
    for row in reversed(lines[-_USUAL_HEADER:]):
        if (cells := _aligned(typed := row.all_texts(), block)) is None:
            break
        budget.spend(budget.VALUES, budget.TEXT_CELL * len(cells))
        aligned.append(cells)
        is_plain &= cells[: len(typed)] == typed
    aligned = aligned[: 2 if width == 2 else None]  # any line of a header may have two cells
    units = next((cells for cells in aligned if len(aligned) > 1 and _is_units(cells)), None)
    aligned = [cells for cells in aligned if cells is not units][: 1 if width == 2 else None]
    titles = max(aligned, key=_axis_merit, default=[""] * width)
    above = [cells for cells in reversed(aligned) if cells is not titles]
    if corner:
        above, titles = [*above, titles], [corner, *titles[1:]]
    return Heads(titles, ((units or []) + [""] * len(titles))[: len(titles)], above, is_plain and not units)


def _aligned(cells: list[str], block: Block) -> list[str] | None:
    """A cell for each column, if the line has that."""
    width = block.width
    if len(cells) == width or (len(cells) > width and vocabulary.role(cells[-1]) == "remark"):
        return cells
    if len(cells) == width + 1 == 3 and list(map(vocabulary.role, cells[:2])) == ["counter", "axis"]:
        return cells  # the signal's column is empty
    if len(cells) == width - 1 > 1:  # R writes no heading over its row numbers
        is_numbered = block.body[0].numbers[0] == 1 and block.body[-1].numbers[0] == len(block.body)
        return ["", *cells] if is_numbered and vocabulary.role(cells[0]) == "axis" else [*cells, ""]
    joined: list[str] = []
    for cell in filter(None, cells if len(cells) <= 3 * width else ()):  # tabs may be doubled
        if joined and cell[0] in "([":  # a space parted "Time (min)"
            joined[-1] = f"{joined[-1][:200]} {cell}"
        else:
            joined.append(cell)
    return joined if len(joined) == width else None


def _is_units(cells: list[str]) -> bool:
    if headings.plain(cells[0]) in ("unit", "units"):
        return True
    others = (cell for cell in dict.fromkeys(cells) if cell not in ("", "-") and not vocabulary.is_intensity_unit(cell))
    of_axes = list(islice(others, _NARROW + 1))  # samples may be called "254 nm" too, but then there are many
    return any(cells) and len(of_axes) <= _NARROW and all(map(vocabulary.is_axis_unit, of_axes))


def _axis_merit(cells: list[str]) -> tuple[bool, bool]:
    ends = [*cells[:_NARROW], cells[-1]]
    return "axis" in map(vocabulary.role, ends), any(map(vocabulary.names_axis, ends[:-1]))
