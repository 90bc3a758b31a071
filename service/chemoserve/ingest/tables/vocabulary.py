"""What the headings of an instrument's export say about a column: its role and its unit."""

import re
import unicodedata
from typing import Literal

from chemoserve.ingest.tables import headings
from chemosolve.data.units import quantity_of

Role = Literal[
    "remark", "error", "spread", "dark", "reference", "relative", "result", "peak", "raw", "axis", "counter", "position"
]

# A heading has a role only if all its words are here, so that "Dark roast" and "Sample 2" stay the names of samples.
# Of several roles, it has the first.
_WORDS: dict[Role, set[str]] = {
    role: set(words.split())  # type: ignore[misc]
    for role, words in {
        "remark": "remark remarks comment comments note notes flag flags annotation assignment marker event",
        "error": "error errors err fehler stdev stddev deviation uncertainty esd variance residual residuals",
        "spread": "sd std se sem sigma e dy noise",  # these also name provinces, standards and suppliers
        "dark": "dark dunkel background bkg bg baseline blank",
        "reference": "reference referenz ref white lamp",
        "relative": "relative rel",
        "result": "absorbance abs absorption transmittance transmission trans reflectance reflect reflection refl "
        "irradiance processed corrected subtracted %t %r t% r%",
        "peak": "area height",
        "raw": "intensity intensities int i counts count cps signal sample target value values y response abundance "
        "probe intensität tic raw scope dn amplitude mean average real",
        "axis": "wavelength wavelengths wave wvl wl lambda \u03bb wavenumber wavenumbers wn shift time rt retention "
        "wellenlänge wellenzahl zeit mass m mz ppm hz frequency energy theta \u03b8 angle x axis nm cm min minutes",
        "counter": "index idx point points pixel pixels row scan no nr number step steps #",
        "position": "z position pos",
    }.items()
}
_FILLERS = {"absolute", "norm", "normalized", "normalised", "spectrum", "data", "standard", "dev", "of", "%"}
_FILLERS |= {"raman", "chemical", "ret", "r", "two", "s", "sec", "length"}
_KNOWN = _FILLERS.union(*_WORDS.values())
_DETECTORS = {"channel", "ch", "detector", "det", "uv", "dad", "pda", "vwd", "mwd", "fid", "tcd", "ecd", "fld", "ri"}
_DETECTORS |= {"rid", "elsd", "cad", "nm", "tic", "bpc", "eic", "xic", "pressure", "temperature", "temp", "flow"}
_QUANTITIES = {
    "absorbance": {"absorbance", "abs"},
    "transmittance": {"transmittance", "transmission", "trans", "%t", "t%"},
    "reflectance": {"reflectance", "reflect", "refl", "%r", "r%"},
}
_WORD = re.compile(r"%[tr]\b|\b[tr]%|[^\W\d_]++|\d++|[%#]")
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*+)[)\]]")
_INTENSITY_UNIT = re.compile(
    r"[mu\u03bc]?(?:au|v)|a\.u\.|arb\. ?units?|[pn][ac]|%[tr]?|abs|(?:ccd )?(?:counts|cts)|cps"
)
_MAY_STATE_UNIT = re.compile(r"[(\[%]|abs|trans|refl", re.IGNORECASE)
_AXIS_UNITS = {"nanomet": "nm", "micro": "\u00b5m", "ev": "eV", "hz": "Hz", "deg": "deg", "thom": "m/z"}
_AXIS_UNIT = re.compile(
    r"nanomet(?=(?:er|re)s?$)|micro(?=(?:n|meter|metre)s?$)|thom(?=p?sons?$)|ev$|hz$|deg(?=(?:rees?)?$)"
)
_LONGEST = 200  # characters of a heading that are looked at


def _folded(title: str) -> str:
    return unicodedata.normalize("NFKC", title[:_LONGEST]).casefold().strip()


def words(title: str) -> list[str]:
    """Without what is in brackets."""
    return _WORD.findall(_BRACKETED.sub(" ", _folded(title)))


def role(title: str) -> Role | None:
    own = set(words(title.removeprefix("#") or title))
    if own & _WORDS["error"]:
        return "error"
    if own - _KNOWN:
        return "axis" if headings.plain(title).startswith(("2theta", "2\u03b8", "1cm", "cm1")) else None
    if own & {"subtracted", "corrected"}:
        return "result"
    own |= set(_WORD.findall(_folded(title))) & (_WORDS["dark"] | _WORDS["reference"])  # as in "DN (Ref.)"
    return next((role for role, known in _WORDS.items() if own & known), None)


def names_axis(title: str) -> bool:
    return role(title) == "axis" or headings.names_axis(title[:_LONGEST])


def names_detector(title: str) -> bool:
    return not _DETECTORS.isdisjoint(words(title))


def is_time(title: str, unit: str | None) -> bool:
    return quantity_of(unit) == "time" if unit else not {"time", "rt", "retention"}.isdisjoint(words(title))


def axis_unit(text: str) -> str | None:
    """Of an axis heading, or of a cell that holds nothing but a unit."""
    for part in *_BRACKETED.findall(text[:_LONGEST]), text:
        if found := _AXIS_UNIT.match(_folded(part)):
            return _AXIS_UNITS[found[0]]
    return "m/z" if headings.plain(text) == "mz" else headings.unit_in(f"x axis time {text[:_LONGEST]}")


def is_axis_unit(cell: str) -> bool:
    own = [word for word in words(cell.strip("[]()")) if word not in ("rel", "1", "z")]
    return len(own) <= 1 and axis_unit(cell) is not None


def is_intensity_unit(cell: str) -> bool:
    return bool(_BRACKETED.fullmatch(cell) or _INTENSITY_UNIT.fullmatch(_folded(cell).partition(" /")[0]))


def intensity_unit(title: str, unit: str = "") -> str | None:
    """From a column's heading, and its cell in a line of units."""
    if not (unit or _MAY_STATE_UNIT.search(title)):  # as with the names of thousands of samples
        return None
    bracketed = [part.strip() for part in _BRACKETED.findall(title[:_LONGEST])]
    unit = " ".join(unit.strip("[]() ").split()) or next(
        (part for part in bracketed if _INTENSITY_UNIT.fullmatch(_folded(part))), ""
    )
    own = set(words(title)) if role(title) == "result" else set()
    quantity = next((quantity for quantity, spellings in _QUANTITIES.items() if own & spellings), None)
    if quantity and "%" in title + unit:
        return f"{quantity} (%)"
    return unit or quantity
