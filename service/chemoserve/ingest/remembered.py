"""How a model's training files were read, and reading new files in the same way where that suits them."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from chemoserve.errors import AmbiguousError
from chemoserve.ingest.documents import Document, ReadingOptions, SampleTable, Traces, Unreadable
from chemoserve.ingest.entries import Entry
from chemoserve.ingest.tables.headings import Index
from chemosolve.data.grid import Grid
from chemosolve.data.layout import Layout
from chemosolve.data.samples import Samples
from chemosolve.errors import DataError
from chemosolve.model.card import Reading

Outcome = Document | Unreadable

_OF_LAYOUT = ("trace_kind", "decimal", "orientation", "axis_column", "sheet", "encoding")
_OF_COLUMNS = ("id_column", "smiles_column", "ignore_columns")
_OF_UNITS = ("axis_unit", "intensity_unit")
_A_CHANNEL = re.compile(
    r"detector|channel|positive|negative|\d ?nm"
    r"|\b(ch|dad|vwd|mwd|fid|tcd|fld|rid|ecd|npd|fpd|elsd?|cad|adc|msd?|tic)[\d\W]",
    re.I,
)


def to_remember(options: ReadingOptions, outcomes: Sequence[Outcome], entries: Sequence[Entry]) -> dict[str, Any]:
    given = {name: value for name in Reading.model_fields if (value := getattr(options, name))}
    channels = (own.traces for own in outcomes if isinstance(own, Traces) and own.channels)
    if chosen := next((traces[0].name for traces in channels if len(traces) > 1 or _is_channel(traces[0].name)), None):
        given.setdefault("signal", chosen)  # a new run may have its detectors in another order
    return given | ({"trace_kind": "peaks"} if any(entry.peaks for entry in entries) else {})


def with_remembered(options: ReadingOptions, reading: Mapping[str, Any], outcomes: Sequence[Outcome]) -> ReadingOptions:
    """With the signal and units of training, and those of its columns that the new tables have."""
    index = Index(title for table in outcomes if isinstance(table, SampleTable) for title in table.fields)
    added = {name: reading.get(name) for name in ("signal", *_OF_UNITS)}
    for name in _OF_COLUMNS:
        said = reading.get(name) or []
        added[name] = list(filter(index.like, said)) if isinstance(said, list) else said * bool(index.like(said))
    return options.model_copy(update={name: own for name, own in added.items() if own and not getattr(options, name)})


def read_as_in_training(
    read: Callable[[ReadingOptions], Outcome],
    content: bytes,
    options: ReadingOptions,
    reading: Mapping[str, Any],
    layout: Layout,
) -> Outcome:
    """With as much of the model's `reading` as gives samples that suit the model. The request's own options hold."""
    usual = {
        name: reading[name]
        for name in (*_OF_LAYOUT, *_OF_COLUMNS, "signal")
        if name in reading and not getattr(options, name)
    }
    if options.bin_width:
        usual.pop("trace_kind", None)
    if "encoding" in usual and _shows_its_encoding(content):
        del usual["encoding"]
    if not usual:
        return read(options)
    tried: list[tuple[float, Outcome]] = []
    for kept in _ever_plainer(list(usual)):
        outcome = read(options.model_copy(update={name: usual[name] for name in kept}))
        if "signal" in usual and "signal" not in kept and _is_another_signal(outcome, tried[0][1]):
            continue
        if not (misfit := _misfit(outcome, layout)):
            return outcome
        tried.append((misfit, outcome))
    # What suits the model in no reading, such as a sheet of claims, is best read plainly.
    outcome = min(reversed(tried), key=lambda attempt: attempt[0])[1]
    return tried[0][1] if isinstance(outcome, Unreadable) else outcome


def _ever_plainer(names: list[str]) -> list[tuple[str, ...]]:
    """All of them; all but one; the signal alone; and none."""
    without_one = [tuple(name for name in names if name != dropped) for dropped in names if dropped != "signal"]
    signal, layout = tuple({"signal"} & set(names)), tuple(name for name in names if name != "signal")
    return list(dict.fromkeys([tuple(names), *without_one, signal, layout, ()]))


def _shows_its_encoding(content: bytes) -> bool:
    """Bytes are not UTF-8 by chance, but a code page would make something of them."""
    with suppress(UnicodeDecodeError):
        return content.startswith((b"\xff\xfe", b"\xfe\xff")) or bool(content.decode())
    return False


def _is_another_signal(plain: Outcome, as_in_training: Outcome) -> bool:
    """A file that lacks the model's signal is plain only if it has a single one, which is no other detector's."""
    if isinstance(as_in_training, Traces):  # it has the signal, so no other may stand in
        return True
    if not isinstance(plain, Traces):
        return False
    asked = as_in_training.error if isinstance(as_in_training, Unreadable) else None
    offered = asked.question.values if isinstance(asked, AmbiguousError) and asked.question.option == "signal" else ()
    return (plain.channels and len(plain.traces) > 1) or any(map(_is_channel, (plain.traces[0].name, *offered[:1])))


def _is_channel(name: str | None) -> bool:
    return bool(_A_CHANNEL.search(f"{name or ''} "))


def _misfit(outcome: Outcome, layout: Layout) -> float:
    """The share of the samples that the model could not take; more than all, if there are none."""
    if isinstance(outcome, Unreadable):
        return 2.0
    if isinstance(outcome, SampleTable):
        if isinstance(layout, Grid) and not (
            _covers(outcome.axis, outcome.unit, layout) if layout.has_axis else len(outcome.rows[0]) == layout.width
        ):
            return 1.0
        return len(outcome.faults) / len(outcome.rows)
    if isinstance(outcome, Traces) and isinstance(layout, Grid) and layout.has_axis:
        first = outcome.traces[0]
        return float(not (first.peaks or _covers(first.x, first.unit, layout)))
    return float(layout.kind != "spectra")


def _covers(axis: Any, unit: str | None, grid: Grid) -> bool:
    with suppress(DataError):
        if axis is not None and len(axis):
            grid.arrange(Samples("spectra", np.zeros((1, len(axis))), axis=axis, axis_unit=unit))
            return True
    return False
