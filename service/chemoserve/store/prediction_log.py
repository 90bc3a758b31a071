"""A record of every result, written in batches by a thread of its own."""

import logging
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

import orjson

from chemoserve.errors import StorageError
from chemoserve.store.database import Database
from chemoserve.store.tables import now, predictions
from chemosolve.model.results import Result

_FLUSH_SECONDS = 0.25
_PURGE_SECONDS = 3600
_REQUESTS_PER_BATCH = 500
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


def _storable(sample_id: str | None) -> str | None:
    return sample_id and sample_id.replace("\0", "\ufffd")[:500]  # PostgreSQL takes neither NUL nor long keys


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
        if self._writer.is_alive():
            self._writer.join()

    def add(self, occasion: Occasion, results: Sequence[Result]) -> None:
        """No answer is given that could not be traced."""
        if self._failing or len(self._waiting) > _MOST_WAITING:
            raise StorageError("the prediction log cannot be written, so no prediction is made")
        self._waiting.append((occasion, results))

    def search(self, filters: dict[str, str | None], after: int | None, limit: int) -> list[LoggedResult]:
        """Newest first."""
        query = predictions.select().filter_by(
            **{name: _storable(value) for name, value in filters.items() if value is not None}
        )
        query = query if after is None else query.where(predictions.c.number < after)
        with self._database.transaction() as connection:
            rows = connection.execute(query.order_by(predictions.c.number.desc()).limit(limit)).mappings()
            return [LoggedResult(**{**row, "result": orjson.loads(row["result"])}) for row in rows]

    def _write_until_closed(self) -> None:
        purge_at, closing = 0.0, False
        while not closing:
            closing = self._closing.wait(_FLUSH_SECONDS)
            try:
                while self._waiting:
                    self._write_batch()
                self._failing = False
                if self._keep_days is not None and time.monotonic() > purge_at:
                    self._purge(now() - timedelta(days=self._keep_days))
                    purge_at = time.monotonic() + _PURGE_SECONDS
            except Exception:
                if not self._failing:
                    _log.exception("the prediction log cannot be written; what is waiting is kept")
                self._failing = True
        for occasion, results in self._waiting:  # the last place where they can be kept
            _log.error("a prediction was not stored", extra={"fields": {"occasion": occasion, "results": results}})

    def _write_batch(self) -> None:
        batch = list(islice(self._waiting.copy(), _REQUESTS_PER_BATCH))
        rows = [
            {**vars(occasion), "sample_id": _storable(result.id), "result": orjson.dumps(result).decode()}
            for occasion, results in batch
            for result in results
        ]
        with self._database.transaction() as connection:
            connection.execute(predictions.insert(), rows)
        for _ in batch:
            self._waiting.popleft()

    def _purge(self, before: datetime) -> None:
        with self._database.transaction() as connection:
            connection.execute(predictions.delete().where(predictions.c.time < before))
