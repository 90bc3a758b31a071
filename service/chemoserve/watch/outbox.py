"""The folder of results, and the ledger of what has been handled. A LIMS may take the results away.

A result is written as a draft, entered in the ledger, and then renamed into place. After a kill, a draft that the
ledger names is still to be renamed and any other is void, so each result appears exactly once.
"""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from chemoserve.client import ChemoserveError

RECORDS = ".chemoserve-watch"
RESULT_ENDINGS = CSV, JSON = ".result.csv", ".result.json"
_LONGEST_NAME, _SHORTENED_NAME = 240, 200  # bytes; with its ending, a name may have 255


@dataclass(frozen=True)
class Entry:
    name: str
    stamp: str
    failed_with: str | None  # the model and options that gave nothing but an error
    result: str
    draft: str


class Outbox:
    def __init__(self, folder: Path) -> None:
        self.folder, self._records = folder, folder / RECORDS
        self._ledger = self._records / "ledger"
        self.entries = {entry.name: entry for entry in self._read_ledger()}
        drafts = {path.name for path in self._records.glob("*.draft")}
        self.unpublished = {name: entry for name, entry in self.entries.items() if entry.draft in drafts}
        for void in drafts - {entry.draft for entry in self.unpublished.values()}:
            (self._records / void).unlink()

    def add(self, name: str, stamp: str, failed_with: str | None, ending: str, content: bytes) -> None:
        entry = Entry(name, stamp, failed_with, _shortened(name) + ending, f"{uuid.uuid4().hex}.draft")
        try:
            _append(self._records / entry.draft, content)
        except OSError:
            (self._records / entry.draft).unlink(missing_ok=True)
            raise
        _append(self._ledger, b"\n" + json.dumps(asdict(entry)).encode())  # the line feed ends any torn entry
        self.entries[name] = self.unpublished[name] = entry

    def publish(self, entry: Entry) -> None:
        """Raises OSError while Windows protects an earlier result that is open."""
        draft, result = self._records / entry.draft, self.folder / entry.result
        self._ledger.stat()  # a share that is away must not be made anew on its mount point
        result.parent.mkdir(parents=True, exist_ok=True)
        if draft.exists():  # a share may have renamed it, and then failed to say so
            draft.replace(result)
        del self.unpublished[entry.name]

    def _read_ledger(self) -> Iterator[Entry]:
        with self._ledger.open("a+b") as lines:
            lines.seek(0)
            for line in lines:
                with suppress(ValueError):  # torn
                    yield Entry(**json.loads(line))


@contextmanager
def open_outbox(folder: Path) -> Iterator[Outbox]:
    (folder / RECORDS).mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / RECORDS / "lock").acquire(blocking=False)
    except Timeout:
        raise ChemoserveError(f"another watcher writes to {folder}; stop it, or choose another --output") from None
    with held:
        yield Outbox(folder)


def _append(path: Path, content: bytes) -> None:
    with path.open("ab") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _shortened(name: str) -> str:
    folder, slash, last = name.rpartition("/")
    if len(spelled := os.fsencode(last)) > _LONGEST_NAME:
        last = f"{spelled[:_SHORTENED_NAME].decode(errors='ignore')}-{hashlib.sha256(spelled).hexdigest()[:16]}"
    return folder + slash + last
