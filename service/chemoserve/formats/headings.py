"""What the usual headings of a table mean."""

import re
from collections.abc import Iterable
from typing import Literal

from chemoserve.formats.documents import ReadingOptions
from chemosolve.errors import DataError
from chemosolve.samples import listing

Role = Literal["id", "label", "group", "smiles", "target"]

# The first name of each role outranks the others. For ids, each name outranks those after it.
_USUAL: dict[Role, list[str]] = {
    "id": [
        *("file", "filename", "id", "sampleid", "sample", "samplename", "samples", "samplenumber", "sampleno"),
        *("patientid", "compoundid", "name", "compound", "title", "cas", "casrn"),
    ],
    "label": ["label", "labels", "class", "origin", "type", "category", "species", "variety", "country"],
    "group": ["group", "groups", "batch", "lot", "batchid", "lotid", "lotnumber", "batchnumber", "day"],
    "smiles": ["smiles", "canonicalsmiles", "isomericsmiles", "structure"],
    "target": ["target", "value", "values", "y"],
}
_LOGP = re.compile(r"logp|logkow")
_AXIS = re.compile(r"wave|shift|time|retention|mass|^(x|rt|nm|cm1?|1cm|ppm|mz|min)$|^rt(min|s|m)")
_UNIT = re.compile(
    r"(?<![a-z])(nm|[uµμ]m|cm\^?[-\u2212⁻][1¹]|1/cm|ppm|m/z|min(?:utes)?|ms|(?:milli)?s(?:ec(?:onds)?)?)(?![a-z])"
)
_COUNTERS = {"index", "point", "no", "replicate", "rep", "step", "steps"}


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def usual_role(heading: str) -> Role | None:
    name = plain(heading)
    return "target" if _LOGP.search(name) else next((role for role, names in _USUAL.items() if name in names), None)


def named_by_caller(options: ReadingOptions) -> set[str]:
    named = [
        options.id_column,
        options.label_column,
        options.group_column,
        options.replicate_column,
        options.smiles_column,
    ]
    return {plain(name) for name in (*named, *options.target_columns, *options.ignore_columns) if name}


def names_axis(heading: str) -> bool:
    return bool(_AXIS.search(plain(heading)))


def is_counter(heading: str) -> bool:
    """Such a column numbers or spaces the rows, and measures nothing."""
    return plain(heading) in _COUNTERS


def unit_in(heading: str) -> str | None:
    found = _UNIT.search(heading.casefold())
    return found[1] if found else None


def find(headings: Iterable[str], role: Role, asked: str | None, option: str) -> str | None:
    """The heading that the caller asked for, or else the one that usually has this role."""
    headings = list(headings)
    if asked is not None:
        if (found := next((heading for heading in headings if plain(heading) == plain(asked)), None)) is None:
            raise DataError(f"{option}: there is no column {asked!r}; there are {listing(headings, 12)}")
        return found
    candidates = [heading for heading in headings if usual_role(heading) == role]
    if role == "id":
        return min(candidates, key=lambda heading: _USUAL[role].index(plain(heading)), default=None)
    candidates = [heading for heading in candidates if plain(heading) == _USUAL[role][0]] or candidates
    if len(candidates) > 1:
        raise DataError(f"the columns {listing(candidates)} could each be the {role}; name one in `{option}`")
    return next(iter(candidates), None)
