"""Files as a flat list of samples, each with what its table, or a sheet of labels, says about it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from chemoserve.errors import about
from chemoserve.ingest.documents import Document, IonTraces, ReadingOptions, SampleTable, Traces
from chemoserve.ingest.tables import headings
from chemoserve.ingest.tables.sheets import to_numbers
from chemoserve.limits import check_texts
from chemosolve.arrays import Floats
from chemosolve.data.samples import Kind, listing
from chemosolve.errors import DataError

Notes = list[tuple[str, str]]  # a file's name, and how it was read
_EXTENSION = re.compile(r"(\.[a-z][a-z0-9]{0,4}|\.\d{1,2})?(\.gz)?$")


@dataclass(frozen=True)
class Known:
    """What is said about a sample, beside its measurement."""

    label: str | None = None
    group: str | None = None
    replicate: str | None = None
    values: dict[str, float] | None = None
    fault: str | None = None
    claim: str | None = None


@dataclass(frozen=True)
class Entry:
    id: str
    file: str
    kind: Kind
    row: Any  # intensities, descriptors or a SMILES
    axis: Floats | None = None
    unit: str | None = None
    names: list[str] | None = None
    peaks: bool = False
    fault: str | None = None
    known: Known = field(default_factory=Known)
    masses: Floats | None = None  # of a run whose `row` is a trace for each


def list_entries(
    documents: Sequence[tuple[str, Document]],
    options: ReadingOptions,
    notes: Notes,
    *,
    labelled: bool,
    every_trace: bool = False,
) -> list[Entry]:
    """With `labelled`, labels and targets are looked for as well. What was decided is added to `notes`."""
    measurements = [(name, document) for name, document in documents if _is_spectra(document)]
    # Beside spectra, a table that holds none is a sheet of labels.
    label_sheets = [(name, document) for name, document in documents if measurements and not _is_spectra(document)]
    titles = (title for _, document in documents if isinstance(document, SampleTable) for title in document.fields)
    index = headings.Index(dict.fromkeys(titles))
    for asked, option in headings.asked_for(options):
        if not index.like(asked):
            index.match(asked, option)  # which says what columns there are
    entries = []
    for name, document in measurements or documents:
        notes += [(name, note) for note in document.notes]
        if isinstance(document, Traces):
            entries += _of_traces(name, document, options, notes, every_trace)
        elif isinstance(document, IonTraces):
            entries.append(Entry(name, name, "spectra", document.rows, document.times, "s", masses=document.masses))
        else:
            own = _for(document, options) if label_sheets else options
            with about(name):
                entries += _of_table(name, document, own, notes, labelled and not label_sheets)
    if len(label_sheets) > 1:
        raise DataError(
            f"{listing([name for name, _ in label_sheets])}: hold no spectra; only one may be the sheet of labels"
        )
    for name, sheet in label_sheets:
        assert isinstance(sheet, SampleTable)
        with about(name):
            entries = _labelled_by(name, sheet, entries, _for(sheet, options), notes, labelled)
    return entries


def _for(table: SampleTable, options: ReadingOptions) -> ReadingOptions:
    """Without the columns that are in the other file."""
    index = headings.Index(table.fields)
    absent = {option for asked, option in headings.asked_for(options) if not index.like(asked)}
    return options.model_copy(
        update={option: [] if option.endswith("s") else None for option in absent - {"ignore_columns"}}
    )


def _is_spectra(document: Document) -> bool:
    return (
        not isinstance(document, SampleTable)
        or document.axis is not None
        or (document.names is None and "smiles" not in map(str.casefold, document.fields))
    )


def _of_traces(name: str, document: Traces, options: ReadingOptions, notes: Notes, every_trace: bool) -> list[Entry]:
    traces = document.traces
    if document.channels and len(traces) > 1 and not every_trace:
        notes.append((name, f"only the first of its {len(traces)} traces was used"))
        traces = traces[:1]
    return [
        Entry(
            name if len(traces) == 1 else f"{name}#{number}",
            name,
            "spectra",
            trace.y,
            trace.x,
            trace.unit or options.axis_unit,
            peaks=trace.peaks or options.bin_width is not None,
        )
        for number, trace in enumerate(traces, start=1)
    ]


def _of_table(name: str, table: SampleTable, options: ReadingOptions, notes: Notes, labelled: bool) -> list[Entry]:
    smiles: str | None = None
    kind: Kind = "spectra"
    if table.axis is None:
        smiles = headings.find(table.fields, "smiles", options.smiles_column, "smiles_column")
        kind = options.kind or ("smiles" if smiles else "descriptors" if table.names else "spectra")
    if smiles is None if kind == "smiles" else not len(table.rows[0]) and 0 not in table.faults:
        raise DataError(f"holds no {kind}; its columns are {listing(list(table.fields), 12)}")
    if kind == "spectra" and table.names:
        raise DataError(f"its headings ({listing(table.names, 3)}) are not axis values, so it holds no spectra")
    measured = set(table.names or ()) if kind == "descriptors" else set()
    ids, known = _describe(name, table, {*measured, smiles or ""}, options, notes, labelled)
    ids = ids or [f"{name}#{number}" for number in range(1, len(table.rows) + 1)]
    faults = {row: fault.reason for row, fault in table.faults.items() if not (kind == "smiles" and fault.in_cell)}
    if kind == "smiles":
        assert smiles is not None
        if len(table.names or ()) > 2 and options.kind is None:
            notes.append((name, "its SMILES were used; to use its columns of numbers, set `kind` to descriptors"))
        return [
            Entry(ids[i], name, kind, text, fault=faults.get(i), known=known[i])
            for i, text in enumerate(table.fields[smiles])
        ]
    unit = table.unit or options.axis_unit if kind == "spectra" else None
    return [
        Entry(ids[i], name, kind, row, table.axis, unit, table.names, fault=faults.get(i), known=known[i])
        for i, row in enumerate(table.rows)
    ]


def _describe(
    name: str, table: SampleTable, taken: set[str], options: ReadingOptions, notes: Notes, labelled: bool
) -> tuple[list[str] | None, list[Known]]:
    """Each row's id, and what else is known of it."""
    index = headings.Index(table.fields)
    ignored = {title for asked in options.ignore_columns for title in index.like(asked)}
    fields = {k: cells for k, cells in table.fields.items() if k not in taken and k not in ignored}
    numbers = {heading: to_numbers(cells, table.decimal) for heading, cells in fields.items()}
    numeric = [
        heading for heading in fields if np.isfinite(numbers[heading]).mean() > 0.5 and not headings.is_counter(heading)
    ]

    def take(role: headings.Role, asked: str | None, option: str) -> list[str] | None:
        heading = headings.find(fields, role, asked, option)
        return None if heading is None else fields.pop(heading)

    def take_asked(asked: str | None, option: str) -> list[str] | None:
        return take("id", asked, option) if asked else None

    labels, replicates = (
        take_asked(options.label_column, "label_column"),
        take_asked(options.replicate_column, "replicate_column"),
    )
    index = headings.Index(fields)
    targets = [index.match(asked, "target_columns") for asked in options.target_columns]
    groups = take_asked(options.group_column, "group_column")
    claim = headings.find(fields, "claim", options.claim_column, "claim_column")
    claims = None if claim is None else fields[claim]
    first = next(iter(table.fields), None)
    ids = take("id", options.id_column, "id_column")
    if ids is None and first in fields and first not in (*numeric, claim) and headings.usual_role(first) is None:
        ids = fields.pop(first)
    groups = groups or (take("group", None, "group_column") if labelled or table.axis is not None else None)
    if labelled and not (labels or targets):
        label = headings.find(fields, "label", None, "label_column")
        target = headings.find(fields, "target", None, "target_columns")
        if label and target:
            raise DataError(
                f"both {label} and {target} could be learned; name one in `label_column` or `target_columns`"
            )
        spare = [
            heading for heading in fields if not headings.is_counter(heading) and headings.usual_role(heading) != "id"
        ]
        spare = [heading for heading in spare if heading != claim] or spare
        if not (label or target) and len(spare) == 1 and spare[0] not in numeric:
            label = spare[0]
        labels = fields[label] if label else None
        targets = [target] if target else spare if not label and set(spare) <= set(numeric) else []
        if label or targets:
            columns = repr(label) if label else listing([repr(heading) for heading in targets])
            learned = "each sample's class" if label else "the values to predict"
            notes.append((name, f"{learned} came from the column{'s' * (len(targets) > 1)} {columns}"))

    for cells in labels, groups, replicates, claims:
        check_texts("the cell", cells or ())
    values = {target: np.nan_to_num(numbers[target]).tolist() for target in targets}
    missing = {target: np.isnan(numbers[target]).tolist() for target in targets}

    def known(row: int) -> Known:
        bad = [
            f"{target} is {fields[target][row]!r}, which is not a number" for target in targets if missing[target][row]
        ]
        bad += ["it has no label"] * (labels is not None and not labels[row])
        return Known(
            labels[row] if labels else None,
            groups[row] if groups else None,
            replicates[row] if replicates else None,
            {target: values[target][row] for target in targets} or None,
            bad[0] if bad else None,
            claims[row] if claims else None,
        )

    return ids, [known(row) for row in range(len(table.rows))]


def _labelled_by(
    name: str, sheet: SampleTable, entries: list[Entry], options: ReadingOptions, notes: Notes, labelled: bool
) -> list[Entry]:
    """A row is matched by a sample's id, in any case. A file's may lack its folder or its extension."""
    ids, known = _describe(name, sheet, set(), options, notes, labelled)
    if ids is None:
        raise DataError("holds neither spectra nor a column of file names; name that column in `id_column`")
    by_name: dict[str, dict[str, Known]] = defaultdict(dict)
    for key, facts in zip(map(_as_path, ids), known, strict=True):
        folder, _, last = key.rpartition("/")
        if by_name[last].setdefault(folder, facts) != facts:
            raise DataError(f"lists {key} more than once, with different entries")

    # Many folders may each hold a file of the same name, so rows are indexed by as much of theirs as a file gives.
    depths = {_as_path(entry.id).count("/") for entry in entries if entry.id.startswith(entry.file)}
    by_ending: dict[tuple[str, str], list[Known]] = defaultdict(list)
    for last, folders in by_name.items():
        for folder, facts in folders.items():
            parts = folder.split("/")
            for ending in {"", *("/".join(parts[-depth:]) for depth in depths if depth)}:
                by_ending[last, ending].append(facts)

    def match(entry: Entry) -> Known | None:
        folder, _, last = _as_path(entry.id).rpartition("/")
        if not entry.id.startswith(entry.file):
            return by_name.get(last, {}).get(folder)
        file = _as_path(entry.file).rpartition("/")[2]
        key = next((key for key in (last, file, _EXTENSION.sub("", file, 1)) if key in by_name), last)
        fitting = by_ending.get((key, folder), [])[:2]
        if folder and "" in by_name.get(key, ()):
            fitting.append(by_name[key][""])
        return fitting[0] if len(fitting) == 1 else None

    def merged(entry: Entry, facts: Known | None) -> Entry:
        said = vars(facts or Known(fault=f"{name} does not list it"))
        return replace(entry, known=replace(entry.known, **{field: value for field, value in said.items() if value}))

    matches = [match(entry) for entry in entries]
    if not any(matches):
        raise DataError(f"holds no spectra, and lists none of the other files ({listing([e.id for e in entries], 3)})")
    unlisted = [entry.id for entry, facts in zip(entries, matches, strict=True) if facts is None]
    if unlisted and any(facts.claim for facts in known):
        notes.append((name, f"it gives no claim for {listing(unlisted)}"))
    return list(map(merged, entries, matches))


def _as_path(text: str) -> str:
    return text.strip().casefold().replace("\\", "/")
