"""Conversion between the units in which one measurement's intensities may be given."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.data.samples import LARGEST_VALUE
from chemosolve.errors import DataError


class _Unit(NamedTuple):
    name: str
    quantity: str
    size: float = 1.0


class _Optical(NamedTuple):
    """A way to state the share of the light that came through, or came back."""

    geometry: str
    to_share: Callable[[Floats], Floats]
    from_share: Callable[[Floats], Floats]


def _munk_to_share(munk: Floats) -> Floats:
    return np.asarray(1 / (1 + munk + np.sqrt(munk * (munk + 2))))


def _share_to_munk(share: Floats) -> Floats:
    return np.where(share > 0, (1 - share) ** 2 / (2 * share), np.nan)


_OPTICAL = {
    "absorbance": _Optical("transmission", lambda X: 10.0**-X, lambda X: -np.log10(X)),
    "transmittance": _Optical("transmission", np.asarray, np.asarray),
    "log(1/R)": _Optical("reflection", lambda X: 10.0**-X, lambda X: -np.log10(X)),
    "reflectance": _Optical("reflection", np.asarray, np.asarray),
    "Kubelka-Munk": _Optical("reflection", _munk_to_share, _share_to_munk),
}
_SHARES = ("transmittance", "reflectance")
_SURELY_PERCENT = 2.0  # a share that a quarter of the points exceed
_PREFIXES = {"": 1.0, "m": 1e-3, "\u03bc": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
_PREFIX_WORDS = {"milli": "m", "micro": "\u03bc", "nano": "n", "pico": "p", "u": "\u03bc", None: ""}

# All of these match a spelling in lower case, without spaces or punctuation.
_IN_WORDS = {
    "log(1/R)": re.compile(r"log(10)?(1r(eflectance)?|r|reflectance)"),
    "transmittance": re.compile(r"(percent)?(t|tr|trans|transmit+[ae]nce|transmission)(percent|t)?"),
    "reflectance": re.compile(r"(percent)?(r|refl|reflect[ae]nce|reflection|reflectivity)(percent|r|factor)?"),
    "Kubelka-Munk": re.compile(r"km|fr|kubelkamunk(units?)?"),
    "absorbance": re.compile(r"a|ab|log(10)?1t|opticaldensity|absorbance(a|au|abs|arbunits?|arbitraryunits?)"),
    "counts/s": re.compile(r"cps|(counts?|cts|cnts?)(per)?s(ec|econd)?(?<!counts)(?<!cnts)"),
    "counts": re.compile(r"(ccd|ad|adc|detector|total|ion)?(counts?|cts|cnts?)|numberof(detector)?counts"),
}
_PREFIXED = re.compile(
    r"(milli|micro|nano|pico|[mu\u03bcnpf])?(?:(au|abs|od|absorbance(?:units?)?)|(v|volts?)|(a|amps?|amperes?))"
)
_SAYS_NOTHING = re.compile(
    r"|y|au|int|none|unknown|units?|arb.*|.*(intensity|intensities|abundance|signal|response|values?|arbitraryunits?)"
)
_MULTIPLE = re.compile(r"(\d++\.?\d*+(?:e[+-]?\d++)?) (\D.*)")  # the counts of a detector, each of so many mV
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*+)[)\]]\s*+$")


def _in_words(text: str) -> _Unit | None:
    key = re.sub(r"[\W_]", "", text.casefold())
    if quantity := next((quantity for quantity, words in _IN_WORDS.items() if words.fullmatch(key)), None):
        in_percent = quantity in _SHARES and ("%" in text or "percent" in key)
        return _Unit(f"% {quantity}", quantity, 0.01) if in_percent else _Unit(quantity, quantity)
    # Only in capitals and without points is AU the absorbance unit, and not the arbitrary one.
    if (found := _PREFIXED.fullmatch(key)) is None or (key == "au" and text != "AU"):
        return None
    prefix, symbol = _PREFIX_WORDS.get(found[1], found[1]), "AU" if found[2] else "V" if found[3] else "A"
    name = "absorbance" if prefix + symbol == "AU" else "ampere" if prefix + symbol == "A" else prefix + symbol
    return _Unit(name, {"AU": "absorbance", "V": "voltage", "A": "current"}[symbol], _PREFIXES[prefix])


@lru_cache(maxsize=256)
def _identify(stated: str) -> _Unit | None:
    """Of a unit, or of a heading that ends with one in brackets. An unknown unit is a quantity of its own."""
    text = unicodedata.normalize("NFKC", stated[:500]).strip()
    if (
        (multiple := _MULTIPLE.fullmatch(text))
        and 0 < (factor := float(multiple[1])) < np.inf
        and (base := _identify(multiple[2]))
    ):
        return _Unit(f"{factor:g} {base.name}", base.quantity, factor * base.size)
    parts = [text, bracketed[1], text[: bracketed.start()]] if (bracketed := _BRACKETED.search(text)) else [text]
    if known := next(filter(None, map(_in_words, parts)), None):
        return known
    key = re.sub(r"[\W_]", "", parts[len(parts) // 2].casefold())
    return None if _SAYS_NOTHING.fullmatch(key) and text != "%" else _Unit(text, key)


def standard_name(stated: str | None) -> str | None:
    """The one spelling of a unit. "Arbitrary units" and the like state none."""
    unit = _identify(stated or "")
    return unit and unit.name


def _is_percent(X: Floats) -> Floats:
    """Instruments often write TRANSMITTANCE above percentages, which no share could be taken for."""
    return np.asarray(np.mean(X > _SURELY_PERCENT, axis=-1, keepdims=True) > 0.25)


def unit_of(rows: Sequence[Floats], stated: str | None) -> str | None:
    """The standard name of the unit that most of the rows are really in."""
    if (name := standard_name(stated)) in _SHARES:
        in_percent = [_is_percent(row).item() for row in rows if len(row)]
        return f"% {name}" if 2 * sum(in_percent) > len(in_percent) else name
    return name


def convertible(unit: str, wanted: str) -> bool:
    def family(name: str) -> str | None:
        known = _identify(name)
        return known and (_OPTICAL[known.quantity].geometry if known.quantity in _OPTICAL else known.quantity)

    return family(unit) == family(wanted)


def common_unit(units: Sequence[str]) -> str:
    """The commonest. Where absorbance and transmittance are mixed, the former, which grows as concentration does."""
    ranked = [unit for unit, _ in Counter(sorted(units)).most_common()]
    alike = [unit for unit in ranked if convertible(unit, ranked[0])]
    return next((unit for unit in alike if not unit.endswith(_SHARES)), ranked[0])


def convert_intensities(X: Floats, stated: str | None, wanted: str | None) -> tuple[Floats, dict[int, str], list[str]]:
    """The rows in the `wanted` unit, the faults of those that have no value in it, and notes."""
    given, target = _identify(stated or ""), _identify(wanted or "")
    if given is None or target is None:
        return X, {}, []
    if not convertible(given.name, target.name):
        raise DataError(f"intensity_unit: cannot convert {given.name} to the model's {target.name}")
    sizes = np.where(_is_percent(X), 0.01, 1.0) if given.name in _SHARES else np.array([[given.size]])
    if given.quantity == target.quantity and np.all(sizes == target.size):
        return X, {}, []
    with np.errstate(all="ignore"):
        values = X * sizes
        if given.quantity != target.quantity:
            values = _OPTICAL[target.quantity].from_share(_OPTICAL[given.quantity].to_share(values))
        values = values / target.size
    defined = np.abs(values) <= LARGEST_VALUE
    faults = {
        row: f"its {given.name} of {X[row, defined[row].argmin()]:g} cannot be converted to {target.name}"
        for row in np.flatnonzero(~defined.all(axis=1)).tolist()
    }
    source = f"% {given.name}" if np.all(sizes != given.size) else given.name
    return np.where(defined, values, 0.0), faults, [f"intensities converted from {source} to {target.name}"]
