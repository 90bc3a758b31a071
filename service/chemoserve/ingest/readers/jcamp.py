"""JCAMP-DX: single spectra, linked blocks and NTUPLES, with every declared count and check value honoured."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from chemoserve import budget
from chemoserve.ingest.documents import ReadingOptions, Trace, Traces
from chemoserve.ingest.readers import asdf, blocks
from chemosolve.arrays import Floats
from chemosolve.data.units import bare_unit, in_seconds, quantity_of
from chemosolve.errors import DataError

MAX_POINTS = 20_000_000  # of a file; a few bytes of repeat counts can declare any number
_TABLES = ("XYDATA", "XYPOINTS", "PEAKTABLE", "DATATABLE")
_EVEN_FORM = re.compile(r"\((\w+)\+\+\((\w+)\.\.\2\)\)")
_LISTED_FORM = re.compile(r"\((([A-Z])([A-Z])[A-Z]?)\.\.\1\)")
_X_SLACK = 2.5  # points; writers round a line's X, and some count from the point after


@dataclass(frozen=True)
class _Entry:
    number: int
    label: str
    value: str
    lines: list[asdf.Line]  # those that follow the label's own

    @cached_property
    def items(self) -> list[str]:
        joined = " ".join([self.value, *(text for _, text in self.lines)])
        return [item.strip() for item in joined.split(",")]

    @cached_property
    def places(self) -> dict[str, int]:
        return {item.upper(): place for place, item in enumerate(self.items)}


class _Block:
    """The labels in force. NTUPLES give theirs as lists, with an item for each symbol."""

    def __init__(self) -> None:
        self.entries: dict[str, _Entry] = {}
        self.children = 0

    def text(self, label: str, symbol: str | None = None) -> str:
        if (entry := self.entries.get(label)) is None:
            return ""
        if symbol is None:
            return entry.value
        place = self.entries["SYMBOL"].places.get(symbol) if "SYMBOL" in self.entries else None
        return entry.items[place] if place is not None and place < len(entry.items) else ""

    def number(self, label: str, symbol: str | None = None, default: float | None = None) -> float:
        if not (text := self.text(label, symbol)):
            if default is None:
                raise DataError(f"##{label} is missing")
            return default
        try:
            if np.isfinite(value := float(text if "." in text else text.replace(",", "."))):
                return value
        except ValueError:
            pass
        raise DataError(f"line {self.entries[label].number}: ##{label} is {text[:30]!r}, which is not a number")


def read(text: str, options: ReadingOptions) -> Traces:
    open_blocks: list[_Block] = []
    traces: list[Trace] = []
    channels, room, counted = False, MAX_POINTS, True
    for entry in _entries(text):
        if entry.label == "TITLE" or not open_blocks:
            for parent in open_blocks[-1:]:
                parent.children += 1
            open_blocks.append(_Block())
        block = open_blocks[-1]
        block.entries[entry.label] = entry
        if entry.label in _TABLES:
            traces.append(_trace(block, entry, room))
            room -= len(traces[-1].x)
            counted = "NPOINTS" in block.entries or entry.label == "DATATABLE"
            channels |= "(I..I)" in entry.value.upper()  # the imaginary part of an NMR spectrum
            if "PAGE" in block.entries:  # what a page said does not hold for the next
                for label in "NPOINTS", "PAGE", "RETENTIONTIME":
                    block.entries.pop(label, None)
        elif entry.label == "END":
            if block.children < (declared := block.number("BLOCKS", default=0)):
                raise DataError(f"has {block.children} blocks, but {declared:g} are declared")
            open_blocks.pop()
    # Some exports of scans have no ##END. Only a file whose counts would not show a cut needs one.
    if any("BLOCKS" in block.entries or "NTUPLES" in block.entries for block in open_blocks):
        raise DataError("ends without ##END, so it is cut short")
    if open_blocks and not (counted and traces and traces[-1].time is not None):
        raise DataError("ends without ##END, so it is cut short")
    return blocks.measurements(Traces(traces, channels), options)


def _entries(text: str) -> Iterator[_Entry]:
    entry = None
    budget.spend(budget.LINES, max(text.count("\n"), text.count("\r")))
    text = re.sub(r"\r(?<!\r\r)\r*+\n", "\n", text.replace("\x1a", "")).replace("\r", "\n")
    for number, line in enumerate(text.split("\n"), start=1):
        line = line.partition("$$")[0].strip()
        if line.startswith("##"):
            if entry:
                yield entry
            label, _, value = line[2:].partition("=")
            entry = _Entry(number, re.sub(r"[\s/_-]", "", label).upper(), value.strip(), [])
        elif line and entry:
            entry.lines.append((number, line))
    if entry:
        yield entry


def _trace(block: _Block, table: _Entry, room: int) -> Trace:
    form, paged = table.value.upper().replace(" ", ""), table.label == "DATATABLE"
    even, listed = _EVEN_FORM.match(form), _LISTED_FORM.match(form)
    if not table.lines and block.number("NPOINTS", default=1):
        raise DataError(f"line {table.number}: the table is empty")
    if even:
        x_symbol, y_symbol = even.groups()
    elif listed:
        x_symbol, y_symbol = listed.groups()[1:]
    else:
        raise DataError(f"line {table.number}: the form {table.value[:30]} is not supported")

    def header(single: str, listed: str, symbol: str, default: float | None = None) -> float:
        return block.number(listed, symbol, default) if paged else block.number(single, default=default)

    x_factor, y_factor = header("XFACTOR", "FACTOR", x_symbol, 1.0), header("YFACTOR", "FACTOR", y_symbol, 1.0)
    count = block.number("NPOINTS", default=block.number("VARDIM", y_symbol, -1) if even else -1)
    if count > room:
        raise DataError(f"declares more than the limit of {MAX_POINTS:,} points")
    budget.spend(budget.VALUES, 2 * count)
    if listed:
        numbers, width = asdf.plain_numbers(table.lines), len(listed[1])
        if len(numbers) % width or count not in (-1, len(numbers) // width):
            declared = "" if count < 0 else f", but {count:g} are declared"
            raise DataError(f"line {table.number}: the table has {len(numbers) / width:g} points{declared}")
        x, y = numbers[::width] * x_factor, numbers[1::width]
    else:
        if count < 1:
            raise DataError(f"line {table.number}: ##NPOINTS is missing")
        y, starts = asdf.ordinates(table.lines, int(count))
        x = np.linspace(header("FIRSTX", "FIRST", x_symbol), header("LASTX", "LAST", x_symbol), len(y))
        _check_sequence(x, starts, x_factor)

    unit = bare_unit(block.text("UNITS", x_symbol) if paged else block.text("XUNITS"))
    y_unit = block.text("UNITS", y_symbol) if paged else block.text("YUNITS")
    name = (block.text("VARNAME", y_symbol) if paged else "") or block.text("TITLE")
    kind, time = block.text("DATATYPE").upper(), _time(block)
    of_masses = time is not None or "MASS SPEC" in kind
    peaks = table.label == "PEAKTABLE" or "PEAKS" in form
    peaks |= bool(listed) and (time is not None or "PEAK" in kind or (of_masses and "CONTINUOUS" not in kind))
    if not peaks and (shifts := _chemical_shifts(block, x, unit)) is not None:
        x, unit = shifts, "ppm"
    unit = unit or ("m/z" if of_masses else "")
    return Trace(x, y * y_factor, unit or None, peaks, time, name or None, y_unit or None)


def _chemical_shifts(block: _Block, x: Floats, unit: str) -> Floats | None:
    """The axis in ppm, if ##.SHIFT REFERENCE gives the shift of one of its points: (kind, compound, point, shift)."""
    reference, quantity = block.entries.get(".SHIFTREFERENCE"), quantity_of(unit)
    if reference is None or quantity not in ("hz", "ppm"):
        return None
    try:
        point, shift = (float(item.strip("() ")) for item in reference.items[-2:])
    except ValueError:  # it names only the compound
        return None
    # Points count from 1. Some writers call the first 0; others write "0, 0" for an axis that needs no correction.
    if point == 0 and (shift == 0 or quantity == "ppm"):
        return None
    if not (0 <= point <= len(x) and np.isfinite(shift)):
        raise DataError(f"line {reference.number}: its shift reference is at point {point:g} of {len(x)}")
    megahertz = block.number(".OBSERVEFREQUENCY", default=0) if quantity == "hz" else 1.0
    if megahertz <= 0:
        return None
    shifts: Floats = (x - np.interp(point, np.arange(1, len(x) + 1), x)) / megahertz + shift
    return shifts


def _check_sequence(x: Floats, starts: list[tuple[int, int, float]], factor: float) -> None:
    """Each line begins with the X of its first point, which shows lines that are lost, doubled or swapped."""
    step = abs(x[-1] - x[0]) / max(len(x) - 1, 1)
    for number, index, stated in starts:
        excess = abs(stated * factor - x[index]) - _X_SLACK * step - 1e-6 * abs(x[index])
        if not (excess <= 0 or excess <= abs(factor) * _last_place(stated)):
            raise DataError(f"line {number}: it starts at {stated * factor:g}, where {x[index]:g} is due")


def _last_place(number: float) -> float:
    """What a writer may have rounded away."""
    exponent = Decimal(repr(number)).normalize().as_tuple().exponent
    return 10.0 ** min(exponent, 0) if isinstance(exponent, int) else 0.0


def _time(block: _Block) -> float | None:
    """The retention time of a mass scan."""
    page = re.fullmatch(r"T\s*=\s*(\d++\.?\d*+(?:E[+-]?\d{1,2})?)", block.text("PAGE").upper())
    if page is None or not ("MASS" in block.text("NTUPLES").upper() or "RETENTIONTIME" in block.entries):
        return None
    return float(page[1]) * in_seconds(block.text("UNITS", "T") or "s")
