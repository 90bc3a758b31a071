"""The files and .D folders that an instrument has written. They are polled, because shares send no reliable events."""

import hashlib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from chemoserve import folders
from chemoserve.watch.outbox import RECORDS, RESULT_ENDINGS

_IGNORED_STARTS = ("~", "$recycle.bin", "@eadir")
_IGNORED_ENDINGS = (
    *("~", ".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".swp", ".bak", ".lock", ".lck"),
    *RESULT_ENDINGS,
)
_METHOD_EVENT = re.compile(rb"method\s+(started|completed|aborted|stopped)", re.IGNORECASE)


@dataclass(frozen=True)
class Arrival:
    path: Path
    name: str  # below the watched folder, with forward slashes
    stamp: str  # changes whenever it is written
    modified: int  # by the clock of the share, so it serves only to order arrivals
    is_run: bool  # a .D folder

    def is_being_acquired(self) -> bool:
        """Whether a run has no signal yet, or ChemStation's log of it has not come to the method's end."""
        if not self.is_run:
            return False
        files = {path.name.lower(): path for path in self.path.iterdir()}
        log = files["run.log"].read_bytes().replace(b"\0", b"") if "run.log" in files else b""  # UTF-16 or not
        events = _METHOD_EVENT.findall(log)
        return events[-1].lower() == b"started" if events else not folders.is_run(self.path.name, files)


@dataclass(frozen=True)
class Inbox:
    folder: Path
    suffixes: tuple[str, ...] = ()  # in lower case; none for any
    sheet: Path | None = None  # of claims, which is no sample

    def arrivals(self) -> list[Arrival]:
        """Oldest first. Raises OSError if the folder itself cannot be listed."""
        return sorted(self._below(self.folder), key=lambda arrival: (arrival.modified, arrival.name))

    def is_unchanged(self, arrival: Arrival) -> bool:
        with suppress(OSError):
            return self._arrival(arrival.path, arrival.path.stat()) == arrival
        return False

    def _below(self, folder: Path) -> Iterator[Arrival]:
        names = {path: path.name.lower() for path in folder.iterdir()}
        is_sequence = any(name.endswith(".d") for name in names.values())
        for path, name in names.items():
            if _is_ignored(name) or (is_sequence and folders.is_of_sequence(name)) or path == self.sheet:
                continue
            with suppress(OSError):  # it has just been moved, or belongs to someone else
                status = path.stat()  # Windows' listing has an old size for a file that is open
                is_folder, is_wanted = stat.S_ISDIR(status.st_mode), name.endswith(self.suffixes or "")
                if getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN:
                    continue
                if is_folder and not (is_wanted and name.endswith(".d")):
                    if not path.is_symlink() and not (path / RECORDS).exists():  # where any watcher's results are
                        yield from self._below(path)
                elif (is_folder or stat.S_ISREG(status.st_mode)) and is_wanted:
                    yield self._arrival(path, status)

    def _arrival(self, path: Path, status: os.stat_result) -> Arrival:
        name = path.relative_to(self.folder).as_posix()
        if not stat.S_ISDIR(status.st_mode):
            return Arrival(path, name, _stamp(status), status.st_mtime_ns, is_run=False)
        # A review adds reports and logs to a run, but only new signals call for a new result.
        signals = [file for file in path.iterdir() if folders.is_signal(file.name)]
        files = {file.relative_to(path).as_posix(): file.stat() for file in signals or path.rglob("*")}
        stamps = ascii(sorted((file, _stamp(own)) for file, own in files.items()))
        modified = max((own.st_mtime_ns for own in files.values()), default=0)
        return Arrival(path, name, hashlib.sha256(stamps.encode()).hexdigest()[:32], modified, is_run=True)


def _is_ignored(name: str) -> bool:
    return folders.is_system_file(name) or name.startswith(_IGNORED_STARTS) or name.endswith(_IGNORED_ENDINGS)


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns}"
