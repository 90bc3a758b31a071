"""Finding the sheet of labels among an upload's files. The options that were given for the spectra do not suit it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from chemoserve.errors import AmbiguousError, Question, about
from chemoserve.ingest.documents import Document, LabelOptions, ReadingOptions, SampleTable, Traces, Unreadable
from chemoserve.ingest.labels import Sample, count_named, names_of, naming_column
from chemoserve.ingest.tables import headings
from chemoserve.ingest.tables.sheets import to_numbers
from chemosolve.data.samples import listing
from chemosolve.errors import DataError

Outcome = Document | Unreadable
Reader = Callable[[int, ReadingOptions], Outcome]  # reads the file in this place again

_MOST_CANDIDATES = 20  # that are read again; tables come before files that could not be read
_MOST_SHEETS = 20
_SAMPLED = 1000  # positions
_BOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TEXT = (".csv", ".tsv", ".tab", ".txt")


def with_sheet_of_labels(
    documents: Sequence[tuple[str, Outcome]], options: ReadingOptions, read: Reader
) -> list[tuple[str, Outcome]]:
    """It is the table that names the other files or their samples, whatever it passed for at first."""
    found = list(documents)
    if options.labels_sheet is not None:
        return _with_named_sheet(found, options, read)
    if len(found) == 1 or not any(_has_spectra(document) for _, document in found):
        return found
    for place in _candidates(found):
        names = names_of(_samples(found[:place] + found[place + 1 :]))
        if sheet := _listing(names, _as_labels(place, options, options.sheet, read), place, options, read):
            found[place] = found[place][0], sheet
            break
    return found


def _with_named_sheet(
    found: list[tuple[str, Outcome]], options: ReadingOptions, read: Reader
) -> list[tuple[str, Outcome]]:
    """It may be in a workbook of its own, or beside the samples in theirs."""
    books = [place for place, (name, _) in enumerate(found) if _has_suffix(name, *_BOOKS)]
    if not books:
        raise DataError("labels_sheet: names a sheet of a workbook, but none of the files is one")
    if len(found) == 1 and isinstance(found[0][1], Unreadable):
        return found
    outcomes = {}
    for place in sorted(books, key=lambda place: _has_spectra(found[place][1]))[:_MOST_CANDIDATES]:
        name, first = found[place]
        outcomes[name] = sheet = _as_labels(place, options, None, read)
        if isinstance(sheet, SampleTable):
            has_samples = len(found) == 1 or _has_spectra(first)
            return [*found[: place + has_samples], (name, sheet), *found[place + 1 :]]
    name, failure = next(iter(outcomes.items()))
    error = failure.error if isinstance(failure, Unreadable) else DataError("holds no table of labels")
    with about(name):
        raise error


def _as_labels(place: int, options: ReadingOptions, sheet: str | None, read: Reader) -> Outcome:
    """A decimal mark or an encoding may have been stated for the spectra alone, or for this file too."""
    columns = {option: getattr(options, option) for option in headings.COLUMN_OPTIONS}
    plain = LabelOptions(sheet=sheet, labels_sheet=options.labels_sheet, **columns)
    for kept in dict.fromkeys([(None, options.encoding), (options.decimal, options.encoding), (options.decimal, None)]):
        outcome = read(place, plain.model_copy(update=dict(zip(("decimal", "encoding"), kept, strict=True))))
        if isinstance(outcome, SampleTable) and outcome.names is not None:
            return replace(outcome, of_labels=True)
    return outcome if isinstance(outcome, Unreadable) else Unreadable(DataError("has no headings of labels"))


def _listing(names: set[str], outcome: Outcome, place: int, options: ReadingOptions, read: Reader) -> Outcome | None:
    """The sheet, if it names samples. Of a workbook's several, the only one that does."""
    if isinstance(outcome, SampleTable):
        column = naming_column(outcome, names)
        return outcome if column and not _is_axis(column, outcome, names) else None
    error = outcome.error if isinstance(outcome, Unreadable) else None
    if not (isinstance(error, AmbiguousError) and error.question.option == "sheet"):
        return None
    sheets = {name: _as_labels(place, options, name, read) for name in error.question.values[:_MOST_SHEETS]}
    fitting = [name for name, own in sheets.items() if isinstance(own, SampleTable) and naming_column(own, names)]
    if len(fitting) > 1:
        said = f"its sheets {listing(fitting)} could each have the labels; name one in `labels_sheet`"
        return Unreadable(AmbiguousError(said, Question("labels_sheet", tuple(fitting))))
    return sheets[fitting[0]] if fitting else None


def _is_axis(column: str, sheet: SampleTable, names: set[str]) -> bool:
    """Masses or wavelengths may happen to be the numbers of some files."""
    is_id = headings.usual_role(column) == "id" or headings.is_numbering(column)
    cells = sheet.fields[column]
    is_numeric = not np.isnan(to_numbers(cells)).any()
    return is_numeric and not is_id and (headings.names_axis(column) or 2 * count_named(cells, names) <= len(cells))


def _candidates(found: list[tuple[str, Outcome]]) -> list[int]:
    """Tables without spectra; a lone spectrum whose positions are the others' names; and files that gave nothing."""
    names = names_of(_samples(found))
    tables, numbered, unread = [], [], []
    has_numbers = any(name.isdecimal() for name in names)
    for place, (name, document) in enumerate(found):
        if isinstance(document, Unreadable):
            unread += [place] * _has_suffix(name, *_BOOKS, *_TEXT)
        elif not _has_spectra(document):
            tables.append(place)
        elif has_numbers and (share := _share_named(document, names)):
            numbered.append((-share, place))
    unread.sort(key=lambda place: not _has_suffix(found[place][0], *_BOOKS, ".csv"))
    return [*tables, *(place for _, place in sorted(numbered)[:1]), *unread][:_MOST_CANDIDATES]


def _share_named(document: Document, names: set[str]) -> float:
    axis = document.traces[0].x if isinstance(document, Traces) else getattr(document, "axis", None)
    if axis is None or not len(axis) or np.any(axis % 1):
        return 0.0
    return count_named((f"{position:.0f}" for position in axis[:_SAMPLED].tolist()), names) / len(axis[:_SAMPLED])


def _has_suffix(name: str, *suffixes: str) -> bool:
    return name.casefold().removesuffix(".gz").endswith(suffixes)


def _has_spectra(document: Outcome) -> bool:
    if isinstance(document, SampleTable):
        return document.names is None and len(document.rows[0]) > 0
    return not isinstance(document, Unreadable)


def _samples(found: Sequence[tuple[str, Outcome]]) -> list[Sample]:
    samples = [Sample(name, name) for name, _ in found]
    for name, document in found:
        if isinstance(document, SampleTable) and _has_spectra(document):
            first = next(iter(document.fields), None)
            column = headings.find(document.fields, "id", None, "id_column") or first
            samples += [Sample(cell, name) for cell in document.fields.get(column or "", ())]
    return samples
