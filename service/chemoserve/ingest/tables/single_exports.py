"""Tables of spectra that turn out to be an instrument's export, in which not every line is about a sample."""

from dataclasses import replace

from chemoserve.ingest.documents import Document, ReadingOptions, SampleTable, Trace, Traces
from chemoserve.ingest.tables import headings, vocabulary
from chemoserve.ingest.tables.blocks import Heads
from chemoserve.ingest.tables.measurements import by_headings
from chemoserve.ingest.tables.traces import choose_or_all
from chemosolve.data.samples import listing
from chemosolve.errors import DataError

_DARK, _REFERENCE = {"dark", "darkspectrum"}, {"reference", "ref", "referencespectrum", "whitereference"}


def without_settings(table: SampleTable, titles: list[str], options: ReadingOptions) -> SampleTable:
    """Among lines such as "Operator", the "Type" above a lone spectrum is the measurement's, and no label."""
    if all(not title or headings.describes(title, options) or vocabulary.names_axis(title) for title in titles):
        return table
    kept = headings.named(titles, options)
    kept |= {title for title in titles if headings.usual_role(title) in ("id", "group", "claim")}
    kept |= {title for title in titles if headings.plain(title) in ("label", "class")}
    if not titles[0] or vocabulary.names_axis(titles[0]):
        kept.add("id")
    return replace(table, fields={title: cells for title, cells in table.fields.items() if title in kept})


def without_calibrations(table: SampleTable, options: ReadingOptions) -> Document:
    """Rows called Dark and Reference are judged as such columns are. Rows that have labels are all samples."""
    if table.axis is None or len(table.fields) != 1:
        return table
    ((title, names),) = table.fields.items()
    plain = set(map(headings.plain, names))
    if plain.isdisjoint(_DARK) or plain.isdisjoint(_REFERENCE) or headings.usual_role(title) not in ("id", None):
        return table
    verdict = by_headings(Heads(names, [""] * len(names), [], is_plain=True), list(range(len(names))))
    if verdict.kind == "samples" and options.signal is None:
        chosen = None
    else:
        chosen = choose_or_all(names, options.signal, verdict.columns[0] if verdict.kind == "signal" else None)
    if chosen is not None:
        if chosen in table.faults:
            raise DataError(table.faults[chosen].reason)
        trace = Trace(table.axis, table.rows[chosen], table.unit, name=names[chosen])
        return Traces([trace], notes=[*table.notes, f"the signal came from the row {names[chosen]!r}"])
    kept = list(range(len(names))) if verdict.kind == "signal" else verdict.columns
    dropped = [names[row] for row in sorted(set(range(len(names))) - set(kept))]
    return replace(
        table,
        fields={title: [names[row] for row in kept]},
        rows=[table.rows[row] for row in kept],
        faults={place: table.faults[row] for place, row in enumerate(kept) if row in table.faults},
        notes=table.notes + [f"these rows are no samples and were left out: {listing(dropped, 10)}"] * bool(dropped),
    )
