"""Telling a file's format by its content, and reading it."""

import re
from pathlib import PurePosixPath

from chemoserve import budget
from chemoserve.compression import expand
from chemoserve.ingest.documents import Document, ReadingOptions, Traces
from chemoserve.ingest.ions import by_unit_mass
from chemoserve.ingest.readers import instruments, jcamp, mzml, structures, text
from chemoserve.ingest.readers.damage import refusing_damage
from chemoserve.ingest.tables import orientation, sheets, workbooks
from chemosolve.errors import DataError

_SIGNATURES = {
    b"CDF\x01": instruments.read_andi,
    b"CDF\x02": instruments.read_andi,
    b"\x0a\x0a\xfe\xfe": instruments.read_opus,
    b"Spectral Data File": instruments.read_spa,
}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNSUPPORTED = {b"\x89HDF": "HDF5 or netCDF-4", b"%PDF": "PDF", b"Spectral Exte File": "an OMNIC series"}
_JCAMP = re.compile(r"\s*+(\$\$[^\r\n]*+\s*+)*+##\s*(TITLE|JCAMP)", re.IGNORECASE)


def read_within(
    allowed: budget.Budget, name: str, content: bytes, options: ReadingOptions, limit: int
) -> tuple[Document, dict[budget.Allowance, float]]:
    """For a helper process, which has a copy of the request's budget: also what the file took of it."""
    before = allowed.spent.copy()
    with budget.applied(allowed):
        document = read_file(name, content, options, limit)
    return document, {allowance: spent - before[allowance] for allowance, spent in allowed.spent.items()}


def read_file(name: str, content: bytes, options: ReadingOptions, limit: int) -> Document:
    """`limit` holds for whatever is compressed, once it is expanded."""
    with refusing_damage():
        if content.startswith(b"\x1f\x8b"):
            content = expand(content, limit)
        document = read_format(PurePosixPath(name.lower().removesuffix(".gz")).suffix, content, options, limit)
        return by_unit_mass(document, options.time_step) if options.ions and isinstance(document, Traces) else document


def read_format(suffix: str, content: bytes, options: ReadingOptions, limit: int) -> Document:
    if not content:
        raise DataError("is empty")
    for signature, reader in _SIGNATURES.items():
        if content.startswith(signature):
            return reader(content)
    for signature, kind in _UNSUPPORTED.items():
        if content.startswith(signature):
            raise DataError(f"is {kind}, which is not supported")
    if content.startswith(_WORKBOOKS):
        return orientation.interpret(workbooks.read(content, options, limit), options)
    if suffix == ".spc" and content[1:2] in b"KLM":  # it has no signature beyond its version
        return instruments.read_spc(content)
    if re.search(rb"<(indexed)?mzML", content[:2000]):
        return mzml.read(content, limit)

    decoded = text.decode(content, options.encoding)
    if _JCAMP.match(decoded[:2000]):
        return jcamp.read(decoded)
    if suffix in (".sdf", ".sd", ".mol"):
        return structures.read_sdf(decoded)
    if suffix in (".smi", ".smiles"):
        return structures.read_smi(decoded)
    if decoded[:100].lstrip().startswith(("<", '{"', "{\n")):
        raise DataError("is XML, HTML or JSON; of these, only mzML is supported as a file")
    return orientation.interpret(sheets.from_text(decoded, options), options)
