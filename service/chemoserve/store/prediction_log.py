"""A record of every result, written in batches by a thread of its own."""

import hashlib
import logging
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

import numpy as np
import orjson
import sqlalchemy as sa

from chemoserve.errors import StorageError
from chemoserve.store.database import Database
from chemoserve.store.tables import now, predicted_samples, predictions
from chemosolve.model.results import Result
from chemosolve.samples import Samples

_FLUSH_SECONDS = 0.25
_CLOSING_SECONDS = 4.0  # a database that is locked keeps the writer waiting for longer than a container is given
_PURGE_SECONDS = 3600
_REQUESTS_PER_BATCH = 2000
_RESULTS_PER_ENTRY = 500  # a row of the database for each would cost more than predicting it
_MOST_WAITING = 200_000  # requests
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Occasion:
    time: datetime
    key: str
    request_id: str
    model: str
    version: int
    model_digest: str
    input_digest: str


@dataclass(frozen=True)
class LoggedResult(Occasion):
    number: int
    sample_id: str | None
    result: dict[str, Any]


def input_digest(given: Samples | Sequence[tuple[str, bytes]]) -> str:
    """SHA-256 of files; or of samples, the same however they were sent. docs/security.md defines it."""
    digest = hashlib.sha256()
    if not isinstance(given, Samples):
        for _, content in given:
            digest.update(content)
        return digest.hexdigest()
    for row in [given.rows] if isinstance(given.rows, np.ndarray) else given.rows:
        digest.update(_as_bytes(row))
    if given.axis is not None:
        digest.update(_as_bytes(given.axis))
    for text in [given.axis_unit] if given.axis_unit else given.names or ():
        digest.update(_as_bytes(text))
    return digest.hexdigest()


def _as_bytes(part: Any) -> Any:
    return f"{part}\n".encode(errors="replace") if isinstance(part, str) else part.astype("<f8", copy=False)


def _storable(text: str) -> str:
    return text.replace("\0", "\ufffd")[:500]  # PostgreSQL takes neither NUL nor long keys


class PredictionLog:
    def __init__(self, database: Database, keep_days: float | None) -> None:
        self._database, self._keep_days = database, keep_days
        self._waiting: deque[tuple[Occasion, Sequence[Result]]] = deque()
        self._closing, self._failing = threading.Event(), False
        self._writer = threading.Thread(target=self._write_until_closed, daemon=True)

    def start(self) -> None:
        self._writer.start()

    def close(self) -> None:
        self._closing.set()
        if not self._writer.is_alive():
            return
        self._writer.join(_CLOSING_SECONDS)
        for occasion, results in self._waiting.copy():  # the last place where they can be kept
            _log.error("a prediction was not stored", extra={"fields": {"occasion": occasion, "results": results}})
        self._writer.join()

    def add(self, occasion: Occasion, results: Sequence[Result]) -> None:
        """No answer is given that could not be traced."""
        if self._failing or len(self._waiting) > _MOST_WAITING:
            raise StorageError("the prediction log cannot be written, so no prediction is made")
        self._waiting.append((occasion, results))

    def search(
        self, sample_id: str | None, filters: dict[str, str | None], after: int | None, limit: int
    ) -> list[LoggedResult]:
        """Newest first."""
        stated = {name: _storable(value) for name, value in filters.items() if value is not None}
        query = predictions.select().filter_by(**stated).order_by(predictions.c.number.desc())
        if sample_id is not None:
            holding = sa.select(*predicted_samples.c["request_id", "part"]).filter_by(sample_id=_storable(sample_id))
            query = query.where(sa.tuple_(*predictions.c["request_id", "part"]).in_(holding))
        if after is not None:
            query = query.where(predictions.c.number <= after // _RESULTS_PER_ENTRY)
        with self._database.transaction() as connection:
            entries = connection.execution_options(yield_per=50).execute(query.limit(limit + 1)).mappings()
            found = (
                logged
                for entry in entries
                for logged in _unpacked(entry)
                if sample_id in (None, logged.sample_id) and (after is None or logged.number < after)
            )
            with closing(entries):
                return list(islice(found, limit))

    def _write_until_closed(self) -> None:
        purge_at, ending = 0.0, False
        while not ending:
            ending = self._closing.wait(_FLUSH_SECONDS)
            try:
                # What arrives meanwhile waits for the next turn; chasing it would commit a few results at a time.
                for _ in range(0, len(self._waiting), _REQUESTS_PER_BATCH):
                    self._write_batch()
                self._failing = False
                if self._keep_days is not None and time.monotonic() > purge_at:
                    done = self._purge_some(now() - timedelta(days=self._keep_days))
                    purge_at = time.monotonic() + _PURGE_SECONDS * done
            except Exception:
                if not self._failing:
                    _log.exception("the prediction log cannot be written; what is waiting is kept")
                self._failing = True

    def _write_batch(self) -> None:
        batch = [self._waiting[index] for index in range(min(len(self._waiting), _REQUESTS_PER_BATCH))]
        entries, samples = [], []
        for occasion, results in batch:
            for part, first in enumerate(range(0, len(results), _RESULTS_PER_ENTRY)):
                held = results[first : first + _RESULTS_PER_ENTRY]
                entries.append({**vars(occasion), "part": part, "results": orjson.dumps(held).decode()})
                for name in {_storable(result.id) for result in held if result.id is not None}:
                    samples.append({"sample_id": name, "request_id": occasion.request_id, "part": part})
        with self._database.transaction() as connection:
            self._database.insert_many(connection, predictions, entries)
            self._database.insert_many(connection, predicted_samples, samples)
        for _ in batch:
            self._waiting.popleft()

    def _purge_some(self, before: datetime) -> bool:
        """A batch at a time, so that new entries never wait long. Returns whether that was all."""
        old = sa.select(predictions.c.request_id).where(predictions.c.time < before).limit(_REQUESTS_PER_BATCH)
        with self._database.transaction() as connection:
            requests = list(connection.scalars(old))
            for table in predicted_samples, predictions:
                connection.execute(table.delete().where(table.c.request_id.in_(requests)))
        return len(requests) < _REQUESTS_PER_BATCH


def _unpacked(entry: sa.RowMapping) -> Iterator[LoggedResult]:
    occasion, first = (
        {field.name: entry[field.name] for field in fields(Occasion)},
        entry["number"] * _RESULTS_PER_ENTRY,
    )
    for number, result in reversed(list(enumerate(orjson.loads(entry["results"]), start=first))):
        yield LoggedResult(**occasion, number=number, sample_id=result["id"], result=result)
