"""What the usual headings of a table mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from chemoserve.errors import AmbiguousError, Question
from chemoserve.ingest.documents import ReadingOptions
from chemosolve.data.samples import listing
from chemosolve.errors import DataError

Role = Literal["id", "label", "group", "claim", "smiles", "target"]

# The first name of each role outranks the others. For ids, each name outranks those after it.
_USUAL: dict[Role, list[str]] = {
    "id": [
        *("file", "filename", "id", "sampleid", "sample", "samplename", "samples", "samplenumber", "sampleno"),
        *("patientid", "compoundid", "name", "compound", "title", "cas", "casrn"),
    ],
    "label": ["label", "labels", "class", "origin", "type", "category", "species", "variety", "country"],
    "group": [
        *("group", "groups", "day"),
        *(lot + number for lot in ("batch", "lot") for number in ("", "id", "number", "no", "nr", "code")),
    ],
    "claim": ["claim", "claims"],
    "smiles": ["smiles", "canonicalsmiles", "isomericsmiles", "structure"],
    "target": ["target", "value", "values"],
}
_LOGP = re.compile(r"logp|logkow")
_AXIS = re.compile(r"wave|shift|time|retention|^mass|^(x|rt|nm|cm1?|1cm|ppm|mz|min)$|^rt(min|s|m)")
_UNIT = re.compile(
    r"(?<![a-z0-9])(nm|[uµμ]m|cm\^?[-\u2212⁻][1¹]|1/cm|ppm|m/z|min(?:utes)?|ms|(?:milli)?s(?:ec(?:onds)?)?)(?![a-z0-9])"
)
COLUMN_OPTIONS = (
    "id_column",
    "label_column",
    "group_column",
    "replicate_column",
    "claim_column",
    "smiles_column",
    "target_columns",
    "ignore_columns",
)
_COUNTERS = {"index", "point", "no", "replicate", "rep", "step", "steps"}
_NUMBER = "(?:id|no|nr|num|number|code|name|ref)"
_OF_SAMPLE = re.compile(
    "(?:(?:vial|lab|laboratory|lims|sample|specimen|tube|bottle|accession|voucher|barcode|subject|patient|animal){1,2}"
    f"{_NUMBER}?|code|uid|(?:pubchem)?cid|(?:probe|proben|labor|muestra|case|item|compound|cas){_NUMBER})"
)
_OF_PLACE = re.compile(
    "(?:vial|sample)?(?:run|inj|injection|seq|sequence|serial|order|position|pos|well|plate|rack|tray|row|record|entry"
    f"|job|date|unnamed0|(?:analysis|acquisition|measurement|scan|spectrum|test)(?=.)){{1,2}}{_NUMBER}?|nr|num|number"
)
_ENDS_IN_ID = re.compile(r"(?:[\W_](?i:id|code)|[a-z]I[Dd])$")


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def usual_role(heading: str) -> Role | None:
    name = plain(heading)
    if _LOGP.search(name) or heading == "y":  # a capital Y is yttrium
        return "target"
    return next((role for role, names in _USUAL.items() if name in names), None)


def asked_for(options: ReadingOptions) -> list[tuple[str, str]]:
    """Each column that the caller gave a role, and the option that names it."""
    single = [(getattr(options, option), option) for option in COLUMN_OPTIONS if option.endswith("column")]
    listed = [(name, option) for option in COLUMN_OPTIONS if option.endswith("s") for name in getattr(options, option)]
    return [(name, option) for name, option in single + listed if name]


def named(titles: Iterable[str], options: ReadingOptions) -> set[str]:
    asked = {_loose(name) for name, _ in asked_for(options)}
    return {title for title in titles if _loose(title) in asked}


def describing(titles: Sequence[str], options: ReadingOptions) -> set[str]:
    return named(titles, options) | {title for title in titles if usual_role(title) is not None}


def describes(heading: str, options: ReadingOptions) -> bool:
    return bool(describing([heading], options))


def with_roles(titles: Sequence[str], options: ReadingOptions) -> set[str]:
    """The headings that say something about samples, and so are no descriptors."""
    index = Index(titles)
    asked = {title for name, _ in asked_for(options) for title in index.like(name)}
    # Once the caller says what to learn, a column such as logP is a descriptor like any other.
    free = ("target", None) if options.label_column or options.target_columns else (None,)
    return asked | {title for title in titles if usual_role(title) not in free}


def names_axis(heading: str) -> bool:
    return bool(_AXIS.search(plain(heading)))


def is_counter(heading: str) -> bool:
    """Such a column may number or space the rows, and measure nothing."""
    return plain(heading) in _COUNTERS


def is_remark(heading: str) -> bool:
    return plain(heading).removesuffix("s") in ("remark", "note", "comment")


def numbers_samples(heading: str) -> bool:
    """Such as a vial or lab number."""
    return bool(_OF_SAMPLE.fullmatch(plain(heading)) or _ENDS_IN_ID.search(heading))


def is_numbering(heading: str) -> bool:
    """Of samples, or of their places and runs. It follows the order of work, and so often gives the class away."""
    return numbers_samples(heading) or heading in ("#", "No.", "N°", "№") or bool(_OF_PLACE.fullmatch(plain(heading)))


def unit_in(heading: str) -> str | None:
    """Of an axis heading; the one in brackets, if there is one."""
    text = unicodedata.normalize("NFKC", heading).casefold()
    if not (names_axis(heading) or is_unit(heading)):
        return None
    found = next(filter(None, map(_UNIT.search, [*re.findall(r"[(\[]([^()\[\]]*+)[)\]]", text), text])), None)
    return found and found[1]


def is_unit(title: str) -> bool:
    """Of a line above samples in columns: it gives the axis's unit, and so those of the samples beside it."""
    text = unicodedata.normalize("NFKC", title).casefold().strip("()[] ")
    return bool(_UNIT.fullmatch(text.removeprefix("rel.").strip())) or text in ("unit", "units")


def filled(cells: Iterable[str]) -> list[str]:
    """Each empty cell as the one before it, with which it was merged."""
    last = ""
    return [last := cell or last for cell in cells]


def _loose(heading: str) -> str:
    return re.sub(r"[\s_]", "", heading.casefold())


class Index:
    """Headings, for looking up any number of names among them."""

    def __init__(self, titles: Iterable[str]) -> None:
        self._titles = list(titles)
        self.columns: dict[str, int] = {}  # the first that has each heading
        self._alike: dict[str, list[str]] = defaultdict(list)
        for column, title in enumerate(self._titles):
            self.columns.setdefault(title, column)
            self._alike[_loose(title)].append(title)

    def like(self, asked: str) -> list[str]:
        """The heading itself; or else those that differ only in case and spaces."""
        return [asked] if asked in self.columns else self._alike.get(_loose(asked), [])

    def match(self, asked: str, option: str) -> str:
        if len(found := self.like(asked)) != 1:
            raise DataError(f"{option}: there is no column {asked!r}; there are {listing(found or self._titles, 12)}")
        return found[0]


def find(titles: Iterable[str], role: Role, asked: str | None, option: str) -> str | None:
    """The heading that the caller asked for, or else the one that usually has this role."""
    if asked is not None:
        return Index(titles).match(asked, option)
    candidates = [title for title in titles if usual_role(title) == role]
    if role == "id":
        return min(candidates, key=lambda heading: _USUAL[role].index(plain(heading)), default=None)
    candidates = [heading for heading in candidates if plain(heading) == _USUAL[role][0]] or candidates
    if len(candidates) > 1:
        raise AmbiguousError(
            f"the columns {listing(candidates)} could each be the {role}; name one in `{option}`",
            Question(option, tuple(candidates)),
        )
    return next(iter(candidates), None)
