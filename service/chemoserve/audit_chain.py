"""The hash chain of the audit trail. The service writes it, and anyone with an export can check it."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

START = "0" * 64


class BrokenChainError(ValueError):
    pass


def link(previous: str, entry: Mapping[str, Any]) -> str:
    """SHA-256 of the previous hash, and the entry without its own as compact ASCII JSON with sorted keys."""
    content = json.dumps({k: v for k, v in entry.items() if k != "hash"}, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256((previous + content).encode()).hexdigest()


def verify(entries: Iterable[Mapping[str, Any]], known: str | None = None) -> tuple[int, str]:
    """The number of entries and the last hash. A hash `known` from earlier shows a trail cut short or rewritten."""
    count, head, seen = 0, START, known is None
    for count, entry in enumerate(entries, start=1):
        head = link(head, entry)
        if entry.get("number") != count or entry.get("hash") != head:
            raise BrokenChainError(f"entry {count} was changed or removed")
        seen = seen or head == known
    if not seen:
        raise BrokenChainError(f"no entry has the hash {known}, so the trail was cut short or rewritten")
    return count, head
