"""Which columns of a table are descriptors."""

import re

import numpy as np

from chemoserve.errors import AmbiguousError, Question
from chemoserve.ingest.documents import LabelOptions, ReadingOptions
from chemoserve.ingest.tables import headings
from chemoserve.ingest.tables.sheets import Row, ask_decimal, could_be_thousands
from chemosolve.arrays import Bools, Floats, Ints
from chemosolve.data.cells import limits, read_cell
from chemosolve.data.samples import listing
from chemosolve.errors import DataError

_NO_VALUE = re.compile(r"[<>#].*|n[./]?g\.?", re.IGNORECASE)  # in the place of a number, beside what can be read
_DECORATED_NUMBER = re.compile(
    r"[~≈]?\s*+[+-]?(?:\d++(?:[.,' ]\d{3})*(?:[.,]\d++)?)\s*+(?:%|\*++|(?:±|\+/?-).*|pp[mbt]|[mµμunk]?g(?:/\w++)?|)"
)
_FEWEST_IN_ORDER = 10  # whole numbers; fewer may be in order by chance, in one of many columns
_FEWEST_IN_FIRST = 5
_LEAST_CODE = 1000


def find_descriptors(
    titles: list[str], body: list[Row], options: ReadingOptions, decimal: str, notes: list[str]
) -> Ints:
    """The columns of numbers that have no other role. A few or many of their cells may hold none."""
    if isinstance(options, LabelOptions):
        return np.arange(0)
    if options.descriptor_columns:
        index = headings.Index(titles)
        return np.array([index.columns[index.match(name, "descriptor_columns")] for name in options.descriptor_columns])
    numbers = np.full((len(body), len(titles)), np.nan)
    for values, row in zip(numbers, body, strict=True):
        values[: len(row.numbers)] = row.numbers[: len(titles)]
    taken, missing = headings.with_roles(titles, options), np.isnan(numbers)
    free = np.array([title not in taken and bool(title or column) for column, title in enumerate(titles)])
    measured, doubtful = _by_cells(body, missing, free, decimal)
    roles = {headings.usual_role(title) for title in titles}
    has_id = bool(options.id_column) or "id" in roles or not titles[0]
    if options.kind != "descriptors" and ("smiles" in roles or options.smiles_column or options.kind == "smiles"):
        return np.flatnonzero(measured & np.array([bool(title) for title in titles]))  # the structures are used

    if unnamed := [column + 1 for column in np.flatnonzero(measured).tolist() if not titles[column]]:
        raise DataError(f"column {listing(unnamed)} holds numbers, but has no heading; give it one, or remove it")
    whole = measured & ((numbers % 1 == 0) | missing).all(axis=0) & ~missing.all(axis=0)
    numbering = [c for c in np.flatnonzero(whole).tolist() if holds_numbering(titles[c], numbers[~missing[:, c], c])]
    measured[numbering] = False
    doubtful[0] &= has_id or not measured.any()
    if measured.any() or doubtful[1:].any():
        for column in np.flatnonzero(doubtful).tolist():
            if grouped := next(filter(could_be_thousands, (row.text(column) for row in body)), None):
                raise ask_decimal(grouped)
            if titles[column] and not (headings.is_numbering(titles[column]) or headings.is_remark(titles[column])):
                raise _asking(titles[column], "holds both numbers and text", "ignore_columns")
        has_id = has_id or not measured[0] or bool(numbering)
        is_code = not has_id and 2 * whole.sum() <= measured.sum()
        for column in np.flatnonzero(whole & measured).tolist():
            values = numbers[~missing[:, column], column]
            if headings.is_numbering(titles[column]) or _may_be_numbering(values, column == 0, is_code):
                option = "ignore_columns" if has_id else "id_column"
                raise _asking(titles[column], "may number the samples, and a model would learn their order", option)
        if left := [
            titles[column] for column in np.flatnonzero(free & ~measured).tolist() if column and titles[column]
        ]:
            notes.append(f"these columns hold text or numbering, and are no descriptors: {listing(left, 10)}")
    return np.flatnonzero(measured)


def _asking(title: str, doubt: str, option: str) -> AmbiguousError:
    return AmbiguousError(
        f"the column {title!r} {doubt}; name it in `{option}` or, if it is a measurement, list it with the others in "
        "`descriptor_columns`",
        Question(option, (title,)),
    )


def _by_cells(body: list[Row], missing: Bools, free: Bools, decimal: str) -> tuple[Bools, Bools]:
    """Of the free columns: those that hold measurements, and those of text among which there may be some."""
    sparse = missing & free & (2 * missing.sum(axis=0) > len(body))
    words, decorated, below_limit = (np.zeros(len(free), dtype=int) for _ in range(3))
    for sample in np.flatnonzero(sparse.any(axis=1)).tolist():
        columns = np.flatnonzero(sparse[sample]).tolist()
        texts = body[sample].texts(columns)
        cells = [read_cell(text, decimal) for text in texts]
        words[columns] += [cell is None and not _NO_VALUE.fullmatch(t) for cell, t in zip(cells, texts, strict=True)]
        decorated[columns] += [bool(_DECORATED_NUMBER.fullmatch(text[:40])) for text in texts]
        below_limit[columns] += ~np.isnan(limits(np.array(cells, dtype=float)))
    # What was never detected is kept, since a sample that has it is unlike the others.
    measured = free & np.where(missing.all(axis=0), (below_limit > 0) & (words == 0), 2 * words <= len(body))
    return measured, free & ~measured & (~missing.all(axis=0) | (2 * decorated > words))


def holds_numbering(title: str, values: Floats) -> bool:
    """Its heading says so, and its whole numbers agree: a plate number may also be a column's efficiency."""
    if not len(values) or np.any(values % 1):
        return False
    if headings.is_counter(title) and "rep" in title.casefold():
        return True
    if headings.is_counter(title) and values[0] in (0, 1) and np.all(np.diff(values) == 1):
        return True
    return headings.numbers_samples(title) or (headings.is_numbering(title) and _are_consecutive(values))


def _are_consecutive(values: Floats) -> bool:
    steps = np.diff(np.unique(values))
    return not len(steps) or bool(np.mean(steps == 1) >= 0.6)


def _may_be_numbering(values: Floats, is_first: bool, first_may_be_code: bool) -> bool:
    """Whole numbers under any heading: in order, or nearly all in a row, or long codes where the ids belong."""
    count, steps = len(np.unique(values)), np.diff(values)
    if count < (_FEWEST_IN_FIRST if is_first else _FEWEST_IN_ORDER) or 4 * count < len(values):
        return False
    if np.all(steps >= 0) or np.all(steps <= 0) or np.mean(steps == 1) >= 0.6:
        return True
    is_code = is_first and first_may_be_code and values.min() >= _LEAST_CODE and values.max() < 10 * values.min()
    return count == len(values) and bool(is_code or (count >= _FEWEST_IN_ORDER and _are_consecutive(values)))
