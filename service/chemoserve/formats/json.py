"""JSON bodies, in which tables of numbers go straight to arrays, without a Python float for each value."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import simdjson

from chemoserve.errors import MalformedError
from chemoserve.limits import MAX_ROWS
from chemosolve.arrays import Floats
from chemosolve.errors import DataError

MAX_DEPTH = 32
_TABLES = ("spectra", "descriptors")
_DIAGNOSED_BYTES = 100_000_000
_KINDS = {str: "a string", bool: "a boolean", type(None): "null", list: "a list", dict: "an object"}
_EMPTY = np.empty(0)


@dataclass(frozen=True)
class Rows:
    rows: Any  # one array if they are equally long
    faults: dict[int, str]


def decode(body: bytes) -> Any:
    """Plain values, except that `spectra` and `descriptors` become Rows, and `axis` an array."""
    try:
        document = simdjson.Parser().parse(body)
    except (ValueError, RuntimeError) as error:
        document = _parse_leniently(body, error)
    quick = _Walk(trusting=True)
    decoded = quick.value(document, None, 0)
    # simdjson flattens nested lists without a word. Each list has an opening bracket, so if the body has no
    # more of those than the walk saw, nothing was flattened. Otherwise every value is looked at.
    if quick.trusted and not _accounts_for_brackets(quick, body):
        return _Walk(trusting=False).value(document, None, 0)
    return decoded


def _accounts_for_brackets(walk: "_Walk", body: bytes) -> bool:
    if walk.quoted_brackets and b"\\u" in body:  # an escaped one is in a string, but not in the bytes
        return False
    return bool(walk.brackets + walk.quoted_brackets == np.count_nonzero(np.frombuffer(body, np.uint8) == ord("[")))


def _parse_leniently(body: bytes, refusal: Exception) -> Any:
    """Python's parser says where a fault is, and reads NaN and overflow, whose row can then be named."""
    if len(body) > _DIAGNOSED_BYTES:
        raise MalformedError(f"the body is not valid JSON, or holds NaN or Infinity ({str(refusal).split(':')[0]})")
    try:
        document = json.loads(body, object_pairs_hook=_without_repeats)
    except DataError:
        raise
    except RecursionError:
        raise DataError(f"the body is nested more than {MAX_DEPTH} deep") from None
    except ValueError as error:
        raise MalformedError(f"the body is not valid JSON: {error}") from None
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        keys = [key for key, _ in pairs]
        raise DataError(f"{next(key for key in members if keys.count(key) > 1)}: is given more than once")
    return members


class _Walk:
    def __init__(self, trusting: bool) -> None:
        self._trusting, self.trusted = trusting, False
        self.brackets = self.quoted_brackets = 0

    def value(self, node: Any, field: str | None, depth: int) -> Any:
        if isinstance(node, str):
            self.quoted_brackets += node.count("[")
            return node
        if depth > MAX_DEPTH:
            raise DataError(f"the body is nested more than {MAX_DEPTH} deep")
        if isinstance(node, simdjson.Object | dict):
            keys = _without_repeats([(key, None) for key in node])
            return {key: self.value(node[key], key, depth + 1) for key in keys}
        if not isinstance(node, simdjson.Array | list):
            return node
        if field == "axis":
            if isinstance(axis := self._numbers(node), str):
                raise DataError(f"axis: {axis}")
            return axis
        self.brackets += 1
        if len(node) > MAX_ROWS:
            raise DataError(f"{field}: has {len(node):,} entries; the limit is {MAX_ROWS:,}")
        return self._table(node) if field in _TABLES else [self.value(item, None, depth + 1) for item in node]

    def _table(self, node: Any) -> Rows:
        rows, faults = [], {}
        for index, item in enumerate(node):
            row = self._numbers(item) if isinstance(item, simdjson.Array | list) else "is not a list of numbers"
            if isinstance(row, str):
                faults[index], row = row, _EMPTY
            rows.append(row)
        if len(rows) == 1:
            return Rows(rows[0][None], faults)
        return Rows(np.array(rows) if len(set(map(len, rows))) == 1 else rows, faults)

    def _numbers(self, node: Any) -> Floats | str:
        """The values, or what is wrong with them."""
        self.brackets += 1
        if isinstance(node, simdjson.Array):
            if self._trusting or _is_flat(node):
                try:
                    numbers = np.frombuffer(node.as_buffer(of_type="d"))
                    self.trusted = True
                    return numbers
                except TypeError:
                    pass
            node = node.as_list()
        for index, item in enumerate(node):
            if type(item) in _KINDS:
                return f"the value at index {index} is {_KINDS[type(item)]}, not a number"
        return np.array([float(str(item)) for item in node])  # by way of text, a huge integer becomes infinity


def _is_flat(node: simdjson.Array) -> bool:
    text: Any = node.mini  # bytes, whatever the stubs say
    return bool(text.count(b"[") == 1)
