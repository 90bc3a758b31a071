"""One class for all the ways in which people and spreadsheets spell its label."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from chemosolve.arrays import Ints
from chemosolve.data.samples import listing
from chemosolve.errors import DataError

_DECIMAL = re.compile(r"([+-]?\d+)\.(\d*?)0*")
_LONGEST_CODE = 2  # letters; in a word this short the case may be the meaning, as in "Co" and "CO"


def _visible(label: str) -> str:
    shown = "".join(letter for letter in unicodedata.normalize("NFKC", label) if unicodedata.category(letter) != "Cf")
    return " ".join(shown.split())


def label_key(label: str) -> str:
    """Equal for labels that differ only in letter case, Unicode form or spaces, or as "1" and "1.0" do."""
    text = _visible(label).casefold()
    return ".".join(filter(None, number.groups())) if (number := _DECIMAL.fullmatch(text)) else text


def _may_differ(first: str, second: str) -> bool:
    """Of two labels with one key: could they still be meant as two classes?"""
    first, second = _visible(first), _visible(second)
    if (number := _DECIMAL.fullmatch(first)) and number[2]:
        return first != second  # 1.1 and 1.10 may be the first and the tenth of a series
    words = zip(*(re.findall(r"[^\W\d_]+", label) for label in (first, second)), strict=False)
    return any(one != other and len(one) <= _LONGEST_CODE for one, other in words)


def unify(labels: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each label in the commonest spelling of its class, and a note on each class that had several."""
    counts, spellings = Counter(labels), defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], len(label), label)):
        spellings[label_key(label)].append(label)
    notes, chosen = [], dict[str, str]()
    for usual, *others in spellings.values():
        chosen |= dict.fromkeys([usual, *others], usual)
        for other in others:
            if _may_differ(usual, other):
                raise DataError(
                    f"labels: {usual!r} and {other!r} may be one class or two. Spell them alike if they are one, "
                    "or rename one of them if they are two"
                )
            notes.append(f"The label {other!r} was read as {usual!r}, in {counts[other]} of the rows.")
    return [chosen[label] for label in labels], notes


def find_classes(labels: Iterable[str], classes: Sequence[str]) -> dict[str, int]:
    """The place among a model's `classes` of each label that names one, however it is spelled."""
    by_key = {label_key(name): code for code, name in enumerate(classes)}
    doubled = {key for key, count in Counter(map(label_key, classes)).items() if count > 1}  # in a model of 1.0.0
    found = {name: code for code, name in enumerate(classes)}
    for label in set(labels) - found.keys():
        if (
            (code := by_key.get(key := label_key(label))) is not None
            and key not in doubled
            and not _may_differ(classes[code], label)
        ):
            found[label] = code
    return found


def class_codes(labels: Sequence[str] | None, rows: Ints, classes: Sequence[str]) -> Ints:
    """Of some rows, each of which must have the label of one of a model's `classes`."""
    if labels is None:
        raise DataError("labels: required, since this model classifies")
    codes = find_classes(stated := [labels[row] for row in rows], classes)
    if unknown := sorted(set(stated) - codes.keys()):
        raise DataError(f"labels: the model does not know {listing(unknown)}; it has {listing(classes, 20)}")
    return np.array([codes[label] for label in stated])
