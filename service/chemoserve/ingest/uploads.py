"""The files of one request, from their bytes to samples."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chemoserve import budget
from chemoserve.errors import TooLargeError, about
from chemoserve.ingest.archives import unpack
from chemoserve.ingest.assembly import assemble
from chemoserve.ingest.documents import Document, IonTraces, ReadingOptions, Traces
from chemoserve.ingest.entries import Entry, Notes, list_entries
from chemoserve.limits import check_grid, check_texts
from chemoserve.processes.pool import GaveUpError, ProcessPool
from chemosolve.data.grid import Grid
from chemosolve.data.layout import Layout
from chemosolve.data.samples import Samples, listing
from chemosolve.data.stack import Stack
from chemosolve.errors import DataError

READER = "chemoserve.ingest.readers.files:read_within"
_SECONDS, _SECONDS_PER_BYTE = 60.0, 3e-6
_LINES_PER_FILE = 100  # that take as long to read as the least of files


@dataclass(frozen=True)
class Uploads:
    files: list[tuple[str, bytes]]
    options: ReadingOptions
    limit: int  # bytes, for each file once expanded and for the numbers of all of them

    @cached_property
    def _unpacked(self) -> list[tuple[str, bytes]]:
        return unpack(self.files, self.limit, self.options.encoding)

    def entries(self, readers: ProcessPool, *, scans: bool) -> tuple[list[Entry], list[str]]:
        """Everything that the files hold, and notes on how it was read."""
        notes: Notes = []
        documents = self._documents(readers, self.options, scans=scans, to_train=True)
        return list_entries(documents, self.options, notes, labelled=True, every_trace=True), _gathered(notes)

    def samples(
        self, readers: ProcessPool, *, labelled: bool, layout: Layout | None = None
    ) -> tuple[Samples, list[str]]:
        """For training or, with the `layout` of a model, for that model."""
        options, notes = self.options, Notes()
        if layout is not None and options.kind is None and (len(self._unpacked) == 1 or layout.kind != "spectra"):
            options = options.model_copy(update={"kind": layout.kind})
        if names := not options.descriptor_columns and getattr(layout, "names", None):
            options = options.model_copy(update={"descriptor_columns": list(names)})
        if isinstance(layout, Stack) and layout.holds_ions:
            if options.time_step not in (None, layout.time_step):
                raise DataError("time_step: leave it out; runs are read as the model's training runs were")
            options = options.model_copy(update={"ions": True, "time_step": layout.time_step})
        documents = self._documents(readers, options, scans=False, to_train=layout is None)
        entries = list_entries(documents, options, notes, labelled=labelled)
        onto = layout if isinstance(layout, Grid | Stack) else None
        samples = assemble(entries, onto, options.bin_width, labelled=labelled)
        if layout is None:
            samples = replace(samples, claims=None)  # training judges none
        if layout is None and entries[0].peaks:
            said = f"the peaks were summed into bins of width {options.bin_width or 1:g}"
            notes += [(file, said) for file in dict.fromkeys(entry.file for entry in entries)]
        return replace(samples, time_step=options.time_step if samples.shape else None), _gathered(notes)

    def _documents(
        self, readers: ProcessPool, options: ReadingOptions, *, scans: bool, to_train: bool
    ) -> list[tuple[str, Document]]:
        allowed = budget.current()

        def read(file: tuple[str, bytes]) -> tuple[Document, dict[budget.Allowance, float]]:
            seconds = _SECONDS + _SECONDS_PER_BYTE * len(file[1])
            copy = budget.Budget(allowed.sent, allowed.spent.copy())
            with about(file[0]):
                try:
                    document, spent = readers.call(seconds, copy, *file, options, self.limit, budget=allowed)
                except GaveUpError as failure:
                    raise DataError(str(failure)) from None
            return document.summed_over_scans() if isinstance(document, Traces) and not scans else document, spent

        if options.time_step and not options.ions:
            raise DataError("time_step: goes with `ions`")
        check_texts("the file name", (name for name, _ in self._unpacked))
        _charge(f"{len(self._unpacked):,} files", {budget.LINES: _LINES_PER_FILE * len(self._unpacked)})
        documents, room = [], self.limit
        for (name, _), (document, spent) in zip(self._unpacked, readers.map(read, self._unpacked), strict=True):
            _charge(name, spent)
            if to_train and isinstance(document, IonTraces):  # before every file has been expanded
                check_grid(
                    len(self._unpacked),
                    document.rows.shape,
                    seconds=float(np.ptp(document.times)) / len(document.times),
                )
            rows = [trace.y for trace in document.traces] if isinstance(document, Traces) else document.rows
            if (room := room - 2 * sum(map(len, rows))) < 0:  # written out, a number takes at least two bytes
                raise TooLargeError(f"{name}: with it, the files expand to more than the limit of {self.limit:,} bytes")
            documents.append((name, document))
        return documents


def _charge(name: str, spent: dict[budget.Allowance, float]) -> None:
    try:
        for allowance, amount in spent.items():
            budget.spend(allowance, amount)
    except TooLargeError as error:
        raise TooLargeError(f"{name}: the upload {error}") from None


def _gathered(notes: Notes) -> list[str]:
    """What is said of many files is said once."""
    files = defaultdict(list)
    for file, said in notes:
        files[said].append(file)
    return [f"{listing(names, 1)}: {said}" for said, names in files.items()]
