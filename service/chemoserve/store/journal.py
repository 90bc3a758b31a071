"""Records in local files, where they outlive their process until the database has them.

Each process locks one numbered slot of the folder, and appends to segments that are named after that slot. The
operating system frees the lock when the process dies, and whoever takes it next stores the segments that were left.
"""

import logging
import os
import shutil
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import FileIO
from itertools import count
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from chemoserve.errors import StorageError

_SEGMENTS = "[0-9]*-*.segment"
_PROBE_BYTES = 65_536
_log = logging.getLogger(__name__)


class Journal:
    """Any thread may append, and one drains."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._appending = folder, threading.Lock()
        self._segment: FileIO | None = None

    def open(self) -> None:
        try:
            for folder in self._folder.parent, self._folder:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._slot, self._ownership = next((slot, lock) for slot in count() if (lock := self._claim(slot)))
        except OSError as error:
            advice = "set CHEMOSERVE_DATA_DIR to a folder that can be written"
            raise StorageError(f"cannot keep a journal in {self._folder}: {error.strerror}; {advice}") from error

    def close(self) -> None:
        self._seal()
        self._ownership.release()

    def append(self, record: bytes) -> None:
        """Returns once the operating system has the record, which must hold no line feed."""
        line = b"\n%08x%b" % (zlib.crc32(record), record)  # the line feed comes first, to end any torn record
        try:
            with self._appending:
                if self._segment is None:
                    name = f"{self._slot}-{time.time_ns()}-{os.urandom(4).hex()}.segment"
                    self._segment = FileIO(self._folder / name, "x")
                _write_whole(self._segment, line)
        except OSError as error:
            raise _unwritable(error) from error

    def check(self) -> None:
        """Fails if there is no room for a record."""
        try:
            with tempfile.TemporaryFile(dir=self._folder) as probe:
                probe.write(bytes(_PROBE_BYTES))
        except OSError as error:
            raise _unwritable(error) from error

    def drain(self, store: Callable[[Iterator[bytes]], None]) -> None:
        """Hands over this process's records and those of dead ones. After a failure, some are handed over again."""
        self._seal()
        segments = sorted(self._folder.glob(_SEGMENTS))
        with self._appending:
            growing = self._segment and self._segment.name
        for segment in segments:
            slot = int(segment.name.partition("-")[0])
            if slot == self._slot:
                if segment != growing:
                    _hand_over(segment, store)
            elif orphaned := self._claim(slot):
                try:
                    _hand_over(segment, store)
                finally:
                    orphaned.release()

    def _seal(self) -> None:
        with self._appending:
            sealed, self._segment = self._segment, None
        if sealed is not None:
            sealed.close()

    def _claim(self, slot: int) -> BaseFileLock | None:
        lock = FileLock(self._folder / f"{slot}.lock", thread_local=False, fallback_to_soft=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
        return lock


def copy_journal(source: Path, target: Path) -> None:
    target.mkdir(mode=0o700)
    for segment in source.glob(_SEGMENTS):
        with suppress(FileNotFoundError):  # the database has it by now
            shutil.copyfile(segment, target / segment.name)


def _write_whole(file: FileIO, content: bytes) -> None:
    while content:
        content = content[file.write(content) :]


def _unwritable(error: OSError) -> StorageError:
    return StorageError(f"the prediction log cannot be written, so no prediction is made: {error.strerror}")


def _hand_over(segment: Path, store: Callable[[Iterator[bytes]], None]) -> None:
    if not segment.exists():  # its owner stored it, and then ended
        return
    with segment.open("rb") as lines:
        store(_intact(lines))
    with suppress(PermissionError):  # Windows keeps a file that a backup is reading, until a later turn
        segment.unlink()


def _intact(lines: Iterator[bytes]) -> Iterator[bytes]:
    for line in lines:
        checksum, record = line[:8], line[8:].removesuffix(b"\n")
        if checksum == b"%08x" % zlib.crc32(record):
            yield record
        elif line != b"\n":
            start = record[:200].decode(errors="replace")
            _log.warning("an incomplete record of the journal is left out", extra={"fields": {"start": start}})
