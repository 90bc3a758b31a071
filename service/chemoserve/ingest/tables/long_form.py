"""Spectra in long form: a line for each point, and one spectrum after another or all of them interleaved."""

from dataclasses import dataclass

import numpy as np

from chemoserve import budget
from chemoserve.errors import AmbiguousError, Question
from chemoserve.ingest.documents import Document, ReadingOptions, SampleTable, Trace, Traces
from chemoserve.ingest.signals import choose_signal
from chemoserve.ingest.tables import headings, points, vocabulary
from chemoserve.ingest.tables.blocks import FEWEST_POINTS, Block, Heads, heads_of
from chemoserve.ingest.tables.columns import is_ordered, unit_of_axis
from chemoserve.ingest.tables.sheets import Row, Sheet
from chemoserve.limits import check_texts
from chemosolve.arrays import Ints
from chemosolve.data.units import in_seconds
from chemosolve.errors import DataError

_WIDEST = 16  # columns
_LONGEST_HEADER = 100  # lines
_MELTED = "variable"  # the heading that pandas and R give to what were the headings
_FEWEST_UNNAMED = 8  # points of each spectrum, where no heading says that it is one


@dataclass(frozen=True)
class _Long:
    block: Block
    heads: Heads
    axis: int
    spectra: list[Ints]  # the lines of each


def read_long_form(sheet: Sheet, options: ReadingOptions) -> Document | None:
    """None unless an axis starts again and again, or one spectrum has its name on each of its lines."""
    if (block := _find_body(sheet.rows)) is None:
        return None
    numbered = np.isfinite(_usual_line(block).numbers)
    heads = heads_of(block)
    titles = heads.titles
    if len(titles) != len(numbered) or len(titles) > _WIDEST:
        return None
    candidates = [
        column
        for column in reversed(np.flatnonzero(numbered).tolist())  # a map has its positions first
        if not any(titles)
        or vocabulary.role(titles[column]) == "axis"
        or titles[column] in (options.axis_column, _MELTED)
    ]
    for axis in sorted(candidates, key=lambda column: vocabulary.is_time(titles[column], None)):
        if (gaps := np.isnan(block.column(axis))).any():
            # If the other lines are in long form, these are damaged.
            sound = [row for row, is_gap in zip(block.body, gaps, strict=True) if not is_gap]
            if (
                gaps.mean() < 0.1
                and len(_split(Block([], sound, []), titles, axis) or ()) > 1
                and vocabulary.role(titles[-1])
            ):
                raise points.not_a_point(block.body[gaps.argmax()], axis)
            continue
        if (spectra := _split(block, titles, axis)) and (
            document := _read(_Long(block, heads, axis, spectra), sheet.decimal, options)
        ):
            return document
    return None


def _find_body(rows: list[Row]) -> Block | None:
    """From the first to the last line that has its numbers where the middle line has."""
    numbered = np.isfinite(rows[len(rows) // 2].numbers)
    if numbered.sum() < 2 or len(numbered) > _WIDEST:
        return None

    def margin(lines: list[Row]) -> int:
        fits = (np.array_equal(np.isfinite(row.numbers), numbered) for row in lines)
        return next((index for index, fit in enumerate(fits) if fit), len(rows))

    start, end = margin(rows[:_LONGEST_HEADER]), len(rows) - margin(rows[:-_LONGEST_HEADER:-1])
    if end - start < FEWEST_POINTS:
        return None
    while start and _is_damaged(rows[start - 1], rows[start]):
        start -= 1
    while end < len(rows) and _is_damaged(rows[end], rows[end - 1]):
        end += 1
    return Block(rows[:start], rows[start:end], [])


def _is_damaged(row: Row, neighbour: Row) -> bool:
    """A line that begins or ends as its neighbour does is no header or footer."""
    if len(row.numbers) == len(neighbour.numbers) > 2 and np.isfinite(row.numbers[-1]):
        return True
    return len(row.numbers) > 1 and (bool(np.isfinite(row.numbers[0])) or row.text(0) == neighbour.text(0) != "")


def _usual_line(block: Block) -> Row:
    return block.body[len(block.body) // 2]


def _split(block: Block, titles: list[str], axis: int) -> list[Ints] | None:
    x = block.column(axis)
    signs, lines = np.sign(np.diff(x)), np.arange(len(x))
    counts = np.unique(x, return_counts=True)[1]
    if counts.min() == counts.max() > 1 and np.count_nonzero(signs) == len(counts) - 1:
        return list(lines.reshape(-1, counts[0]).T) if is_ordered(x[:: counts[0]]) else None
    starts = signs == (-1 if signs.sum() > 0 else 1)
    ids = next((column for column, title in enumerate(titles) if headings.usual_role(title) == "id"), None)
    if ids is not None and (not np.isfinite(_usual_line(block).numbers[ids : ids + 1]).any() or ids < axis):
        samples = np.unique(np.array([row.text(ids) for row in block.body], dtype=object), return_inverse=True)[1]
        order = np.lexsort((x, samples))
        is_next = np.diff(samples[order]) != 0
        if np.count_nonzero(np.diff(samples)) > is_next.sum() and np.all(is_next | (np.diff(x[order]) != 0)):
            return np.split(order, np.flatnonzero(is_next) + 1)  # the lines are in no order
        starts |= np.diff(samples) != 0
    if np.mean(signs == 0) > 0.1 or starts.sum() + 1 > len(x) / FEWEST_POINTS:
        return None
    return np.split(lines, np.flatnonzero(starts) + 1)


def _read(long: _Long, decimal: str, options: ReadingOptions) -> Document | None:
    block, titles, spectra = long.block, long.heads.titles, long.spectra
    values = block.columns(list(range(len(titles))))
    x, firsts, shortest = values[long.axis], [int(lines[0]) for lines in spectra], min(map(len, spectra))
    first_of = np.empty(len(x), dtype=int)
    first_of[np.concatenate(spectra)] = np.repeat(firsts, list(map(len, spectra)))
    usual = _usual_line(block)
    numeric = [column for column in np.flatnonzero(np.isfinite(usual.numbers)).tolist() if column != long.axis]
    keys = [column for column in numeric if np.array_equal(values[column], values[column, first_of])]
    signals = [column for column in numeric if column not in keys and not np.all(np.diff(values[column]) == 1)]
    shared = all(np.array_equal(x[lines], x[spectra[0]]) for lines in spectra)
    worded = [column for column in np.flatnonzero(np.isnan(usual.numbers)).tolist() if usual.text(column)]
    if len(spectra) == 1 and not (
        (0 in worded and titles[0]) or headings.describing([titles[c] for c in worded + keys], options)
    ):
        return None  # an ordinary trace
    if not signals or shortest < FEWEST_POINTS or not (shared or keys or worded):
        return None
    for column in worded:
        budget.spend(budget.VALUES, budget.TEXT_CELL * len(x))
        cells = np.array([row.text(column) for row in block.body], dtype=object)
        if (cells == cells[first_of]).all():
            keys += [column] * (vocabulary.role(titles[column]) != "remark")
        elif headings.describes(titles[column], options):
            return None
    if not _are_spectra(long, signals, shared, bool(keys), options):
        return None
    budget.spend(budget.ROWS, len(spectra))
    for column in signals:  # a damaged position on a map would pass for a signal
        if (gaps := np.isnan(values[column])).any():
            raise points.not_a_point(block.body[gaps.argmax()], column)
    signal = _signal(titles, signals, options)
    y, unit = values[signal], unit_of_axis(long.heads, long.axis)
    # The place on a map, or the time in a series, is not something to learn.
    places = [column for column in keys if _is_place(titles[column])]
    fields = {
        titles[column] or "id": [block.body[line].text(column) for line in firsts]
        for column in sorted(keys)
        if (titles[column] or column in worded[:1]) and column not in places
    }
    notes = ["read in long form, with a line for each point"] * (len(spectra) > 1)
    clock = next((c for c in places if vocabulary.is_time(titles[c], None) and unit_of_axis(long.heads, c)), None)
    is_run = unit == "m/z" and clock is not None
    intensity_unit = vocabulary.intensity_unit(titles[signal], long.heads.units[signal])
    peaks = is_run or points.is_peak_list(x[spectra[0]], y[spectra[0]], unit, titles[signal], options)
    only_named = len(fields) <= 1 and all(headings.usual_role(title) in ("id", None) for title in fields)
    if fields and shared and not (is_run or (peaks and only_named)):
        rows, axis = y[np.array(spectra)], x[spectra[0]]
        return SampleTable(fields, rows, {}, axis, unit, decimal=decimal, notes=notes, intensity_unit=intensity_unit)
    if not (only_named or is_run):
        raise DataError(
            "is in long form, and its spectra have different axes; keep only the column of their names, and give "
            "what else is known of them in a sheet of labels"
        )
    traces, ids = [], None if is_run else next(iter(fields.values()), None)
    check_texts("the cell", ids or ())
    for lines in spectra:
        time = None
        if is_run and clock is not None:
            time = values[clock, lines[0]] * in_seconds(unit_of_axis(long.heads, clock) or "s")
        own = x[lines], y[lines]
        if not peaks:
            own = points.merge_repeats([block.body[line] for line in lines], *own, notes)
        traces.append(Trace(*own, unit, peaks, time, intensity_unit=intensity_unit))
    return Traces(traces, notes=list(dict.fromkeys(notes)), ids=ids)


def _is_place(title: str) -> bool:
    return vocabulary.role(title) in ("axis", "position", "counter") or title in ("Y", "#Y")


def _are_spectra(long: _Long, signals: list[int], shared: bool, keyed: bool, options: ReadingOptions) -> bool:
    """A table of measurements at a few times, for each of some lots, has the same shape."""
    titles, n_points = long.heads.titles, min(map(len, long.spectra))
    if not any(titles):
        repeats = shared and len(long.spectra) > 1 and (keyed or len(titles) == 2)
        return repeats and n_points >= _FEWEST_UNNAMED and signals[-1] > long.axis and len(signals) <= 2
    names = [titles[column] for column in signals]
    if headings.named(names, options):
        return False
    if options.kind == "spectra" or all(map(vocabulary.role, names)):
        return True
    if len(signals) > 1 or n_points < _FEWEST_UNNAMED:
        return False
    if not vocabulary.is_time(titles[long.axis], None):
        return True
    raise AmbiguousError(
        "its lines may be samples, or the points of traces in long form; say in `kind` whether it holds spectra",
        Question("kind", ("spectra", "descriptors")),
    )


def _signal(titles: list[str], signals: list[int], options: ReadingOptions) -> int:
    main = [column for column in signals if vocabulary.role(titles[column]) in ("result", "raw", "peak", None)]
    names = [titles[column] or f"column {column + 1}" for column in signals]
    return signals[choose_signal(names, options.signal, signals.index(main[0]) if len(main) == 1 else None)]
