"""Logs, as one JSON object per line on standard error."""

import asyncio
import logging
import sys
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson

_BATCH_SECONDS = 0.05

_waiting: list[bytes] = []


def _line(time: datetime, level: str, message: str, fields: dict[str, Any]) -> bytes:
    return orjson.dumps({"time": time, "level": level, "message": message, **fields})


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = getattr(record, "fields", {})
        if record.exc_info:
            fields = fields | {"exception": self.formatException(record.exc_info)}
        message = record.getMessage().encode(errors="backslashreplace").decode()
        return _line(datetime.fromtimestamp(record.created, UTC), record.levelname.lower(), message, fields).decode()


def often(message: str, **fields: Any) -> None:
    """From the event loop, and written in batches: `logging` takes as long for a line as a model for a sample."""
    if not _waiting:
        asyncio.get_running_loop().call_later(_BATCH_SECONDS, flush)
    _waiting.append(_line(datetime.now(UTC), "info", message, fields) + b"\n")


def flush() -> None:
    with suppress(OSError):  # as `logging` does: a log that cannot be written stops nothing
        sys.stderr.buffer.write(b"".join(_waiting))
        sys.stderr.buffer.flush()
    _waiting.clear()


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("chemoserve").setLevel(logging.INFO)
    # DBOS adds a handler of its own unless there is one.
    logging.getLogger("dbos").handlers, logging.getLogger("dbos").propagate = [handler], False
    logging.getLogger("dbos").setLevel(logging.WARNING)
