"""Spectra and chromatograms in text, under any vendor's header."""

import re
from dataclasses import dataclass, replace

import numpy as np

from chemoserve import budget
from chemoserve.errors import AmbiguousError
from chemoserve.ingest.documents import Document, Fault, ReadingOptions, SampleTable, Trace, Traces
from chemoserve.ingest.signals import choose_signal
from chemoserve.ingest.tables import headings, points, statements, vocabulary
from chemoserve.ingest.tables.blocks import Block, Heads, find_blocks, heads_of, reach_of
from chemoserve.ingest.tables.columns import Columns, assign, unit_of_axis
from chemoserve.ingest.tables.measurements import Verdict, judge
from chemoserve.ingest.tables.sheets import Sheet, could_be_thousands
from chemoserve.limits import check_texts
from chemosolve.data.samples import listing
from chemosolve.data.units import in_seconds
from chemosolve.errors import DataError

ALL = "all"  # as `signal`: each column or block is a sample
_NAME_PART = re.compile(r"\w+")


@dataclass(frozen=True)
class _Reading:
    block: Block
    heads: Heads
    columns: Columns
    verdict: Verdict
    decimal: str
    options: ReadingOptions

    def axis_unit(self, axis: int) -> str | None:
        return unit_of_axis(self.heads, axis) or statements.axis_unit(self.block, axis, self.decimal)

    def intensity_unit(self, column: int) -> str | None:
        own = vocabulary.intensity_unit(self.heads.titles[column], self.heads.units[column])
        return own or statements.intensity_unit(self.block)

    def trace(self, column: int, name: str | None, notes: list[str]) -> Trace:
        block, axis, title = self.block, self.columns.axes[column], self.heads.titles[column]
        x, y = block.column(axis), block.column(column)
        _check_whole(self, axis)
        span = points.measured_span(block.body, x, y, column)
        if np.isfinite(x).sum() > span.stop - span.start:
            notes.append("the points without an intensity at its ends were left out")
        body, x, y = block.body[span], x[span], y[span]
        if (gaps := np.isnan(x + y)).any():
            raise points.not_a_point(body[gaps.argmax()], column if np.isnan(y[gaps.argmax()]) else axis)
        unit = self.axis_unit(axis)
        is_mass = headings.plain(self.heads.titles[axis]) == "mass"
        if not (peaks := points.is_peak_list(x, y, unit or ("m/z" if is_mass else None), title, self.options)):
            x, y = points.merge_repeats(body, x, y, notes)
        trace = Trace(x, y, unit, peaks, name=name, intensity_unit=self.intensity_unit(column))
        return statements.scaled(trace, block, self.decimal, apply=self.options.signal is not None)


def find_traces(sheet: Sheet, options: ReadingOptions) -> Document | None:
    """None if the sheet is a table, with its samples in rows or plainly in columns."""
    readings = []
    for block in find_blocks(sheet.rows):
        heads = heads_of(block)
        if (columns := assign(block, heads, options)) is None:
            return None
        readings.append(_Reading(block, heads, columns, judge(block, heads, columns), sheet.decimal, options))
    if not readings:
        return None
    is_channel = options.signal and readings[0].block.section and len(readings[0].columns.axes) == 1
    return _of_blocks(readings, options) if len(readings) > 1 or is_channel else _of_columns(readings[0], options)


def choose_or_all(names: list[str], signal: str | None, default: int | None = None) -> int | None:
    """None if the user says that all are samples, which a question offers as well."""
    if signal is not None and signal.casefold() == ALL:
        return None
    if signal and not signal[0].isdigit() and signal.casefold() not in map(str.casefold, names):
        # "Detector B" is enough for "LC Chromatogram(Detector B-Ch1)".
        wanted = f" {' '.join(_NAME_PART.findall(signal.casefold()))} "
        fitting = [name for name in names if wanted in f" {' '.join(_NAME_PART.findall(name.casefold()))} "]
        signal = fitting[0] if len(fitting) == 1 else signal
    try:
        return choose_signal(names, signal, default)
    except AmbiguousError as error:
        question = replace(error.question, values=(*error.question.values, ALL))
        raise AmbiguousError(f"{error}; or `{ALL}`, if each is a sample", question) from None


def _of_columns(reading: _Reading, options: ReadingOptions) -> Document | None:
    verdict, names, measured = reading.verdict, reading.columns.names, list(reading.columns.axes)
    if options.signal is None:
        if verdict.kind == "ions":
            return _of_ions(reading)
        if verdict.kind == "samples" or (verdict.kind == "open" and options.orientation == "columns"):
            return _of_samples(reading, verdict.columns)
    if verdict.kind == "signal" and (options.signal is None or not any(reading.heads.titles)) and len(measured) == 1:
        chosen: int | None = 0
    else:
        default = measured.index(verdict.columns[0]) if verdict.kind == "signal" else None
        chosen = choose_or_all([names[column] for column in measured], options.signal, default)
    if chosen is None and len(measured) > 1:
        return _of_samples(reading, measured if verdict.kind == "signal" else verdict.columns)
    column = measured[chosen or 0]
    notes = [f"the signal came from the column {names[column]!r}"] * (len(measured) > 1 and options.signal is None)
    return Traces([reading.trace(column, reading.heads.titles[column] or None, notes)], notes=notes)


def _of_blocks(readings: list[_Reading], options: ReadingOptions) -> Traces:
    """Blocks with titles are samples. Those in sections of different names are the channels of one run."""
    titles = [reading.block.stated(*statements.TITLES) for reading in readings]
    sections = [reading.block.section for reading in readings]
    signals = []
    for number, (reading, title, section) in enumerate(zip(readings, titles, sections, strict=True), start=1):
        name = (title if all(titles) else section) or _lone_title(reading.block) or f"block {number}"
        own = reading.verdict.columns
        signals += [(reading, c, name if len(own) == 1 else f"{name}: {reading.columns.names[c]}") for c in own]
    names = [name for *_, name in signals]
    measured = [signal for signal in signals if vocabulary.role(signal[2]) not in ("dark", "reference", "error")]
    notes: list[str] = []
    for reading in readings:
        _check_whole(reading, min(reading.columns.axes.values()))
    are_settled = options.signal is None and len(signals) == len(readings)
    channels = are_settled and not all(titles) and all(sections) and len(set(sections)) > 1
    if are_settled and measured and (channels or all(titles) or len(measured) == 1):
        if len(measured) < len(signals):
            notes.append("its dark and reference spectra were left out")
        signals = measured
    elif (chosen := choose_or_all(names, options.signal)) is not None:
        signals = [signals[chosen]]
    traces = [reading.trace(column, name, notes) for reading, column, name in signals]
    return Traces(traces, channels, list(dict.fromkeys(notes)))


def _lone_title(block: Block) -> str | None:
    return next((row.text(0) for row in reversed(block.header[-2:]) if len(row.numbers) == 1), None)


def _of_ions(reading: _Reading) -> Traces:
    """A scan in each line and a mass in each column."""
    block, ions = reading.block, reading.verdict.columns
    axis = reading.columns.axes[ions[0]]
    _check_whole(reading, axis)
    times, scans, unit = block.column(axis), block.columns(ions).T, reading.axis_unit(axis)
    if (gaps := np.isnan(times + scans.sum(axis=1))).any():
        raise points.not_a_point(block.body[gaps.argmax()])
    if not (reading.options.ions and unit):
        total = Trace(times, scans.sum(axis=1), unit)
        return Traces([total], notes=["read as the total ion chromatogram of its scans"])
    masses = np.array([float(reading.heads.titles[column].replace(",", ".")) for column in ions])
    seconds = (times * in_seconds(unit)).tolist()
    return Traces([Trace(masses, scan, "m/z", True, time) for scan, time in zip(scans, seconds, strict=True)])


def _of_samples(reading: _Reading, samples: list[int]) -> Document | None:
    block, heads, columns = reading.block, reading.heads, reading.columns
    axes = sorted({columns.axes[column] for column in samples})
    ends_are_whole = all(np.isfinite(row.numbers[1:]).any() for row in (block.body[0], block.body[-1]))
    is_alone = not block.after or len(block.after[0].numbers) >= block.width
    units = {reading.intensity_unit(column) for column in samples}
    is_plain = heads.is_plain and axes == [0] and len(samples) == len(heads.titles) - 1
    is_plain &= headings.names_axis(heads.titles[0]) or not any(heads.titles)
    is_plain &= "sample" not in map(str.casefold, heads.titles[1:])  # a table would take it for its ids
    if is_plain and ends_are_whole and is_alone and units == {None}:
        return None
    budget.spend(budget.ROWS, len(samples))
    fields = _fields(reading, samples)
    check_texts("the heading", fields.get("id", ()))
    dropped = [columns.names[column] for column in sorted(columns.axes.keys() - set(samples))]
    notes = [f"these columns are no samples and were left out: {listing(dropped, 10)}"] * bool(dropped)
    positions = block.columns(axes)
    if len(axes) == 1 and np.isnan(positions).any():
        raise points.not_a_point(block.body[np.isnan(positions[0]).argmax()])
    if len(units - {None}) > 1 or not (positions == positions[0]).all():
        budget.spend(budget.LINES, len(samples) * len(block.body) / 10)
        names = fields.get("id") or [columns.names[column] for column in samples]
        traces = [reading.trace(column, name, notes) for column, name in zip(samples, names, strict=True)]
        return Traces(traces, notes=list(dict.fromkeys(notes)), ids=fields.get("id"))

    _check_whole(reading, axes[0])
    values = block.columns(samples)
    span = points.measured_span(block.body, positions[0], np.fmax.reduce(values), samples[0])
    if span.stop - span.start < len(block.body):
        notes.append("the points without an intensity at its ends were left out")
    body, values, faults = block.body[span], values[:, span], dict[int, Fault]()
    for sample in np.flatnonzero(np.isnan(values).any(axis=1)).tolist():
        row, column = body[np.isnan(values[sample]).argmax()], samples[sample]
        if could_be_thousands(row.text(column)) or 2 * len(faults) >= len(samples):
            raise points.not_a_point(row, column)
        budget.spend(budget.VALUES, len(row.numbers))
        faults[sample] = Fault(f"line {row.line}, column {column + 1}: the cell holds no number", in_cell=True)
    table = SampleTable(fields, values, faults, positions[0, span], reading.axis_unit(axes[0]), notes=notes)
    return replace(table, decimal=reading.decimal, intensity_unit=units.pop() if len(units) == 1 else None)


def _fields(reading: _Reading, samples: list[int]) -> dict[str, list[str]]:
    """The samples' names, and what the other lines of the header say about each."""
    heads, axes = reading.heads, reading.columns.axes

    def of_samples(cells: list[str]) -> list[str]:
        cells = cells + [""] * len(heads.titles)
        return [cells[column] or (cells[axes[column]] if paired else "") for column in samples]

    paired = len(set(axes.values())) == len(axes)  # a name then stands over the axis of its trace
    described = headings.describing([cells[0] for cells in heads.above], reading.options)
    fields = {cells[0]: of_samples(cells) for cells in heads.above if cells[0] in described and not paired}
    if "id" not in map(headings.usual_role, fields):
        lines = map(of_samples, [heads.titles, *(cells for cells in heads.above if cells[0] not in fields)])
        if ids := next((names for names in lines if len(set(names) - {""}) == len(names)), None):
            fields = {"id": ids} | fields
    return fields


def _check_whole(reading: _Reading, axis: int) -> None:
    """A damaged line ends a block or shifts its cells, and a header may tell of points that are missing."""
    block, width = reading.block, len(reading.heads.titles)
    statements.check_count(block, reading.decimal)
    for row in block.body:
        if len(row.numbers) > width and np.isfinite(row.numbers[width:]).any():
            raise DataError(f"line {row.line}: has {len(row.numbers)} cells, but the lines around it have {width}")
    x = block.column(axis)
    if not len(x := x[np.isfinite(x)]):
        raise points.not_a_point(block.body[0], axis)
    low, high, reach = x.min(), x.max(), reach_of(x)
    around = [(block.after[0], row) for row in block.after]
    around += [(block.header[-1], block.before)] if block.before and block.header else []
    for damaged, row in around:
        position = row.numbers[axis] if len(row.numbers) >= block.width > axis else np.nan
        if low - reach < position < low or high < position < high + reach:
            raise points.not_a_point(damaged)
    if len(block.header) > 1:
        above, row = block.header[-2:]
        under_headings = np.isnan(above.numbers).all() and headings.names_axis(above.text(0))
        may_describe = reading.verdict.kind == "samples" and row.text(0).casefold() not in ("nan", "na", "n/a")
        may_describe &= not row.text(0) or row.text(0)[0].isalpha()  # as a line of concentrations does
        has_numbers = len(row.numbers) == len(above.numbers) and np.isfinite(row.numbers[1:]).any()
        if under_headings and has_numbers and not may_describe:
            raise points.not_a_point(row)
