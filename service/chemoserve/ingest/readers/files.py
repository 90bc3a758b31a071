"""Telling a file's format by its content, and reading it."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from chemoserve import budget
from chemoserve.compression import expand
from chemoserve.ingest.documents import Document, ReadingOptions, Traces, Unreadable
from chemoserve.ingest.ions import by_unit_mass
from chemoserve.ingest.readers import jcamp, structures, text
from chemoserve.ingest.readers.damage import refusing_damage
from chemoserve.ingest.readers.formats import FORMATS, Source
from chemoserve.ingest.tables import orientation, sheets
from chemosolve.errors import DataError

_JCAMP = re.compile(r"\s*+(\$\$[^\r\n]*+\s*+)*+##\s*(TITLE|JCAMP)", re.IGNORECASE)


def read_within(
    allowed: budget.Budget, name: str, content: bytes, options: ReadingOptions, limit: int
) -> tuple[Document | Unreadable, dict[budget.Allowance, float]]:
    """For a helper process, which has a copy of the request's budget: also what the file took of it."""
    before = allowed.spent.copy()
    with budget.applied(allowed):
        try:
            document: Document | Unreadable = read_file(name, content, options, limit)
        except DataError as error:
            document = Unreadable(error)
    return document, {allowance: spent - before[allowance] for allowance, spent in allowed.spent.items()}


def read_file(name: str, content: bytes, options: ReadingOptions, limit: int) -> Document:
    """`limit` holds for whatever is compressed, once it is expanded."""
    with refusing_damage():
        if content.startswith(b"\x1f\x8b"):
            content = expand(content, limit)
        document = read_format(name, content, options, limit)
        return by_unit_mass(document, options.time_step) if options.ions and isinstance(document, Traces) else document


def read_format(name: str, content: bytes, options: ReadingOptions, limit: int) -> Document:
    if not content:
        raise DataError("is empty")
    source = Source(name, PurePosixPath(name.lower().removesuffix(".gz")).suffix, content, options, limit)
    document = next((known.read for known in FORMATS if known.fits(source)), _read_text)(source)
    if options.trace_kind and isinstance(document, Traces):
        traces = [replace(trace, peaks=options.trace_kind == "peaks") for trace in document.traces]
        return replace(document, traces=traces)
    return document


def _read_text(source: Source) -> Document:
    suffix, content, options = source.suffix, source.content, source.options
    decoded = text.decode(content, options.encoding)
    if _JCAMP.match(decoded[:2000]):
        return jcamp.read(decoded, options)
    if suffix in (".sdf", ".sd", ".mol"):
        return structures.read_sdf(decoded)
    if suffix in (".smi", ".smiles"):
        return structures.read_smi(decoded)
    if decoded[:100].lstrip().startswith(("<", '{"', "{\n")):
        raise DataError("is XML, HTML or JSON; of these, only mzML is supported as a file")
    return orientation.interpret(sheets.from_text(decoded, options), options)
