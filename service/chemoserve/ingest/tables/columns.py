"""What each column of a block is, by its heading, its unit and the course of its numbers."""

from dataclasses import dataclass

import numpy as np

from chemoserve.errors import AmbiguousError, Question
from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.tables import headings, vocabulary
from chemoserve.ingest.tables.blocks import FEWEST_POINTS, Block, Heads
from chemoserve.ingest.tables.points import is_regular, smoothness
from chemoserve.ingest.tables.sheets import ask_decimal, could_be_thousands
from chemosolve.arrays import Floats
from chemosolve.data.samples import listing
from chemosolve.data.units import quantity_of
from chemosolve.errors import DataError

_LEADING = 8  # columns, among which the axis and its other forms are expected
_FEWEST_TO_RELATE = 8  # points, below which two columns may run together by chance
_SAMPLED_LINES = 25
_PLAIN_SIGNALS = ("y", "value", "values", "sample", "target")  # in a table, these would be an id or a target


@dataclass(frozen=True)
class Columns:
    names: list[str]  # of every column: its heading, or "column 2"
    axes: dict[int, int]  # each measured column's axis. Row numbers, other forms of the axis and remarks have none


def assign(block: Block, heads: Heads, options: ReadingOptions) -> Columns | None:
    """None if the block is rather a table with a sample in each row."""
    titles = heads.titles
    names = [title or f"column {number}" for number, title in enumerate(titles, start=1)]
    has_numbers = _has_numbers(block, len(titles))
    numeric = np.flatnonzero(has_numbers).tolist()
    leading = {column: block.column(column) for column in numeric[:_LEADING] + numeric[_LEADING:][-1:]}
    _check_marks(block, titles)
    counters = [column for column in leading if len(numeric) > 2 and _numbers_rows(titles[column], leading[column])]
    leading = {column: values for column, values in leading.items() if column not in counters}
    if len(numeric) < 2 or (_describes_samples(titles, leading, options) and not options.axis_column):
        return None
    if len(numeric) - len(counters) == 2:
        is_indexed = 0 in counters and not titles[0] and any(titles)  # as pandas and R save any table
        forms = [] if is_indexed and _are_descriptors(titles, leading) else _axis_of_pair(titles, leading)
    else:
        forms = _forms_of_axis(titles, leading, numeric, numbered=0 in counters)
    if options.axis_column:
        axis = _named_axis(names, numeric, options.axis_column)
    elif forms:
        axis = _choose_axis(forms, names, heads, block)
    elif counters[:1] == [0] and (vocabulary.role(titles[0]) == "counter" or not any(titles)):
        axis = 0
        if "pixel" not in titles[0].casefold() and not _are_all_known([titles[column] for column in numeric[1:]]):
            return None
    else:
        return None

    axes, own = {}, axis
    is_one_sample = len(numeric) - len(counters) == 2 or "peak" in map(vocabulary.role, titles[:_LEADING])
    for column, title in enumerate(titles):
        is_remark = not has_numbers[column] and (is_one_sample or not title or vocabulary.role(title) == "remark")
        if column > own + 1 and _repeats(block, titles, axis, column):
            own = column
        elif not (column == axis or is_remark or column in forms or column in counters):
            axes[column] = own
    if len(axes) == 1 and not options.axis_column:
        _check_has_signal(block, titles, axis, *axes)
    return Columns(names, axes) if axes else None


def _are_descriptors(titles: list[str], leading: dict[int, Floats]) -> bool:
    roles = {vocabulary.role(titles[column]) for column in leading}
    return roles <= {None, "axis"} and not any(map(is_ordered, leading.values()))


def _check_has_signal(block: Block, titles: list[str], axis: int, column: int) -> None:
    title = titles[column]
    if vocabulary.role(titles[axis]) != "axis" or vocabulary.role(title) not in (None, "counter", "axis"):
        return
    x, y = block.column(axis), block.column(column)
    is_counter = bool(title or column < axis) and _numbers_rows(title, y)
    is_form = vocabulary.role(title) == "axis" and not vocabulary.is_time(titles[axis], None) and _are_related(x, y)
    if is_ordered(x) and (is_counter or is_form):
        beside = "row numbers" if is_counter else "another form of it"
        raise DataError(f"holds the axis {titles[axis][:100]!r} and {beside}, but no intensities; export it with them")


def _check_marks(block: Block, titles: list[str]) -> None:
    """An axis that reaches 1,000 would otherwise pass for a column of text."""
    for row in block.body[0], block.body[-1]:
        for column in np.flatnonzero(np.isnan(row.numbers[: min(len(titles), _LEADING)])).tolist():
            if vocabulary.role(titles[column]) == "axis" and could_be_thousands(cell := row.text(column)):
                raise ask_decimal(cell)


def _has_numbers(block: Block, width: int) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
    found = np.zeros(width, dtype=bool)
    for row in block.body[:: max(1, len(block.body) // _SAMPLED_LINES)]:
        found[: len(row.numbers)] |= np.isfinite(row.numbers[:width])
    return found


def _numbers_rows(title: str, values: Floats) -> bool:
    if headings.plain(title) in ("step", "steps"):
        return True
    role = vocabulary.role(title)
    from_start = values[0] in (0, 1) and (not title or headings.plain(title) in ("longname", "peak", "unnamed0"))
    return (from_start or role == "counter") and bool(np.all(np.diff(values) == 1))


def _describes_samples(titles: list[str], leading: dict[int, Floats], options: ReadingOptions) -> bool:
    if len(titles) == 2 and headings.is_numbering(titles[0]) and not vocabulary.role(titles[1]):
        return True
    if headings.numbers_samples(titles[0]) and not any(map(vocabulary.role, titles)):
        return True
    describing = headings.describing(titles, options)
    if not describing:
        return False
    has_axis = any(vocabulary.role(titles[column]) == "axis" for column in leading)
    if has_axis and len(titles) > 2 and headings.usual_role(titles[0]) is None and not headings.named(titles, options):
        # Beside the axis, "Sample" is a measurement if the others are, and "Name" is that of a peak.
        if [title.casefold() for title in describing] == ["sample"] and not vocabulary.is_time(titles[0], None):
            (title,) = describing
            if vocabulary.role(titles[0]) == "axis" and np.any(leading.get(titles.index(title), np.zeros(1)) % 1 > 0):
                return False  # fractions are no ids
        return not (_are_all_known(titles) or "peak" in map(vocabulary.role, titles))
    plain = _PLAIN_SIGNALS[: None if has_axis else 2]
    return headings.usual_role(titles[0]) == "id" or any(title.casefold() not in plain for title in describing)


def _are_all_known(titles: list[str]) -> bool:
    return all(not title or vocabulary.role(title) for title in titles)


def is_ordered(values: Floats) -> bool:
    """Rising or falling, but for the few places where the ranges of a stitched spectrum meet."""
    signs = np.sign(np.diff(values[np.isfinite(values)]))
    odd = len(signs) - max(np.sum(signs > 0), np.sum(signs < 0))
    return len(signs) >= FEWEST_POINTS - 1 and bool(odd <= len(signs) / 10)


def _axis_of_pair(titles: list[str], leading: dict[int, Floats]) -> list[int]:
    """A list of peaks may be in any order, so two columns need no more evidence than their place."""
    (first, x), (second, y) = leading.items()
    if vocabulary.names_axis(titles[first]):
        return [first]
    if vocabulary.names_axis(titles[second]) and (is_ordered(y) or not is_ordered(x)):
        return [second]
    if is_ordered(x):
        is_curve = (
            len(x) >= _FEWEST_TO_RELATE and np.allclose(np.diff(x), x[1] - x[0], rtol=0.1) and smoothness(y) > 0.5
        )
        return [first] if first == 0 or not titles[first] or vocabulary.role(titles[second]) or is_curve else []
    if len(y) >= _FEWEST_TO_RELATE and is_ordered(y) and is_regular(y[np.isfinite(y)]):
        return [second]
    return [first] if first == 0 and (not titles[first] or vocabulary.role(titles[second])) else []


def _forms_of_axis(titles: list[str], leading: dict[int, Floats], numeric: list[int], numbered: bool) -> list[int]:
    """The columns that may be the axis, such as a time in milliseconds and in minutes."""
    ordered = [column for column, values in leading.items() if is_ordered(values)]
    if not ordered:
        return []
    regular = [column for column in ordered if is_regular(leading[column][np.isfinite(leading[column])])]
    # A table of compounds may be sorted by a mass or an energy too, but its steps are then uneven.
    has_signal = not {"raw", "result", "peak"}.isdisjoint(vocabulary.role(titles[column]) for column in leading)
    named = [column for column in (ordered if has_signal else regular) if vocabulary.role(titles[column]) == "axis"]
    in_pairs = ordered[:2] == [0, 2] and (titles[2] == titles[0] or np.array_equal(leading[0], leading[2]))
    if ordered[0] == 0 and (
        in_pairs or headings.names_axis(titles[0]) or _are_all_known([titles[c] for c in numeric[1:]])
    ):
        first = 0
    elif named:
        first = named[0]
    elif not any(titles):
        if not (regular and numbered and len(leading[regular[0]]) >= _FEWEST_TO_RELATE):
            return []
        first = regular[0]
    else:
        return []
    others = [
        column
        for column in ordered
        if column != first
        and (not any(titles) or vocabulary.names_axis(titles[column]))
        and (column in named or _are_related(leading[first], leading[column]))
    ]
    return sorted([first, *others]) if len(others) + 1 + numbered < len(numeric) else [first]


def _are_related(x: Floats, other: Floats) -> bool:
    """As the same axis in another unit is: in proportion, or inversely."""
    if len(x) < _FEWEST_TO_RELATE:
        return False
    with np.errstate(all="ignore"):
        both = np.isfinite(x + other)
        forms = other[both], 1 / other[both]
        return bool(both.sum() > 2) and any(abs(np.corrcoef(x[both], form)[0, 1]) > 0.9995 for form in forms)


def _repeats(block: Block, titles: list[str], axis: int, column: int) -> bool:
    """Is the column an axis of its own, for the traces to the right of it?"""
    if titles[column] == titles[axis] and vocabulary.names_axis(titles[axis]):
        return True
    first, second, last = (row.numbers for row in (block.body[0], block.body[1], block.body[-1]))
    if column >= min(len(first), len(second), len(last)):
        return False
    step, length = second[axis] - first[axis], last[axis] - first[axis]
    slack = 0.1 * (titles[column] == titles[axis])  # under another heading, only the very same numbers will do
    return bool(
        abs(first[column] - first[axis]) <= slack * abs(length)
        and abs(last[column] - last[axis]) <= slack * abs(length)
        and abs(second[column] - first[column] - step) <= slack * abs(step)
    )


def _choose_axis(forms: list[int], names: list[str], heads: Heads, block: Block) -> int:
    """Units of one quantity are converted later, so the choice among them does not matter."""
    forms = [form for place, form in enumerate(forms) if form == forms[0] + place]  # side by side
    units = [unit_of_axis(heads, form) for form in forms]
    are_times = all(vocabulary.is_time(names[form], unit) for form, unit in zip(forms, units, strict=True))
    if len(forms) == 1 or are_times or (all(units) and len({quantity_of(unit or "") for unit in units}) == 1):
        return forms[0]
    spans = [f"{names[form]} runs from {own[0]:.5g} to {own[-1]:.5g}" for form in forms for own in [block.column(form)]]
    problem = f"several of its columns could be the axis ({listing(spans, _LEADING)})"
    raise _ask_axis(problem, [names[form] for form in forms])


def unit_of_axis(heads: Heads, column: int) -> str | None:
    title = heads.titles[column]
    return vocabulary.axis_unit(heads.units[column]) or (
        vocabulary.axis_unit(title) if vocabulary.names_axis(title) else None
    )


def _named_axis(names: list[str], numeric: list[int], asked: str) -> int:
    index = headings.Index(names)
    found = [index.columns[name] for name in index.like(asked)] or [c for c in numeric if str(c + 1) == asked.strip()]
    if found and found[0] in numeric:
        return found[0]
    raise _ask_axis(f"has no column of numbers called {asked[:100]!r}", [names[c] for c in numeric[:_LEADING]])


def _ask_axis(problem: str, names: list[str]) -> DataError:
    return AmbiguousError(
        f"{problem}; say in `axis_column` which is: {listing(names, _LEADING)}", Question("axis_column", tuple(names))
    )
