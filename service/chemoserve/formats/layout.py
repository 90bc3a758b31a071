"""Finding the data in a grid: traces under any header, or samples in rows or in columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from chemoserve.formats import headings
from chemoserve.formats.documents import Document, ReadingOptions, Table, Trace, Traces
from chemoserve.formats.sheets import Row, Sheet
from chemosolve.arrays import Floats
from chemosolve.errors import DataError

_FEWEST_POINTS = 3
_FEWEST_IN_SECTION = 10
_HEADER_LINES = 12
_DECLARED_POINTS = re.compile(r"(ofpoints|npoints|datapoints|noofpoints)$")
_AMBIGUOUS = "it is not clear whether the samples are its rows or its columns; say which in `orientation`"


def interpret(sheet: Sheet, options: ReadingOptions) -> Document:
    if not sheet.rows:
        raise DataError("is empty")
    if options.orientation != "rows" and options.kind in (None, "spectra") and (traces := _traces(sheet.rows, options)):
        return traces
    rows = _from_header_on(sheet.rows)
    across = options.orientation == "columns" or (options.orientation is None and _is_in_columns(rows, options))
    return (_in_columns if across else _in_rows)(rows, options, sheet.decimal)


def _is_monotonic(values: Floats) -> bool:
    steps = np.diff(values)
    return len(values) >= _FEWEST_POINTS and bool(np.all(steps > 0) or np.all(steps < 0))


def _counts_up(values: Floats) -> bool:
    return values[0] in (0, 1) and bool(np.all(np.diff(values) == 1))


def _all_text(row: Row) -> list[str]:
    return row.texts(range(len(row.numbers)))


def _describes(heading: str, options: ReadingOptions) -> bool:
    return headings.usual_role(heading) is not None or headings.plain(heading) in headings.named_by_caller(options)


def _is_point(row: Row) -> bool:
    return 2 <= len(row.numbers) <= 3 and not np.isnan(row.numbers[0] + row.numbers[-1])


def _traces(rows: list[Row], options: ReadingOptions) -> Traces | None:
    """The one rule for every vendor's export: a trace is a run of lines with a position and an intensity."""
    runs = [
        [index for index, _ in run] for is_point, run in groupby(enumerate(rows), lambda e: _is_point(e[1])) if is_point
    ]
    longest = max(map(len, runs), default=0)
    if longest < _FEWEST_POINTS or (longest < _FEWEST_IN_SECTION and 2 * longest < len(rows) - _HEADER_LINES):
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
    titles = _all_text(header[-1]) if header and len(header[-1].numbers) == width else [""] * width
    columns = [column for column in range(width) if width == 2 or not headings.is_counter(titles[column])]
    if len(columns) != 2 or any(
        _describes(titles[column], options) for column in columns if titles[column].lower() not in ("y", "value")
    ):
        return None
    if odd := next((row for row in body if len(row.numbers) != width), None):
        raise DataError(f"line {odd.line}: has {len(odd.numbers)} cells, but the lines around it have {width}")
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


def _from_header_on(rows: list[Row]) -> list[Row]:
    """Without the titles above the table and the remarks below it, which are much narrower than it is."""
    usual = np.median([len(row.numbers) for row in rows[len(rows) // 2 :]])
    wide = [len(row.numbers) > usual / 2 for row in rows]
    first, last = wide.index(True), len(rows) - wide[::-1].index(True)
    while last < len(rows) and (np.isfinite(rows[last].numbers).any() or usual <= 3):  # cut short, not a remark
        last += 1
    return rows[first:last]


def _first_column(rows: Sequence[Row]) -> tuple[int, Floats]:
    """Where the numbers of the first column begin, and the column from there on."""
    column = np.array([row.numbers[0] for row in rows])
    start = int(np.argmax(np.isfinite(column)))
    return start, column[start:]


def _is_in_columns(rows: list[Row], options: ReadingOptions) -> bool:
    titles, (start, column) = _all_text(rows[0]), _first_column(rows)
    along_top = rows[0].numbers[1:]
    if any(_describes(titles[1 + index], options) for index in np.flatnonzero(np.isnan(along_top))):
        return False
    if any(
        headings.usual_role(row.text(0)) in ("label", "group")
        or headings.plain(row.text(0)) in headings.named_by_caller(options)
        for row in rows[1:4]
    ):
        return True
    if options.kind in ("descriptors", "smiles") or not _is_monotonic(column[np.isfinite(column)]):
        return False
    if start > 1 or (start == 1 and headings.names_axis(titles[0])):
        return True
    is_id = headings.usual_role(titles[0]) == "id" or headings.is_counter(titles[0])
    if _is_monotonic(along_top):
        if start == 1 and (is_id or _counts_up(column) != _counts_up(along_top)):
            return _counts_up(along_top) and not _counts_up(column) and not is_id
        if start == 0 and not _is_monotonic(rows[0].numbers):
            return True
        raise DataError(_AMBIGUOUS)
    if is_id and np.all(column == np.round(column)) and not _counts_up(column) and options.kind is None:
        raise DataError(_AMBIGUOUS)
    return options.kind == "spectra" or not (start == 1 and _counts_up(column))


def _in_rows(rows: list[Row], options: ReadingOptions, decimal: str) -> Table:
    top = rows[0].numbers
    if np.isfinite(top).all() and not _is_monotonic(top):
        faults = {
            index: fault for index, row in enumerate(rows) if (fault := _fault(row, np.arange(len(top)), len(top)))
        }
        return Table(
            {}, [row.numbers for row in rows], faults, notes=["there are no headings, so each line is a sample"]
        )
    titles, body = _all_text(rows[0]), rows[1:]
    if not body:
        raise DataError("has headings, but no samples")
    if Counter(len(row.numbers) for row in body).most_common(1)[0][0] == len(titles) + 1 and titles[0]:
        titles, top = ["", *titles], np.append(np.nan, top)  # as R writes it: no heading over the row names

    numeric = np.zeros(len(titles))
    for row in body:
        numeric[: len(row.numbers)] += np.isfinite(row.numbers[: len(titles)])
    is_spectrum = np.isfinite(top).sum() >= _FEWEST_POINTS or options.kind == "spectra"
    measured = (
        np.isfinite(top)
        if is_spectrum
        else np.array(
            [
                bool(title)
                and 2 * count >= len(body)
                and not (_describes(title, options) or headings.is_counter(title))
                for title, count in zip(titles, numeric, strict=True)
            ]
        )
    )
    columns, others = np.flatnonzero(measured), np.flatnonzero(~measured).tolist()
    if (
        is_spectrum
        and len(columns)
        and (strays := [c for c in others if columns[0] < c < columns[-1] and not _describes(titles[c], options)])
    ):
        raise DataError(f"line {rows[0].line}: the heading {titles[strays[0]]!r} is among axis values, but is not one")
    # Beside SMILES, or in a sheet of labels, columns of numbers may be targets as well.
    shown = others if is_spectrum or len(titles) > 200 else list(range(len(titles)))
    texts = list(zip(*(row.texts(shown) for row in body), strict=True))
    fields = _fields([titles[column] or ("id" if column == 0 else "") for column in shown], texts)

    faults = {index: fault for index, row in enumerate(body) if (fault := _fault(row, columns, len(titles)))}
    whole = slice(columns[0], columns[-1] + 1) if len(columns) and np.all(np.diff(columns) == 1) else columns
    values = [np.zeros(len(columns)) if index in faults else row.numbers[whole] for index, row in enumerate(body)]
    if is_spectrum:
        return Table(
            fields, values, faults, top[columns], headings.unit_in(titles[0]) if others else None, decimal=decimal
        )
    return Table(fields, values, faults, names=[titles[column] for column in columns], decimal=decimal)


def _in_columns(rows: list[Row], options: ReadingOptions, decimal: str) -> Table:
    start, column = _first_column(rows)
    is_spectrum = bool(np.isfinite(column).mean() > 0.5) and options.kind != "descriptors"
    if not is_spectrum:
        start = 1 + next((index for index, row in enumerate(rows[1:]) if not _describes(row.text(0), options)), 0)
    header, body = rows[:start], rows[start:]
    width = max(
        Counter(len(row.numbers) for row in body).most_common(1)[0][0], *(len(row.numbers) for row in header), 0
    )
    if width < 2 or not body:
        raise DataError("has headings, but no samples")
    values, faults = np.full((width - 1, len(body)), np.nan), {}
    for index, row in enumerate(body):
        if len(row.numbers) > width or (is_spectrum and np.isnan(row.numbers[0])):
            raise DataError(f"line {row.line}: is not a position and {width - 1} intensities, like those around it")
        values[: len(row.numbers) - 1, index] = row.numbers[1:]
    for sample in np.flatnonzero(np.isnan(values).any(axis=1)).tolist():
        faults[sample] = _fault(body[int(np.isnan(values[sample]).argmax())], np.array([sample + 1]), width)
    titles = [row.text(0) for row in header]
    unit = next(filter(None, map(headings.unit_in, titles)), None)
    if (
        titles
        and not any(headings.usual_role(title) == "id" for title in titles)
        and not _describes(titles[0], options)
    ):
        titles[0] = "id"
    fields = _fields(titles, [row.texts(range(1, width)) for row in header])
    if is_spectrum:
        return Table(fields, values, faults, np.array([row.numbers[0] for row in body]), unit, decimal=decimal)
    return Table(fields, values, faults, names=[row.text(0) for row in body], decimal=decimal)


def _fields(titles: Sequence[str], texts: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    if repeated := [title for title, count in Counter(titles).items() if title and count > 1]:
        raise DataError(f"the heading {repeated[0]!r} appears more than once")
    return {title: list(cells) for title, cells in zip(titles, texts, strict=True) if title}


def _fault(row: Row, columns: np.ndarray, width: int) -> str:
    """Why the row's cells in these columns cannot be used, if they cannot."""
    if len(row.numbers) > width:
        return f"line {row.line} has {len(row.numbers)} cells, but there are {width} headings"
    present = columns[columns < len(row.numbers)]
    bad = [*present[np.isnan(row.numbers[present])][:1], *columns[len(present) :][:1]]
    if not bad:
        return ""
    cell = row.text(bad[0])
    return f"line {row.line}, column {bad[0] + 1}: " + (
        f"{cell[:30]!r} is not a number" if cell else "the cell is empty"
    )
