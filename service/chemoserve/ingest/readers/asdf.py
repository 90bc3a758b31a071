"""The number tables of JCAMP-DX: plain (AFFN, PAC) and compressed (SQZ, DIF, DUP)."""

import math
import re
from collections.abc import Sequence

import numpy as np

from chemosolve.arrays import Floats
from chemosolve.errors import DataError

Line = tuple[int, str]  # its number in the file, and its text

_DIGITS = r"(?:\d+\.?\d*|\.\d+)"
# E and e are also the squeezed digits 5 and -5, so an exponent is known by its sign.
_TOKEN = re.compile(rf"([+-]?{_DIGITS}(?:[Ee][+-]\d+)?)|([@%A-Za-s])(\d*\.?\d*)|(\?)|([^\s,;])", re.ASCII)
_PLAIN_TOKEN = re.compile(rf"([+-]?{_DIGITS}(?:[Ee][+-]?\d+)?)|(?!)()()|(\?)|([^\s,;])", re.ASCII)
_COMPRESSED = re.compile(r"[@%A-DF-Za-df-s]|(?<![\d.])[Ee]|^\s*[\d.+-]+[Ee][\dEe]*\s*$")
_SQUEEZED = {letter: f"{digit}" for digit, letter in enumerate("@ABCDEFGHI")}
_SQUEEZED |= {letter: f"-{digit}" for digit, letter in enumerate("abcdefghi", start=1)}
_DIFFERENCES = {letter: f"{digit}" for digit, letter in enumerate("%JKLMNOPQR")}
_DIFFERENCES |= {letter: f"-{digit}" for digit, letter in enumerate("jklmnopqr", start=1)}
_REPEATS = {letter: f"{digit}" for digit, letter in enumerate("STUVWXYZs", start=1)}


def ordinates(lines: Sequence[Line], declared: int) -> tuple[Floats, list[tuple[int, int, float]]]:
    """The Y values of an (X++(Y..Y)) table; and for each line its number, its first point's index and its X."""
    pattern = _TOKEN if any(_COMPRESSED.search(text) for _, text in lines) else _PLAIN_TOKEN
    values: list[float] = []
    starts, ended_in_difference = [], False
    for position, (number, text) in enumerate(lines):
        expects_check = ended_in_difference
        (x, *ys), ended_in_difference = _expand(pattern, number, text, room=declared - len(values) + 2)
        if expects_check and ys:
            check = ys.pop(0)  # after differences, a line starts by repeating the last value
            # Some writers close the table with a check value of 0, whatever came before.
            closing_zero = position == len(lines) - 1 and not ys and check == 0
            if not (math.isclose(check, values[-1], rel_tol=1e-9, abs_tol=1e-6) or closing_zero):
                raise DataError(f"line {number}: its check value is {check:g}, but the data give {values[-1]:g}")
        if ys:
            starts.append((number, len(values) - expects_check, x))
        values += ys
    if len(values) != declared:
        raise DataError(f"line {lines[-1][0]}: the table has {len(values)} points, but {declared} are declared")
    return np.array(values), starts


def plain_numbers(lines: Sequence[Line]) -> Floats:
    return np.array([value for number, text in lines for value in _expand(_PLAIN_TOKEN, number, text, len(text))[0]])


def _expand(pattern: re.Pattern[str], number: int, text: str, room: int) -> tuple[list[float], bool]:
    """A line's values, and whether the last was written as a difference."""
    values: list[float] = []
    difference = None
    for plain, letter, digits, missing, stray in pattern.findall(text):
        if plain or missing or letter in _SQUEEZED:
            values.append(math.nan if missing else float(plain or _SQUEEZED[letter] + digits))
            difference = None
        elif stray or len(values) < 2:
            raise DataError(f"line {number}: {stray or letter!r} does not belong there")
        elif letter in _DIFFERENCES:
            difference = float(_DIFFERENCES[letter] + digits)
            values.append(values[-1] + difference)
        else:
            more = float(_REPEATS[letter] + digits) - 1
            if len(values) + more > room:
                raise DataError(f"line {number}: the table has more points than are declared")
            last = values[-1]
            values += [last + (difference or 0.0) * step for step in range(1, int(more) + 1)]
    if not values:
        raise DataError(f"line {number}: holds no number")
    return values, difference is not None
